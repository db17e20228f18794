import CommandLine
import Commands
import Messages
import Pacing
import Platform
import Records
import Reports
import Results
import Resuming
import Writing

/// The last stages of a stream: the writer or the commands, and behind either of them any collector of results.
struct Delivery {
    let output: any Output
    let launcher: ProcessLauncher?
    let runner: CommandRunner?
    let uptake: (any Uptake)?

    init(_ settings: StreamSettings, to sink: DescriptorSink, state: JobState?, on loop: EventLoop, console: Console)
        throws(Failure)
    {
        let calendar = WallClock(for: loop)
        uptake = settings.output.isLockstep ? try Descriptor.standardOutput.makeUptake(on: loop) : nil
        let launcher = try Self.makeLauncher(settings, to: sink, state: state, on: loop, console: console)
        self.launcher = launcher
        var runner: CommandRunner?
        if let launcher, let judge = settings.command?.judge {
            runner = CommandRunner(launcher: launcher, judge: judge, calendar: calendar, on: loop, console: console)
        }
        self.runner = runner
        guard let results = settings.results else {
            try state?.refuseIfResultsWait()
            output =
                runner
                ?? Writer(format: settings.output.makeFormat(calendar: calendar), to: sink, uptake: uptake, on: loop)
            return
        }
        let source: any ResultSource =
            if let runner {
                CommandResults(of: runner, settings: results, style: settings.output, calendar: calendar, on: loop)
            } else {
                RecordResults(style: settings.output, calendar: calendar, on: loop)
            }
        if let path = results.file { try settings.refuseClash(of: "--output", at: path) }
        let keeper = try state.map { state throws(Failure) in
            try ResultKeeper(
                state, path: results.file, form: settings.output.spelled + (results.tags ? " --tag" : ""), on: loop,
                console: console)
        }
        let file = try results.file.map { path throws(Failure) in
            let file = try AppendedFile(path: path, option: "--output", on: loop, console: console)
            // A file that did not exist before had no identity to compare.
            try settings.refuseClash(of: "--output", at: path)
            return file
        }
        let errorSink = DescriptorSink(.standardError, on: loop)
        errorSink.neighbour = console
        output = ResultCollector(
            source, settings: results, file: file, standardOutput: sink, standardError: errorSink, keeper: keeper,
            on: loop, console: console)
    }

    private static func makeLauncher(
        _ settings: StreamSettings, to sink: any Sink, state: JobState?, on loop: EventLoop, console: Console
    )
        throws(Failure) -> ProcessLauncher?
    {
        guard let command = settings.command else { return nil }
        let hasStatusLine =
            (settings.reports.showsProgress || settings.reports.isInteractive)
            && Descriptor.standardError.isSmartTerminal
        let errorSink = hasStatusLine ? ReadySink { console.print(Array($0)) } : nil
        let scratch = settings.results.map {
            Scratch(
                directory: state?.spool.directory ?? ThisProcess.temporaryDirectory,
                memory: $0.memoryForOutput)
        }
        return try ProcessLauncher(
            command, style: settings.output, to: sink, errorSink: errorSink, scratch: scratch,
            job: state?.claimIdentity() ?? JobIdentity(), on: loop)
    }
}

extension JobState {
    /// A run that collects no results would finish the job, and leave the results of earlier runs unwritten.
    fileprivate func refuseIfResultsWait() throws(Failure) {
        guard results.keptCount > 0 else { return }
        throw Failure(
            "--state: \(path) keeps \(results.keptCount.counting("result")) that an earlier run has not written; "
                + "run the job with the same -k, --tag and --output as before")
    }
}
