import Flow
import Platform
import Records

/// One run of a stream: it connects the pipeline to the world, and sees every way of ending through.
final class Job {
    private enum Ending {
        case completed(Completion)
        case signalled(Signal)
        case readerLeft
    }

    private static let endingSignals: [Signal] = [.interrupt, .terminate, .hangUp]

    private let settings: Settings
    private let loop: EventLoop
    private let console: Console
    private let ledger: Ledger
    private let source: InputSource
    private var undelivered: UndeliveredFile?
    /// Where in the feed the last record ends that went from standard input to that file.
    private var savedOffset = 0
    private var observers: Observers?
    private var readerWatch: Watch?
    private lazy var pipeline: Pipeline = Pipeline(settings, on: loop, ledger: ledger, console: console) {
        [unowned self] completion in
        let isReaderGone =
            if case .failed(let error as OutputFailure) = completion { error.isReaderGone } else { false }
        end(isReaderGone ? .readerLeft : .completed(completion))
    }
    /// Stops the run from outside the stage that met a failure, which is in the middle of its work.
    private lazy var stopAlarm: any Alarm = loop.makeAlarm(.relaxed) { [unowned self] in stop(.completed(.finished)) }

    init(_ settings: Settings, on loop: EventLoop) throws(Failure) {
        self.settings = settings
        self.loop = loop
        guard Descriptor.standardOutput.isOpenForWriting else { throw OutputFailure(SystemError(EBADF)).failure }
        console = Console(isQuiet: settings.isQuiet, sink: DescriptorSink(.standardError, on: loop))
        ledger = Ledger(on: loop, console: console)
        source = InputSource(settings.input, on: loop, ledger: ledger, console: console)
        handleSignals()
        let sink = DescriptorSink(.standardOutput, on: loop)
        let makeReleaser = try releaser(writingTo: sink)
        try openUndelivered()
        observers = try Observers(settings, pipeline: pipeline, ledger: ledger, on: loop, console: console)
        attend(to: sink)
        if let share = settings.share {
            pipeline.takeTurns(
                from: SharedTurns(
                    share, store: share.makeStore(on: loop), patience: .seconds(30), on: loop, console: console))
        }
        let ticks = settings.input.isTicking ? Ticks(syntax: settings.input.syntax, on: loop, ledger: ledger) : nil
        pipeline.start(from: ticks ?? source.feed, to: makeReleaser)
        if ticks == nil { source.start() }
    }

    // MARK: Starting

    private func handleSignals() {
        // These show as failed writes instead, so that the accounts can be closed first.
        Signal.brokenPipe.ignore()
        Signal.fileTooLarge.ignore()
        for signal in Self.endingSignals {
            loop.handle(signal) { [unowned self] signal in pipeline.stop(by: signal) { self.end(.signalled(signal)) } }
        }
    }

    private func openUndelivered() throws(Failure) {
        guard let path = settings.reports.undelivered else { return }
        let file = try UndeliveredFile(path: path) { [unowned self] failure in
            console.report(failure)
            stopAlarm.set(for: loop.now)
        }
        try settings.refuseClash(of: "--undelivered", at: path)
        ledger.keepUndelivered = { [unowned self] run in
            let isHandedBack = handsBackInput && run.offset >= handBackOffset && source.canHandBack(run)
            guard !isHandedBack else { return }
            file.append(run)
            if source.canHandBack(run) { savedOffset = max(savedOffset, run.offset + run.size) }
        }
        undelivered = file
    }

    private func releaser(writingTo sink: any Sink) throws(Failure) -> (Stage) -> any Releaser {
        guard let template = settings.command.template else {
            let format = settings.output.makeFormat(calendar: WallClock(for: loop))
            return { WritingStepper(format: format, sink: sink, stage: $0) }
        }
        let launcher = try ProcessLauncher(template, settings: settings, sink: sink, on: loop, console: console) {
            [unowned self] in pipeline.abort($0)
        }
        return { [settings, console] in
            CommandStepper(settings.command, launcher: launcher, stage: $0, console: console)
        }
    }

    /// Looks at where the output goes: who shares that place, and when its reader leaves.
    private func attend(to sink: DescriptorSink) {
        guard let status = try? Descriptor.standardOutput.status else { return }
        let areBothTerminals = Descriptor.standardOutput.isTerminal && Descriptor.standardError.isTerminal
        if areBothTerminals || status.identity == (try? Descriptor.standardError.status.identity) {
            sink.neighbour = console
        }
        if settings.isFast, settings.capacity.overflow == .block { Descriptor.standardOutput.enlargePipe(to: 1 << 20) }
        if status.kind == .pipe || status.kind == .socket {
            sink.willWrite = observers?.progress?.willWriteToPipe
            readerWatch = Watch(.standardOutput, for: .hangUp, on: loop) { [unowned self] in readerLeft() }
            readerWatch?.isOn = true
        }
    }

    // MARK: Ending

    private var handsBackInput: Bool { pipeline.turnstile.isCountReached && settings.keepsOrder }

    /// What is in the file of undelivered records must not be read a second time.
    private var handBackOffset: Int { max(pipeline.turnstile.takenOffset, savedOffset) }

    private func readerLeft() {
        readerWatch?.isOn = false
        // A reader that leaves with the last record has cut nothing short, if only the end of the input is unread.
        source.read()
        stop(pipeline.isLingering ? .completed(.finished) : .readerLeft)
    }

    private func stop(_ ending: Ending) {
        if !pipeline.isStopping { pipeline.stop { self.end(ending) } }
    }

    private func end(_ ending: Ending) -> Never {
        console.statusLine = nil
        if !settings.input.isTicking { source.closeEarly(savingTo: undelivered, keepingStandardInput: handsBackInput) }
        if handsBackInput { source.handBackStandardInput(after: handBackOffset) }
        ledger.noticeTotalOfDrops()
        let fatalSignal = report(ending)
        observers?.close()
        if let fatalSignal {
            console.drain(patience: .milliseconds(100))
            fatalSignal.endProcess()
        }
        // Nothing is left to account for, and stderr may block for good.
        for signal in Self.endingSignals { signal.restore() }
        console.drain(patience: nil)
        Tool.exit(console.exitStatus)
    }

    /// Says why the run ended, and returns the signal that the process should end by.
    private func report(_ ending: Ending) -> Signal? {
        let place = undelivered.flatMap { $0.hasFailed ? nil : ", kept in \($0.path)" } ?? ""
        let unsent = ledger.counts.unsent > 0 ? "\(ledger.counts.unsent.counting("record")) unsent\(place)" : nil
        switch ending {
        case .completed(.finished):
            if let unsent, !pipeline.turnstile.isCountReached { console.notice(unsent) }
        case .completed(.failed(let error)):
            console.report((error as? OutputFailure)?.failure ?? Failure(error))
            if let unsent { console.notice(unsent) }
        case .signalled(let signal):
            if let unsent { console.notice("interrupted; \(unsent)") }
            return signal
        case .readerLeft where source.feed.isExhausted && ledger.counts.unsent == 0:
            break
        case .readerLeft:
            guard Signal.brokenPipe.wasIgnoredAtStart else { return undelivered?.hasFailed == true ? nil : .brokenPipe }
            console.report(OutputFailure(SystemError(EPIPE)).failure)
        }
        return nil
    }
}
