import CommandLine
import Commands
import Flow
import Messages
import Pacing
import Records
import Results
import Resuming
import Sharing
import Writing

/// The last stages of a stream: the writer or the commands, and behind either of them any collector of results.
struct Delivery {
    /// Where a delivery leads.
    struct Outlets {
        let standardOutput: any Sink
        /// Under --lockstep, tells when the reader has taken a write.
        let uptake: (any Uptake)?
        let launcher: (any Launcher)?
        let slots: SharedSlots?
        let openStandardError: () -> any Sink
        let openResultFile: (_ path: String) throws(Failure) -> AppendedFile
    }

    let output: any Output
    let runner: CommandRunner?

    init(
        _ settings: StreamSettings, to outlets: Outlets, state: JobState?, calendar: any TimeOfDay,
        on scheduler: any Scheduler, console: any Messenger
    ) throws(Failure) {
        var runner: CommandRunner?
        if let launcher = outlets.launcher, let judge = settings.command?.judge {
            runner = CommandRunner(
                launcher: launcher, slots: outlets.slots, judge: judge, calendar: calendar, on: scheduler,
                console: console)
        }
        self.runner = runner
        guard let results = settings.results else {
            try state?.refuseIfResultsWait()
            let format = settings.output.makeFormat(calendar: calendar)
            output = runner ?? Writer(format: format, to: outlets.standardOutput, uptake: outlets.uptake, on: scheduler)
            return
        }
        let source: any ResultSource =
            if let runner {
                CommandResults(of: runner, settings: results, style: settings.output, calendar: calendar, on: scheduler)
            } else {
                RecordResults(style: settings.output, calendar: calendar, on: scheduler)
            }
        if let path = results.file { try settings.refuseClash(of: "--output", at: path) }
        let keeper = try state.map { state throws(Failure) in
            try ResultKeeper(
                state, path: results.file, form: settings.output.spelled + (results.tags ? " --tag" : ""),
                on: scheduler,
                console: console)
        }
        let file = try results.file.map { path throws(Failure) in
            let file = try outlets.openResultFile(path)
            // A file that did not exist before had no identity to compare.
            try settings.refuseClash(of: "--output", at: path)
            return file
        }
        output = ResultCollector(
            source, settings: results, file: file, standardOutput: outlets.standardOutput,
            standardError: outlets.openStandardError(), keeper: keeper, on: scheduler, console: console)
    }
}

extension JobState {
    /// A run that collects no results would finish the job, and leave the results of earlier runs unwritten.
    fileprivate func refuseIfResultsWait() throws(Failure) {
        guard results.saved.keptCount > 0 else { return }
        throw Failure(
            "--state: \(path) keeps \(results.saved.keptCount.counting("result")) that an earlier run has not written; "
                + "run the job with the same -k, --tag and --output as before")
    }
}
