import Pacing
import Platform
import Records
import Timing

extension Option {
    static let all = OptionGroup.all.flatMap(\.options)
}

extension OptionGroup {
    static let all: [OptionGroup] = [
        everyday, timing, buffer, content, replay, input, commands, sharing, reports, program,
    ]

    private static let everyday = OptionGroup(
        title: "Everyday",
        options: [
            Option("plain", "p", help: "write the records alone, without stamps") {
                $0.output.stamp = nil
            }.excluding("timestamp", "timestamp-at"),
            Option(
                "timestamp", "t", takes: "FORMAT", choices: StampStyle.named.map(\.key),
                help: "iso (default), utc, epoch, elapsed, delta or strftime"
            ) {
                $0.output.stamp = try StampStyle(parsing: $1)
            },
            Option("count", "n", takes: "N", help: "stop after N releases") {
                $0.plan.count = try Int(count: $1)
            },
            Option("buffer", "b", takes: "N", help: "let N records wait (default 1000)") {
                $0.plan.capacity.records = try Int(count: $1)
            }.also(in: .demo),
            Option(
                "overflow", "o", takes: "POLICY", choices: Overflow.allCases.map(\.rawValue),
                help: "block (default), drop-oldest, drop-newest or fail"
            ) {
                $0.plan.capacity.overflow = try $1.choice(of: "a policy")
            }.also(in: .demo),
        ])

    private static let timing = OptionGroup(
        title: "Timing",
        options: [
            Option("interval", "i", takes: "D", help: "the pace, as the shortest gap") {
                guard !$1.contains("/") else { throw ValueError(reason: "is a rate; give it to --rate") }
                $0.plan.rules.pace = .interval(try Duration(parsing: $1))
            }.also(in: .demo, .wait, .try).excluding("rate"),
            Option("rate", "r", takes: "RATE", help: "the pace, as records or bytes in a period") {
                guard (try? Duration(parsing: $1)) == nil else {
                    throw ValueError(reason: "has no slash; write a rate like 30/m, or give it to --interval")
                }
                $0.plan.rules.pace = .rate(try Quota(parsing: $1))
            }.also(in: .demo, .wait, .try),
            Option("burst", takes: "N", help: "let up to N go back to back (default 1)") {
                $0.burst = $1
            }.also(in: .demo, .wait, .try),
            Option("limit", takes: "RATE", help: "a quota for every window; repeatable") {
                $0.plan.rules.limits.append(try Quota(parsing: $1))
            }.also(in: .demo, .wait, .try),
            Option("jitter", takes: "D|N%", help: "lengthen each wait by a random part of this") {
                $0.plan.rules.jitter = try Jitter(parsing: $1)
            }.also(in: .demo),
            Option("batch", takes: "N", help: "let one turn carry up to N waiting records") {
                $0.plan.batch = Cost(
                    records: try Int(count: $1, in: 1...Amount.largest), bytes: $0.plan.batch?.bytes ?? .max)
            },
            Option("batch-bytes", takes: "SIZE", help: "let one turn carry up to this much") {
                $0.plan.batch = Cost(records: $0.plan.batch?.records ?? .max, bytes: try Int(size: $1))
            },
            Option("linger", help: "wait out the pace after the last record") {
                $0.plan.lingers = true
            },
        ])

    private static let buffer = OptionGroup(
        title: "Waiting",
        options: [
            Option("buffer-bytes", takes: "SIZE", help: "let this much wait (default 64MiB)") {
                $0.plan.capacity.bytes = try Int(size: $1, in: 0...Amount.largest)
            },
            Option("max-age", takes: "D", help: "drop a record that has waited longer") {
                $0.plan.maxAge = try Duration(positive: $1)
            }.also(in: .demo),
        ])

