import CommandLine
import Control
import Input
import Messages
import Platform
import Reports

/// The ways to watch and steer a run from outside. Each exists only if it was asked for.
final class Observers {
    private let pipeline: Pipeline
    private let console: Console
    private let printsSummary: Bool
    private var file: StatisticsFile?
    private(set) var keyboard: Keyboard?
    private var server: ControlServer?
    private(set) var progress: ProgressDisplay?

    init(_ settings: StreamSettings, pipeline: Pipeline, on loop: EventLoop, console: Console) throws(Failure) {
        self.pipeline = pipeline
        self.console = console
        printsSummary = settings.reports.printsSummary
        loop.handle(.user1) { _ in console.print(pipeline.statistics.summary) }
        if let path = settings.reports.statisticsFile {
            try settings.refuseClash(of: "--stats-file", at: path)
            file = try StatisticsFile(path: path, on: loop, console: console) { pipeline.statistics }
        }

        let isInteractive = settings.reports.isInteractive
        if settings.reports.showsProgress || isInteractive && Descriptor.standardError.isSmartTerminal {
            var meter = ProgressMeter(
                settings.plan, inputSize: settings.reports.showsProgress ? settings.input.totalSize : nil,
                isSteered: isInteractive, ledger: pipeline.ledger)
            // A run that is not held up by its pace would take as long to count its records as to release them.
            let needsCount = settings.reports.showsProgress && !settings.isFast && !settings.plan.copiesBytes
            let counter =
                needsCount ? RecordCounter(settings.input, isLeftOut: settings.plan.labels.isEmpty, on: loop) : nil
            // The ids that are done need not be in this input.
            let doneBefore = settings.input.ids == nil ? pipeline.feed.state?.earlier.doneCount : nil
            progress = ProgressDisplay(on: loop, console: console, runsCommands: settings.command != nil) {
                let skipped = Double(doneBefore ?? pipeline.ledger.counts.skipped)
                let census = counter?.estimate.map { ($0.records - skipped, $0.shareWithTurn) }
                return meter.line(for: pipeline.subscriber, census: census, at: loop.now)
            }
        }
        if isInteractive {
            keyboard = try Keyboard(
                steering: pipeline.subscriber,
                readsStandardInput: !settings.input.isTicking && settings.input.operands.contains("-"), on: loop,
                console: console
            ) { [unowned self] in redraw() }
        }
        if let path = settings.reports.controlSocket {
            do {
                server = try ControlServer(path: path, on: loop) { [unowned self] in
                    try obey($0, sentBy: "pace ctl \(path)", reply: $1)
                }
            } catch {
                releaseTerminal()
                console.drain(patience: .milliseconds(100))
                throw error
            }
        }
        if keyboard != nil || progress?.isOnTerminal == true { handleStops(on: loop) }
        if file != nil || progress != nil { pipeline.ledger.onChange = { [unowned self] in noteChange() } }
    }

    /// Leaves the terminal as it was found.
    func releaseTerminal() {
        keyboard?.releaseTerminal()
        console.statusLine = nil
    }

    func close() {
        server?.close()
        file?.update()
        if printsSummary { console.print(pipeline.statistics.summary) }
    }

    private func handleStops(on loop: EventLoop) {
        loop.handle(.stopFromTerminal) { [self] signal in
            releaseTerminal()
            console.drain(patience: .milliseconds(100))
            signal.stopProcess()
            keyboard?.takeTerminalInTurn()
        }
        loop.handle(.continued) { [self] _ in
            keyboard?.takeTerminalInTurn()
            redraw()
        }
    }

    private func redraw() {
        if progress?.isOnTerminal == true { progress?.draw() }
    }

    private func noteChange() {
        file?.noteChange()
        progress?.noteChange()
    }

    private func obey(_ command: ControlCommand, sentBy steering: String, reply: ([UInt8]) -> Void) throws(Failure) {
        switch command {
        case .status(let asJSON):
            reply(asJSON ? pipeline.statistics.json : Array(pipeline.statistics.summary(steeredBy: steering).utf8))
        case .order(let order):
            try pipeline.subscriber.steer(order) { reply([]) }
            noteChange()
        }
    }
}
