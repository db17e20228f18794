import CommandLine
import Commands
import Messages
import Platform
import Records
import Reports
import Results
import Resuming
import Sharing
import Writing

/// The ways out of this process.
extension StreamSettings {
    mutating func followColoursAtTerminal() {
        guard results?.file == nil, !input.isBinary, Descriptor.standardOutput.isControllingTerminal else { return }
        output.colours = TerminalColours()
    }

    func makeOutlets(
        standardOutput: any Sink, launcher: (any Launcher)?, slots: SharedSlots?, on loop: EventLoop, console: Console
    )
        throws(Failure) -> Delivery.Outlets
    {
        Delivery.Outlets(
            standardOutput: standardOutput,
            uptake: output.isLockstep ? try Descriptor.standardOutput.makeUptake(on: loop) : nil,
            launcher: launcher, slots: slots,
            openStandardError: {
                let sink = DescriptorSink(.standardError, on: loop)
                sink.neighbour = console
                return sink
            },
            openResultFile: { path throws(Failure) in
                try AppendedFile(path: path, option: "--output", on: loop, console: console)
            })
    }

    func makeLauncher(
        to sink: any Sink, state: JobState?, job: IdempotencyKeys, on loop: EventLoop, console: Console
    )
        throws(Failure) -> (any Launcher)?
    {
        guard let command else { return nil }
        let hasStatusLine =
            (reports.showsProgress || reports.isInteractive)
            && Descriptor.standardError.isSmartTerminal
        let errorSink = hasStatusLine ? ReadySink { console.print(Array($0)) } : nil
        let scratch = results.map {
            Scratch(
                directory: state?.results.spool.directory ?? ThisProcess.temporaryDirectory,
                memory: $0.memoryForOutput)
        }
        let relay = OutputRelay(style: output, to: sink, errorSink: errorSink, scratch: scratch, on: loop)
        guard let workers = command.workers else {
            return try ProcessLauncher(command, table: output.table, relay: relay, job: job, on: loop)
        }
        return try WorkerPool(command, workers, table: output.table, relay: relay, job: job, on: loop, console: console)
        {
            console.print($0)
        }
    }
}