    private static let content = OptionGroup(
        title: "Keys",
        options: [
            Option("key", takes: "REGEX", help: "pace each key alone: the first group, or the match") {
                $0.keyPattern = try Pattern(parsing: $1)
            }.excluding("key-field"),
            Option("key-field", takes: "N", help: "the key is this field") {
                $0.keyField = try Int(count: $1, in: 1...Amount.largest)
            },
            Option("field-separator", takes: "STRING", help: "fields end here, not at blanks") {
                $0.fieldSeparator = try [UInt8](unescaping: $1)
            }.needing("key-field", "time-field"),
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

    private static let replay = OptionGroup(
        title: "Replay",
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
            Option("time-field", takes: "N", help: "the time begins in this field") {
                $0.timeField = try Int(count: $1, in: 1...Amount.largest)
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

    private static let input = OptionGroup(
        title: "Input",
        options: [
            Option("follow", "f", help: "go on as the files grow, through rotation") {
                $0.input.follows = true
            },
            Option("from-end", help: "follow from the end of each file") {
                $0.input.startsFromEnd = true
            }.needing("follow"),
            Option("tick", help: "read nothing, and release 1, 2, 3, ...") {
                $0.input.isTicking = true
            }.excluding(
                "follow", "record-start", "record-size", "max-record", "buffer", "buffer-bytes", "overflow", "max-age",
                "batch", "batch-bytes", "key", "key-field", "debounce", "unique", "replay"),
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
                $0.input.recordStart = try Pattern(parsing: $1)
            },
            Option("record-timeout", takes: "D", help: "silence that completes such a record (default 250ms)") {
                $0.input.recordTimeout = try Duration(positive: $1)
            }.needing("record-start"),
            Option("max-record", takes: "SIZE", help: "refuse a longer record (default 16MiB)") {
                $0.input.longestRecord = try Int(size: $1)
            },
        ])

    private static let commands = OptionGroup(
        title: "Commands",
        options: [
            Option("exec", "x", takes: "COMMAND...", help: "run this for each record; {} is the text") {
                $0.commandWords = [$1] + $0.takeRest()
            },
            Option("replace", "I", takes: "STRING", help: "use this in place of {}") {
                guard !$1.isEmpty else {
                    throw ValueError(reason: "is empty; give a string that the command does not otherwise hold")
                }
                $0.placeholder = $1
            }.needing("exec"),
            Option("jobs", "j", takes: "N", help: "run up to N commands at once") {
                $0.jobs.count = try Int(count: $1, in: 1...1000)
            }.needing("exec"),
            Option("halt", help: "start nothing after a failure") {
                $0.jobs.halts = true
            }.needing("exec"),
            Option("retry", takes: "N", help: "try a failed command up to N more times") {
                $0.jobs.retries = try Int(count: $1)
            }.needing("exec"),
            Option("retry-delay", takes: "D", help: "wait so long (default 1s), doubled each time") {
                $0.jobs.retryDelay = try Duration(parsing: $1)
            }.needing("retry"),
            Option("timeout", takes: "D", help: "end a command that takes longer; or give up a wait") {
                $0.timeout =
                    $0.mode == .wait ? try Duration(parsing: $1) : try Duration(positive: $1)
            }.also(in: .wait).needing("exec"),
        ])

    private static let sharing = OptionGroup(
        title: "Sharing",
        options: [
            Option("share", takes: "NAME", help: "take turns with all who use this name") {
                $0.sharedName = $1
            }.excluding("key", "key-field"),
            Option("store", takes: "DIR|URL", help: "keep the turns there: a directory or redis://...") {
                $0.store = $1
            }.also(in: .wait, .try).needing("share"),
            Option("verbose", "v", help: "if wait or try gets no turn, say when the next is") {
                $0.isVerbose = true
            }.only(in: .wait, .try),
        ])

    private static let reports = OptionGroup(
        title: "Reports",
        options: [
            Option(
                "timestamp-at", takes: "WHEN", choices: StampedMoments.allCases.map(\.rawValue),
                help: "stamp the release (default), arrival or both"
            ) {
                $0.output.stampedMoments = try $1.choice(of: "a moment")
            },
            Option("json", help: "write JSON Lines, with each place and time") {
                $0.output.isJSON = true
            }.also(in: .ctl).excluding("plain", "timestamp", "timestamp-at"),
            Option("undelivered", takes: "FILE", help: "append every record that was not released") {
                $0.reports.undelivered = try $1.asFileToWrite()
            },
            Option("stats", help: "print a summary at the end, as SIGUSR1 does") {
                $0.reports.printsSummary = true
            },
            Option("stats-file", takes: "FILE", help: "keep the summary there as JSON") {
                $0.reports.statisticsFile = try $1.asFileToWrite()
            },
            Option("progress", "P", help: "show a progress line on stderr") {
                $0.reports.showsProgress = true
            },
            Option("control", takes: "PATH", help: "listen on this socket for pace ctl") {
                $0.reports.controlSocket = $1
            },
            Option("quiet", "q", help: "no notices, only errors") {
                $0.reports.isQuiet = true
            }.also(in: .wait, .try),
        ])

    private static let program = OptionGroup(
        title: "Program",
        options: [
            Option("help", "h", help: "show a summary") { $0.reply = Help.summary }.inEveryMode(),
            Option("help-all", help: "describe every option") { $0.reply = Help.everything }.inEveryMode(),
            Option(
                "completions", takes: "SHELL", choices: Shell.allCases.map(\.rawValue),
                help: "print completions for bash, zsh or fish"
            ) {
                $0.reply = try ($1.choice(of: "a known shell") as Shell).completions
            },
            Option("version", "V", help: "show the version") { $0.reply = "pace \(Invocation.version)\n" }
                .inEveryMode(),
        ])
}
