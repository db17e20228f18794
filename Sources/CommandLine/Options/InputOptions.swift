import Platform
import Records
import Timing

/// The options that say where records come from, and what pace reads from their content.
extension OptionGroup {
    static let content = OptionGroup(
        title: "To go by content",
        options: [
            Option("key", takes: "REGEX", help: "pace each key alone: the first group, or the match") {
                $0.keyPattern = try Pattern.parsing($1)
            }.excluding("key-field"),
            Option("key-field", takes: "FIELD", help: "the key is this field: 3, .user.id or a column") {
                $0.fieldNames["key-field"] = $1
            },
            Option("key-limit", takes: "RATE", help: "a quota for each key; repeatable") {
                $0.plan.keyLimits.append(try Quota(parsing: $1))
            }.needing("key", "key-field"),
            Option("cost-field", takes: "FIELD", help: "this field is the cost, for a rate in units") {
                $0.fieldNames["cost-field"] = $1
            },
            Option("field-separator", takes: "STRING", help: "fields end here, not at blanks") {
                $0.fieldSeparator = try [UInt8](unescaping: $1)
            }.needing("key-field", "time-field", "cost-field", "csv", "fields"),
            Option("fields", help: "unquote fields, and allow {2} and {.id} in a command") { _ in }
                .needing("key-field", "time-field", "cost-field", "exec"),
            Option("debounce", takes: "D", help: "let the latest record go after this much quiet") {
                $0.plan.debounce = Debounce(quiet: try Duration(positive: $1))
            },
            Option("max-wait", takes: "D", help: "but wait no longer than this for the quiet") {
                $0.longestDebounce = try Duration(positive: $1)
            }.needing("debounce"),
            Option("unique", help: "drop a record that equals one still waiting") {
                $0.plan.dropsDuplicates = true
            },
        ])

    static let replay = OptionGroup(
        title: "To replay a log",
        options: [
            Option("replay", help: "release records by the times written in them") {
                $0.isReplay = true
            },
            Option("speed", takes: "X", help: "replay so many times as fast") {
                $0.replay.replay.speed = try Double(speed: $1)
            }.needing("replay"),
            Option("max-gap", takes: "D", help: "wait no longer than this between records") {
                $0.replay.replay.longestGap = try Duration(parsing: $1)
            }.needing("replay"),
            Option("time-field", takes: "FIELD", help: "the time begins in this field") {
                $0.fieldNames["time-field"] = $1
            }.needing("replay"),
            Option(
                "time-format", takes: "PATTERN", choices: ["delta"],
                help: "the time is written so (strptime), or is a delta"
            ) {
                $0.replay.format = try TimeFormat(parsing: $1)
            }.needing("replay"),
            Option("cut-time", help: "remove the time that opens a record") {
                $0.replay.cutsTime = true
            }.needing("replay").excluding("unique"),
        ])

    static let input = OptionGroup(
        title: "To follow, resume or split the input",
        options: [
            Option("follow", "f", help: "go on as the files grow, through rotation") {
                $0.input.follows = true
            },
            Option("from-end", help: "follow from the end of each file") {
                $0.input.startsFromEnd = true
            }.needing("follow"),
            Option("once", help: "follow only as far as the files go now") {
                $0.input.isOnce = true
            }.needing("follow"),
            Option("state", takes: "FILE", help: "remember what is done, and resume from there") {
                $0.state = try $1.asFileToWrite()
            },
            Option("tick", help: "read nothing, and release 1, 2, 3, ...") {
                $0.input.isTicking = true
            }.excluding(
                "follow", "record-start", "record-size", "max-record", "buffer", "buffer-bytes", "overflow", "max-age",
                "batch", "batch-bytes", "key", "key-field", "debounce", "unique", "replay", "cost-field"),
            Option("csv", help: "records are rows under a header; {name} is a column") { _ in }
                .excluding("tick", "null", "delimiter", "record-size", "record-start", "cut-time"),
            Option("null", "0z", help: "records end in NUL") {
                $0.input.boundary = .delimiter([0])
            }.excluding("delimiter", "record-size"),
            Option("delimiter", "d", takes: "STRING", help: #"records end in these bytes (\n \r \t \0 \\ \xHH)"#) {
                $0.input.boundary = .delimiter(try [UInt8](unescaping: $1))
            }.excluding("record-size"),
            Option("record-size", takes: "SIZE", help: "records are blocks of this size") {
                $0.input.boundary = .sized(try Int(size: $1))
            }.excluding("record-start"),
            Option("record-start", takes: "REGEX", help: "a record runs from one matching line to the next") {
                $0.input.recordStart = try Pattern.parsing($1)
            },
            Option("record-timeout", takes: "D", help: "silence that completes such a record (default 250ms)") {
                $0.input.recordTimeout = try Duration(positive: $1)
            }.needing("record-start"),
            Option("max-record", takes: "SIZE", help: "refuse a longer record (default 16MiB)") {
                $0.input.longestRecord = try Int(size: $1)
            },
        ])
}
