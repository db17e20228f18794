import Platform
import Records
import Timing

/// The options that say where records come from, and what pace reads from their content.
extension OptionGroup {
    static let content = OptionGroup(
        title: "To pace by what the records say",
        options: [
            Option("key", takes: "REGEX", help: "pace each key separately; REGEX finds the key") {
                $0.keyPattern = try Pattern.parsing($1)
            }.excluding("key-field").inSummary(),
            Option("key-field", takes: "FIELD", help: "take the key from FIELD: 3, .user.id or a column") {
                $0.fieldNames["key-field"] = $1
            },
            Option("key-limit", takes: "RATE", help: "never exceed the quota RATE for any one key") {
                $0.plan.keyLimits.append(try Quota(parsing: $1))
            }.needing("key", "key-field"),
            Option("cost-field", takes: "FIELD", help: "read each record's cost in units from FIELD") {
                $0.fieldNames["cost-field"] = $1
            },
            Option("field-separator", takes: "STRING", help: "split fields at STRING instead of at blanks") {
                $0.fieldSeparator = try [UInt8](unescaping: $1)
            }.needing("key-field", "time-field", "cost-field", "csv", "fields"),
            Option("fields", help: "allow {2} and {.id} in a command") { _ in }
                .needing("key-field", "time-field", "cost-field", "exec"),
            Option("debounce", takes: "DURATION", help: "release the latest record after DURATION of quiet") {
                $0.plan.debounce = Debounce(quiet: try Duration(positive: $1))
            },
            Option("max-wait", takes: "DURATION", help: "stop waiting for quiet after DURATION") {
                $0.longestDebounce = try Duration(positive: $1)
            }.needing("debounce"),
            Option("unique", help: "drop a record that equals one that still waits") {
                $0.plan.dropsDuplicates = true
            },
            Option("replay", help: "space records as the times written in them are") {
                $0.isReplay = true
            }.inSummary(),
            Option("speed", takes: "FACTOR", help: "replay FACTOR times as fast") {
                $0.replay.replay.speed = try Double(speed: $1)
            }.needing("replay"),
            Option("max-gap", takes: "DURATION", help: "wait at most DURATION between replayed records") {
                $0.replay.replay.longestGap = try Duration(parsing: $1)
            }.needing("replay"),
            Option("time-field", takes: "FIELD", help: "read each record's time from FIELD") {
                $0.fieldNames["time-field"] = $1
            }.needing("replay"),
            Option(
                "time-format", takes: "FORMAT", choices: ["delta"],
                help: "read times by this strptime FORMAT, or as 'delta'"
            ) {
                $0.replay.format = try TimeFormat(parsing: $1)
            }.needing("replay"),
            Option("cut-time", help: "remove the time from the start of each record") {
                $0.replay.cutsTime = true
            }.needing("replay").excluding("unique"),
        ])

    static let input = OptionGroup(
        title: "To follow, resume or split the input",
        options: [
            Option("follow", "f", help: "follow files or quoted patterns through rotations") {
                $0.input.follows = true
            }.inSummary(),
            Option("from-end", help: "start following at the end of each file") {
                $0.input.startsFromEnd = true
            }.needing("follow"),
            Option("once", help: "stop following at the present end of the files") {
                $0.input.isOnce = true
            }.needing("follow"),
            Option("state", takes: "FILE", help: "remember in FILE what is done, and resume from it") {
                $0.state = try $1.asFileToWrite()
            }.also(in: .ctl, help: "act on the job in FILE instead of a socket").inSummary(),
            Option("tick", help: "read nothing, and release the numbers 1, 2, 3, ...") {
                $0.input.isTicking = true
            }.excluding(
                "follow", "record-start", "record-size", "max-record", "buffer", "buffer-bytes", "overflow", "max-age",
                "batch", "batch-bytes", "key", "key-field", "debounce", "unique", "replay", "cost-field"),
            Option("csv", help: "read CSV rows; in a command, {name} is a column") { _ in }
                .excluding("tick", "null", "delimiter", "record-size", "record-start", "cut-time").inSummary(),
            Option("null", "0z", help: "read records that end in NUL") {
                $0.input.boundary = .delimiter([0])
            }.excluding("delimiter", "record-size"),
            Option("delimiter", "d", takes: "STRING", help: #"end records at STRING (\n \r \t \0 \\ \xHH)"#) {
                $0.input.boundary = .delimiter(try [UInt8](unescaping: $1))
            }.excluding("record-size"),
            Option("record-size", takes: "SIZE", help: "cut the input into records of SIZE bytes") {
                $0.input.boundary = .sized(try Int(size: $1))
            }.excluding("record-start"),
            Option("record-start", takes: "REGEX", help: "start a record at each line that matches REGEX") {
                $0.input.recordStart = try Pattern.parsing($1)
            },
            Option("record-timeout", takes: "DURATION", help: "end such a record after DURATION of silence (250ms)") {
                $0.input.recordTimeout = try Duration(positive: $1)
            }.needing("record-start"),
            Option("max-record", takes: "SIZE", help: "refuse a record longer than SIZE (default 16MiB)") {
                $0.input.longestRecord = try Int(size: $1)
            },
        ])
}
