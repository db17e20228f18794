import Commands
import Records

/// The options for running commands, sharing a quota, and reporting on or steering a run.
extension OptionGroup {
    static let commands = OptionGroup(
        title: "To run commands",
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
            Option("jobs-per-key", takes: "N", help: "of which up to N for one key") {
                $0.jobs.countPerKey = try Int(count: $1, in: 1...1000)
            }.needing("exec").needing("key", "key-field"),
            Option("halt", help: "start nothing after a failure") {
                $0.jobs.haltsAfter = 1
            }.needing("exec"),
            Option("halt-after", takes: "N", help: "start nothing after N failures in a row") {
                $0.jobs.haltsAfter = try Int(count: $1, in: 1...Amount.largest)
            }.needing("exec").excluding("halt"),
            Option("retry", takes: "N", help: "try a failed command up to N more times") {
                $0.jobs.retries = try Int(count: $1)
            }.needing("exec"),
            Option("retry-delay", takes: "D", help: "wait so long (default 1s), doubled each time") {
                $0.jobs.retryDelay = try Duration(parsing: $1)
            }.needing("retry", "backoff", "backoff-on"),
            Option("retry-on", takes: "CODES", help: "retry only these exit codes, or timeout") {
                $0.judge.retriesOn = try Judge.Cause.list(parsing: $1)
            }.needing("retry"),
            Option("backoff", help: "hold everything when a command reports a 429") {
                $0.jobs.backsOff = true
            }.needing("exec"),
            Option("backoff-on", takes: "LIST", help: "back off at these exit codes or statuses too") {
                $0.jobs.backsOff = true
                $0.judge.furtherSignsOfThrottling = try Judge.signsOfThrottling(parsing: $1)
            }.needing("exec"),
            Option("timeout", takes: "D", help: "end a command that takes longer; or give up a wait") {
                $0.timeout =
                    $0.mode == .wait ? try Duration(parsing: $1) : try Duration(positive: $1)
            }.also(in: .wait).needing("exec"),
            Option("grace", takes: "D", help: "after a signal, let running commands go on so long") {
                $0.jobs.grace = try Duration(parsing: $1)
            }.needing("exec"),
        ])

    static let sharing = OptionGroup(
        title: "To share a quota",
        options: [
            Option("share", takes: "NAME", help: "take turns with all who use this name") {
                $0.sharedName = $1
            }.also(in: .ctl),
            Option("store", takes: "DIR|URL", help: "keep the turns there: a directory or redis://...") {
                $0.store = $1
            }.also(in: .wait, .try, .ctl).needing("share"),
            Option("cost", takes: "N", help: "the units that a turn of wait or try uses") {
                $0.cost = try Int(cost: $1)
            }.only(in: .wait, .try),
            Option("verbose", "v", help: "if wait or try gets no turn, say when the next is") {
                $0.isVerbose = true
            }.only(in: .wait, .try),
        ])

    static let reports = OptionGroup(
        title: "To watch and steer",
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
            Option("lockstep", help: "write a record only when the last has been read") {
                $0.output.isLockstep = true
            }.excluding("exec"),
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
            Option("interactive", help: "steer with keys at the terminal; ? lists them") {
                $0.reports.isInteractive = true
            },
            Option("control", takes: "PATH", help: "listen on this socket for pace ctl") {
                $0.reports.controlSocket = $1
            },
            Option("quiet", "q", help: "no notices, only errors") {
                $0.reports.isQuiet = true
            }.also(in: .wait, .try),
        ])
}
