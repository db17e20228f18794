import Commands
import Pacing
import Records
import Units

/// The options for the output, for running commands, for sharing a quota, and for watching or steering a run.
extension OptionGroup {
    static let output = OptionGroup(
        title: "To shape the output",
        options: [
            Option(.plain, "p", help: "write the records alone, without timestamps") {
                $0.output.stamp = nil
            }.excluding(.timestamp, .timestampAt).inSummary(),
            Option(
                .timestamp, "t", takes: "FORMAT", choices: StampStyle.named.map(\.key),
                help: "iso (default), utc, epoch, elapsed, delta or strftime"
            ) {
                $0.output.stamp = try StampStyle(parsing: $1)
            }.inSummary(),
            Option(
                .timestampAt, takes: "WHEN", choices: StampedMoments.allCases.map(\.rawValue),
                help: "stamp the release (default), the arrival or both"
            ) {
                $0.output.stampedMoments = try $1.choice(of: "a moment")
            },
            Option(.json, help: "write each record as a JSON object, with its times") {
                $0.output.isJSON = true
            }.also(in: .ctl, help: "print JSON instead of text").excluding(.plain, .timestamp, .timestampAt),
            Option(.lockstep, help: "begin each wait when the reader or command is done") { _ in },
        ])

    static let commands = OptionGroup(
        title: "To run a command for each record",
        options: [
            Option(.exec, "x", takes: "COMMAND...", help: "run COMMAND for each record; {} is the record") {
                $0.commandWords = [$1] + $0.takeRest()
            }.also(in: .wait, help: "then run COMMAND once, and exit with its status")
                .also(in: .try, help: "then run COMMAND once, and exit with its status").inSummary(),
            Option(.replace, "I", takes: "STRING", help: "write STRING instead of {} in the command") {
                guard !$1.isEmpty else {
                    throw ValueError(reason: "is empty; give a string that the command does not otherwise hold")
                }
                $0.placeholder = $1
            }.needing(.exec),
            Option(.jobs, "j", takes: "N", help: "run up to N commands at once") {
                $0.commandRules.count = try Int(count: $1, in: 1...CommandRules.mostJobs)
            }.needing(.exec).inSummary(),
            Option(.workers, takes: "N", help: "keep N copies running, and send them JSON lines") {
                $0.workerCount = try Int(count: $1, in: 1...1000)
            }.needing(.exec).excluding(.replace, .fields),
            Option(.jobsPerKey, takes: "N", help: "run up to N commands at once for each key") {
                $0.commandRules.countPerKey = try Int(count: $1, in: 1...1000)
            }.needing(.exec).needing(.key, .keyField),
            Option(.halt, help: "start no more commands after one has failed") {
                $0.commandRules.haltsAfter = 1
            }.needing(.exec),
            Option(.haltAfter, takes: "N", help: "start no more commands after N failures in a row") {
                $0.commandRules.haltsAfter = try Int(count: $1, in: 1...Amount.largest)
            }.needing(.exec).excluding(.halt),
            Option(.retry, takes: "N", choices: ["forever"], help: "run a failed command N more times, or 'forever'") {
                $0.commandRules.retries = $1 == "forever" ? .max : try Int(count: $1)
            }.needing(.exec).inSummary(),
            Option(.retryDelay, takes: "DURATION", help: "wait DURATION to retry, doubled each time (1s)") {
                $0.commandRules.retryDelay = try Time(parsing: $1)
            }.needing(.retry, .backoff, .backoffOn, .adapt, .workers),
            Option(.retryOn, takes: "CODES", help: "retry only after these exit codes, or 'timeout'") {
                $0.judge.retriesOn = try Judge.Cause.list(parsing: $1)
            }.needing(.retry),
            Option(.backoff, help: "wait out an HTTP 429; curl needs -D /dev/fd/3") {
                $0.commandRules.backsOff = true
            }.needing(.exec).inSummary(),
            Option(.backoffOn, takes: "LIST", help: "also back off after these exit codes or statuses") {
                $0.commandRules.backsOff = true
                $0.judge.furtherSignsOfThrottling = try Judge.signsOfThrottling(parsing: $1)
            }.needing(.exec),
            Option(.adapt, help: "back off, and find the rate that the server allows") {
                $0.commandRules.backsOff = true
                $0.commandRules.adapts = true
            }.needing(.exec),
            Option(.timeout, takes: "DURATION", help: "end a command that runs longer than DURATION") {
                $0.timeout =
                    $0.mode == .wait ? try Time(parsing: $1) : try Time(positive: $1)
            }.needing(.exec).also(in: .wait, help: "give up after DURATION, and exit 75"),
            Option(.grace, takes: "DURATION", help: "after a signal, give running commands DURATION") {
                $0.commandRules.grace = try Time(parsing: $1)
            }.needing(.exec),
        ])

    static let results = OptionGroup(
        title: "To keep what the commands print",
        options: [
            Option(.keepOrder, "k", help: "write the results in the order of the input") {
                $0.results.keepsOrder = true
            }.needing(.exec).inSummary(),
            Option(.tag, help: "write each result beside its record") {
                $0.results.tags = true
            }.needing(.exec).excluding(.batch, .batchBytes, .json).inSummary(),
            Option(.output, takes: "FILE", help: "append results to FILE; exactly once with --state") {
                $0.results.file = try $1.asFileToWrite()
            }.inSummary(),
        ])

    static let sharing = OptionGroup(
        title: "To share a pace between processes",
        options: [
            Option(.share, takes: "NAME", help: "share the pace with every process that uses NAME") {
                $0.sharedName = $1
            }.also(in: .ctl, help: "act on the shared name NAME instead of a socket"),
            Option(.sharedJobs, takes: "N", help: "run up to N commands at once among all who use NAME") {
                $0.commandRules.sharedCount = try Int(count: $1, in: 1...1000)
            }.also(in: .wait, .try).needing(.share).needing(.exec),
            Option(.store, takes: "DIR|URL", help: "keep shared turns in a directory or in Redis") {
                $0.store = $1
            }.also(in: .wait, .try, .ctl).needing(.share),
            Option(.verbose, "v", help: "if there is no turn or slot, say why") {
                $0.isVerbose = true
            }.only(in: .wait, .try),
        ])

    static let reports = OptionGroup(
        title: "To watch and steer a run",
        options: [
            Option(.dryRun, help: "show at once what would happen, and change nothing") { _ in }.inSummary(),
            Option(.undelivered, takes: "FILE", help: "append dropped, failed and unsent records to FILE") {
                $0.reports.undelivered = try $1.asFileToWrite()
            },
            Option(.stats, help: "print a summary at the end") {
                $0.reports.printsSummary = true
            },
            Option(.statsFile, takes: "FILE", help: "keep the summary in FILE, as JSON") {
                $0.reports.statisticsFile = try $1.asFileToWrite()
            },
            Option(.progress, "P", help: "show a progress line on standard error") {
                $0.reports.showsProgress = true
            }.inSummary(),
            Option(.interactive, help: "steer the run from the keyboard; ? lists the keys") {
                $0.reports.isInteractive = true
            },
            Option(.control, takes: "PATH", help: "listen for 'pace ctl' on the socket PATH") {
                $0.reports.controlSocket = $1
            },
            Option(.quiet, "q", help: "print only errors and warnings") {
                $0.reports.isQuiet = true
            }.also(in: .wait, .try),
        ])
}
