import CommandLine
import Control
import Input
import Messages
import Pacing
import Platform
import Reports
import Resuming

/// The ways to watch and steer a run from outside. Each exists only if it was asked for, except that every job with a
/// state can be steered.
final class Observers {
    private let pipeline: Pipeline
    private let console: Console
    private let printsSummary: Bool
    private var file: StatisticsFile?
    private(set) var keyboard: Keyboard?
    private var servers: [ControlServer] = []
    private var meter: ProgressMeter
    private var counter: RecordCounter?
    /// How many records earlier runs have done. It is `nil` under --id, where those need not be in this input.
    private let doneBefore: Int?
    private let loop: EventLoop
    private(set) var progress: ProgressDisplay?

    init(_ settings: StreamSettings, pipeline: Pipeline, on loop: EventLoop, console: Console) throws(Failure) {
        self.pipeline = pipeline
        self.console = console
        printsSummary = settings.reports.printsSummary
        self.loop = loop
        let isInteractive = settings.reports.isInteractive
        let estimates = settings.reports.showsProgress || settings.state != nil
        meter = ProgressMeter(
            settings.plan, inputSize: estimates ? settings.input.totalSize : nil, isSteered: isInteractive,
            ledger: pipeline.ledger)
        doneBefore = settings.input.ids == nil ? pipeline.feed.state?.earlier.doneCount : nil
        loop.handle(.user1) { _ in console.print(pipeline.statistics.summary) }
        if let path = settings.reports.statisticsFile {
            try settings.refuseClash(of: "--stats-file", at: path)
            file = try StatisticsFile(path: path, on: loop, console: console) { pipeline.statistics }
        }

        if settings.reports.showsProgress || isInteractive && Descriptor.standardError.isSmartTerminal {
            // A run that is not held up by its pace would take as long to count its records as to release them.
            if settings.reports.showsProgress, !settings.isFast, !settings.plan.copiesBytes {
                counter = RecordCounter(settings.input, isLeftOut: settings.plan.labels.isEmpty, on: loop)
            }
            progress = ProgressDisplay(on: loop, console: console, runsCommands: settings.command != nil) {
                [unowned self] in settings.reports.showsProgress ? progressLine() : progressLine().withoutEstimate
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
                try listen(at: path, for: "pace ctl \(path)")
            } catch {
                releaseTerminal()
                console.drain(patience: .milliseconds(100))
                throw error
            }
        }
        if let state = settings.state {
            // Nobody has asked for this socket, so a directory that allows none is no reason for a message.
            try? listen(at: HiddenFiles(ofState: state).socketPath, for: "pace ctl --state \(state)")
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
        for server in servers { server.close() }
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

    private func progressLine() -> ProgressLine {
        let skipped = Double(doneBefore ?? pipeline.ledger.counts.skipped)
        let census = counter?.estimate.map { ($0.records - skipped, $0.shareWithTurn) }
        return meter.line(for: pipeline.subscriber, census: census, at: loop.now)
    }

    // MARK: Steering

    /// - Parameter steering: The words with which the user sends a command to this socket.
    private func listen(at path: String, for steering: String) throws(Failure) {
        servers.append(
            try ControlServer(path: path, on: loop) { [unowned self] in try obey($0, sentBy: steering, reply: $1) })
    }

    private func obey(_ command: ControlCommand, sentBy steering: String, reply: ([UInt8]) -> Void) throws(Failure) {
        switch command {
        case .status(let asJSON):
            reply(asJSON ? pipeline.statistics.json : Array(pipeline.statistics.summary(steeredBy: steering).utf8))
        case .figures:
            reply(Array(figures(steeredBy: steering).text.utf8))
        case .order(let order):
            try pipeline.subscriber.steer(order) {
                if order.beginsNewSpeed { meter.noteChangeOfSpeed(at: loop.now) }
                reply(Array(remark(on: order).utf8))
            }
            noteChange()
        }
    }

    private func remark(on order: Order) -> String {
        guard order == .clearHolds, let name = pipeline.plan.sharedName else { return "" }
        return
            "the store keeps the holds of \(name.quoted) for all who share it; to end them there, run: pace ctl --share \(name) reset\n"
    }

    private func figures(steeredBy steering: String) -> RunFigures {
        let (status, now) = (pipeline.subscriber.pacer.status, loop.now)
        let rate = PresentRate(of: pipeline.subscriber.pacer, at: now)
        var figures = RunFigures()
        let line = progressLine()
        (figures.rate, figures.timeLeft, figures.recordsLeft) = (
            meter.achievedRate(at: now), line.remaining, line.recordsLeft
        )
        figures.pace = rate?.perSecond
        figures.spelledPace = pipeline.plan.showsPresentRate ? rate?.text : status.pace?.spelled
        figures.jobs = pipeline.plan.commands == nil ? nil : pipeline.subscriber.pacer.jobs
        (figures.isPaused, figures.hold) = (status.isPausedByUser, status.hold(at: now))
        figures.missedTurns = pipeline.statistics.lineOnMissedTurns(steeredBy: steering.escaped)
        return figures
    }
}
