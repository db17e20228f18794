import Platform
import Records
import Timing
import Units

/// The options that say where records come from, and what pace reads from their content.
extension OptionGroup {
    static let content = OptionGroup(
        title: "To pace by what the records say",
        options: [
            Option(.key, takes: "REGEX", help: "pace each key separately; REGEX finds the key") {
                $0.keyPattern = try Pattern.parsing($1)
            }.excluding(.keyField).inSummary(),
            Option(.keyField, takes: "FIELD", help: "take the key from FIELD: 3, .user.id, a column, @file") {
                $0.fieldNames[.keyField, default: []].append($1)
            },
            Option(.keyLimit, takes: "RATE[@ZONE]", help: "never exceed the quota RATE for any one key") {
                $0.plan.keyLimits.append(try Quota(parsingLimit: $1))
            }.needing(.key, .keyField),
            Option(.cost, takes: "N", help: "count each record as N units, for a rate in units") {
                $0.plan.labels.fixedCost = try Int(cost: $1)
            }.also(in: .wait, help: "count this turn as N units, for a rate in units")
                .also(in: .try, help: "count this turn as N units, for a rate in units").excluding(.costField),
            Option(.costField, takes: "FIELD", help: "read each record's cost in units from FIELD") {
                $0.fieldNames[.costField, default: []].append($1)
            },
            Option(.fieldSeparator, takes: "STRING", help: "split fields at STRING instead of at blanks") {
                $0.fieldSeparator = try [UInt8](unescaping: $1)
            }.needing(.keyField, .timeField, .costField, .id, .csv, .fields),
            Option(.fields, help: "allow {2} and {.id} in a command") { _ in }
                .needing(.keyField, .timeField, .costField, .exec),
            Option(.debounce, takes: "DURATION", help: "release the latest record after DURATION of quiet") {
                $0.plan.debounce = Debounce(quiet: try Time(positive: $1))
            },
            Option(.maxWait, takes: "DURATION", help: "stop waiting for quiet after DURATION") {
                $0.longestDebounce = try Time(positive: $1)
            }.needing(.debounce),
            Option(.unique, help: "drop a record that equals one that still waits") {
                $0.plan.dropsDuplicates = true
            },
            Option(.replay, help: "space records as the times written in them are") {
                $0.isReplay = true
            }.inSummary(),
            Option(.speed, takes: "FACTOR", help: "replay FACTOR times as fast") {
                $0.replay.replay.speed = try Double(speed: $1)
            }.needing(.replay),
            Option(.maxGap, takes: "DURATION", help: "wait at most DURATION between replayed records") {
                $0.replay.replay.longestGap = try Time(parsing: $1)
            }.needing(.replay),
            Option(.timeField, takes: "FIELD", help: "read each record's time from FIELD") {
                $0.fieldNames[.timeField] = [$1]
            }.needing(.replay),
            Option(
                .timeFormat, takes: "FORMAT", choices: ["delta"],
                help: "read times by this strptime FORMAT, or as 'delta'"
            ) {
                $0.replay.format = try TimeFormat(parsing: $1)
            }.needing(.replay),
            Option(.cutTime, help: "remove the time from the start of each record") {
                $0.replay.cutsTime = true
            }.needing(.replay).excluding(.unique),
        ])

    static let input = OptionGroup(
        title: "To follow, resume or split the input",
        options: [
            Option(.follow, "f", help: "follow files or quoted patterns through rotations") {
                $0.input.follows = true
            }.inSummary(),
            Option(.fromEnd, help: "start following at the end of each file") {
                $0.input.startsFromEnd = true
            }.needing(.follow),
            Option(.once, help: "stop following at the present end of the files") {
                $0.input.isOnce = true
            }.needing(.follow),
            Option(.state, takes: "FILE", help: "remember in FILE what is done, and resume from it") {
                $0.state = try $1.asFileToWrite()
            }.also(in: .ctl, help: "act on the job in FILE instead of a socket").inSummary(),
            Option(.id, takes: "FIELD", help: "know a record by FIELD (0: all), and do it once") {
                $0.fieldNames[.id, default: []].append($1)
            }.excluding(.tick, .drop, .maxAge, .debounce, .unique, .cutTime).inSummary(),
            Option(.tick, help: "read nothing, and release the numbers 1, 2, 3, ...") {
                $0.input.isTicking = true
            }.excluding(
                .follow, .recordStart, .recordSize, .maxRecord, .buffer, .bufferBytes, .overflow, .maxAge,
                .batch, .batchBytes, .key, .keyField, .debounce, .unique, .replay, .costField),
            Option(.csv, help: "read CSV rows; in a command, {name} is a column") { _ in }
                .excluding(.tick, .null, .delimiter, .recordSize, .recordStart, .cutTime).inSummary(),
            Option(.null, "0z", help: "read records that end in NUL") {
                $0.input.boundary = .delimiter([0])
            }.excluding(.delimiter, .recordSize),
            Option(.delimiter, "d", takes: "STRING", help: #"end records at STRING (\n \r \t \0 \\ \xHH)"#) {
                $0.input.boundary = .delimiter(try [UInt8](unescaping: $1))
            }.excluding(.recordSize),
            Option(.recordSize, takes: "SIZE", help: "cut the input into records of SIZE bytes") {
                $0.input.boundary = .sized(try Int(size: $1))
            }.excluding(.recordStart),
            Option(.recordStart, takes: "REGEX", help: "start a record at each line that matches REGEX") {
                $0.input.recordStart = try Pattern.parsing($1)
            },
            Option(.recordTimeout, takes: "DURATION", help: "end such a record after DURATION of silence (250ms)") {
                $0.input.recordTimeout = try Time(positive: $1)
            }.needing(.recordStart),
            Option(.maxRecord, takes: "SIZE", help: "refuse a record longer than SIZE (default 16MiB)") {
                $0.input.longestRecord = try Int(size: $1)
            },
        ])
}
