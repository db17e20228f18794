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

    private let settings: Settings
    private let loop: EventLoop
    private let console: Console
    private let ledger: Ledger
    private let source: InputSource
    private var readerWatch: Watch?
    private lazy var pipeline: Pipeline = Pipeline(settings, on: loop, ledger: ledger) { [unowned self] completion in
        let isReaderGone =
            if case .failed(let error as OutputFailure) = completion { error.isReaderGone } else { false }
        end(isReaderGone ? .readerLeft : .completed(completion))
    }

    init(_ settings: Settings, on loop: EventLoop) throws(Failure) {
        self.settings = settings
        self.loop = loop
        guard Descriptor.standardOutput.isOpenForWriting else { throw OutputFailure(SystemError(EBADF)).failure }
        console = Console(isQuiet: settings.isQuiet, sink: DescriptorSink(.standardError, on: loop))
        ledger = Ledger(on: loop, console: console)
        source = InputSource(settings.input, on: loop, ledger: ledger, console: console)
        handleSignals()
        let sink = openOutput()
        let format = settings.output.makeFormat(calendar: WallClock(for: loop))
        let ticks = settings.input.isTicking ? Ticks(syntax: settings.input.syntax, on: loop, ledger: ledger) : nil
        pipeline.start(from: ticks ?? source.feed) { WritingStepper(format: format, sink: sink, stage: $0) }
        if ticks == nil { source.start() }
    }

    private func handleSignals() {
        // A reader that left shows as a failed write instead, so that the accounts can be closed first.
        Signal.brokenPipe.ignore()
        for signal in [Signal.interrupt, .terminate, .hangUp] {
            loop.handle(signal) { [unowned self] in pipeline.stop(by: signal) { self.end(.signalled(signal)) } }
        }
    }

    private func openOutput() -> DescriptorSink {
        let sink = DescriptorSink(.standardOutput, on: loop)
        guard let status = try? Descriptor.standardOutput.status else { return sink }
        if status.identity == (try? Descriptor.standardError.status.identity) { sink.neighbour = console }
        if settings.isFast, settings.capacity.overflow == .block { Descriptor.standardOutput.enlargePipe(to: 1 << 20) }
        if status.kind == .pipe || status.kind == .socket {
            readerWatch = Watch(.standardOutput, for: .hangUp, on: loop) { [unowned self] in readerLeft() }
            readerWatch?.isOn = true
        }
        return sink
    }

    private func readerLeft() {
        readerWatch?.isOn = false
        // A reader that leaves with the last record has cut nothing short, if only the end of the input is unread.
        source.read()
        if pipeline.isLingering { end(.completed(.finished)) }
        pipeline.stop { self.end(.readerLeft) }
    }

    private func end(_ ending: Ending) -> Never {
        if pipeline.turnstile.isCountReached { source.handBackStandardInput(after: ledger.releasedOffset) }
        ledger.noticeTotalOfDrops()
        let unsent = "\(ledger.counts.unsent.counting("record")) unsent"
        var fatalSignal: Signal?
        switch ending {
        case .completed(.finished):
            break
        case .completed(.failed(let error)):
            console.report((error as? OutputFailure)?.failure ?? Failure(error))
            if ledger.counts.unsent > 0 { console.notice(unsent) }
        case .signalled(let signal):
            if ledger.counts.unsent > 0 { console.notice("interrupted; \(unsent)") }
            fatalSignal = signal
        case .readerLeft where Signal.brokenPipe.wasIgnoredAtStart:
            console.report(OutputFailure(SystemError(EPIPE)).failure)
        case .readerLeft:
            fatalSignal = .brokenPipe
        }
        guard let fatalSignal else {
            // From here on nothing is left to report, and stderr may block for good.
            for signal in [Signal.interrupt, .terminate, .hangUp] { signal.restore() }
            console.drain(patience: nil)
            Tool.exit(console.status)
        }
        console.drain(patience: .milliseconds(100))
        fatalSignal.endProcess()
    }
}
