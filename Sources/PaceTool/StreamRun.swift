import CommandLine
import Commands
import Input
import Messages
import Pacing
import Platform
import Records
import Reports
import Results
import Resuming
import Sharing
import Units
import Writing

/// One run of a stream. It connects the pipeline to the inputs, the output and the signals, and reports how the run
/// ended.
final class StreamRun {
    /// How long an outage of a shared store may last.
    private static let patience = Time.seconds(30)

    private let settings: StreamSettings
    private let loop: EventLoop
    private let console: Console
    private let sink: DescriptorSink
    private let launcher: (any Launcher)?
    private let slots: SharedSlots?
    private let delivery: Delivery
    private var source: (any InputSource)?
    private let state: JobState?
    private let done: (any DoneRecords)?
    private var bookkeeper: Bookkeeper?
    private var observers: Observers?
    private var readerWatch: Watch?
    /// Whether the pipeline has ended, and which signal has come since, while workers were still exiting.
    private var isDismissing = false
    private var lateSignal: Signal?
    private var launcherFailure: Failure?
    private lazy var pipeline: Pipeline = Pipeline(
        settings.plan, to: delivery.output, store: makeStore(), state: state, done: done,
        calendar: WallClock(for: loop), on: loop,
        console: console
    ) { [unowned self] in dismissCommands(after: $0) }

    init(_ settings: StreamSettings, on loop: EventLoop) throws(Failure) {
        // Ignoring these signals turns them into failed writes, so that every record can be accounted for before the
        // exit. The first write may be the repair of --output, long before the first record.
        Signal.brokenPipe.ignore()
        Signal.fileTooLarge.ignore()
        var settings = settings
        settings.plan.isWatched = Descriptor.standardError.isTerminal && !settings.reports.isQuiet
        settings.input.tellsWhenFinite =
            settings.plan.mayBePostponed || settings.plan.isWatched || settings.reports.isInteractive
        settings.input.tellsOfFiles = settings.plan.replay != nil
        try settings.checkInput(on: loop)
        settings.followColoursAtTerminal()
        self.settings = settings
        self.loop = loop
        guard Descriptor.standardOutput.isOpenForWriting else { throw Failure(writing: SystemError.badDescriptor) }
        console = Console(isQuiet: settings.reports.isQuiet, on: loop)
        sink = DescriptorSink(.standardOutput, on: loop)
        state = try settings.openState(isReadOnly: false, on: loop, console: console)
        done = try settings.doneRecords(in: state, console: console)
        launcher = try settings.makeLauncher(
            to: sink, state: state, job: done?.keys ?? IdempotencyKeys(), on: loop, console: console)
        slots = settings.share?.makeSlots(joinsQueue: true, patience: Self.patience, on: loop, console: console)
        let outlets = try settings.makeOutlets(
            standardOutput: sink, launcher: launcher, slots: slots, on: loop, console: console)
        delivery = try Delivery(
            settings, to: outlets, state: state, calendar: WallClock(for: loop), on: loop, console: console)
        if settings.input.isTicking {
            _ = Ticks(into: pipeline.feed, syntax: settings.input.syntax, on: loop)
        } else {
            source = settings.input.makeSource(into: pipeline.feed, clock: loop, on: loop, console: console)
        }
        let undelivered = try settings.openUndelivered(on: loop, console: console)
        bookkeeper = Bookkeeper(for: pipeline, state: state, undelivered: undelivered, source: source)
        launcher?.whenFailing { [unowned self] in stop(forLauncher: $0) }
        slots?.onFailure = { [unowned self] in stop(forLauncher: $0) }
        for signal in Signal.endings { loop.handle(signal) { [self] in take($0) } }
        observers = try Observers(settings, pipeline: pipeline, on: loop, console: console)
        prepareOutput()
        settings.reports.notice.map(console.notice)
        for hint in settings.reports.hints { console.hint(hint, on: hint) }
        if let state, let place = state.advice.place(after: state.earlier) { console.hint(place, on: "state") }
        pipeline.start()
        source?.start()
    }

    // MARK: Starting

    private func makeStore() -> SharedTurns? {
        settings.share.map {
            SharedTurns($0, store: $0.makeStore(on: loop), patience: Self.patience, on: loop, console: console)
        }
    }

    private func take(_ signal: Signal) {
        if isDismissing {
            lateSignal = signal
            launcher?.hurry(by: signal.forCommands)
        } else {
            pipeline.subscriber.stop(because: .signalled(signal.number, isFromTerminal: signal.isFromTerminal))
        }
    }

    /// Prepares for the destination of the output: whether standard error shares it, and how to notice that its reader
    /// leaves.
    private func prepareOutput() {
        guard let status = try? Descriptor.standardOutput.status else { return }
        let areBothTerminals = Descriptor.standardOutput.isTerminal && Descriptor.standardError.isTerminal
        if areBothTerminals || status.identity == (try? Descriptor.standardError.status.identity) {
            sink.neighbour = console
        }
        if status.kind == .regular {
            state?.committer.writer?.companions.append(
                Companion("standard output", isCountedAtOnce: true) { [.standardOutput] })
        }
        if settings.isFast, !settings.output.isLockstep, settings.plan.capacity.overflow == .block {
            Descriptor.standardOutput.enlargePipe(to: Descriptor.largePipeSize)
        }
        if status.kind == .pipe || status.kind == .socket, settings.results?.file == nil {
            sink.willWrite = observers?.progress?.willWriteToPipe
            readerWatch = Watch(.standardOutput, for: .hangUp, on: loop, owner: self) { $0.readerLeft() }
            readerWatch?.isOn = true
        }
    }

    // MARK: Ending

    private func readerLeft() {
        readerWatch?.isOn = false
        // A reader that leaves after the last record has cut nothing short. One more read finds out whether only the
        // end of the input was left.
        delivery.output.noteReaderLeaving()
        source?.read()
        pipeline.subscriber.stop(because: .readerLeft)
    }

    private func stop(forLauncher failure: Failure) {
        guard launcherFailure == nil else { return }
        launcherFailure = failure
        pipeline.subscriber.stop(because: .failed(failure))
    }

    private func dismissCommands(after ending: Ending) {
        guard let launcher else { return endByTrueCause(of: ending) }
        isDismissing = true
        let dismiss = { [self] in launcher.dismiss(after: ending) { [self] in endByTrueCause(of: ending) } }
        if let slots { slots.close(then: dismiss) } else { dismiss() }
    }

    /// Ctrl-C reaches every process of a pipeline, so pace may see its reader leave just before its own signal arrives.
    private func endByTrueCause(of ending: Ending) {
        guard ending == .readerLeft, pipeline.ledger.counts.unsent > 0 else { end(ending) }
        loop.performOnMainThread { [self] in
            guard let signal = lateSignal ?? loop.waitForSignal(for: .milliseconds(10)) else { end(ending) }
            end(.signalled(signal.number, isFromTerminal: signal.isFromTerminal))
        }
    }

    private func end(_ ending: Ending) -> Never {
        observers?.releaseTerminal()
        let interruption = closeDelivery(after: ending)
        bookkeeper?.close(after: ending)
        resetColours()
        closeStandardOutput(after: ending)
        pipeline.ledger.noticeTotals()
        reportLostOutput(at: ending)
        if let launcherFailure, launcherFailure != ending.failure { console.report(launcherFailure) }
        let fatalSignal = report(ending) ?? interruption ?? bookkeeper?.undelivered?.interruption
        observers?.close()
        exit(after: ending, by: fatalSignal)
    }

    /// Returns the signal that has cut the writing short, if one has come meanwhile.
    private func closeDelivery(after ending: Ending) -> Signal? {
        var interruption = lateSignal
        delivery.output.close(after: ending) {
            interruption = interruption ?? loop.waitForSignal(for: .milliseconds(1))
            return ending.signal == nil && interruption == nil
        }
        return interruption
    }

    private func resetColours() {
        // After an early end, the text that turns a colour off may be among what was not written.
        guard let colours = settings.output.colours,
            colours.areOn || colours.haveBeenLeftOn && pipeline.ledger.counts.unsent > 0,
            sink.waitUntilWritable(for: .milliseconds(100))
        else { return }
        _ = TerminalColours.reset.withUnsafeBytes { try? sink.write($0) }
    }

    /// Writes the header of a table that has no rows, and reports an error that shows only when a file is closed.
    private func closeStandardOutput(after ending: Ending) {
        if ending == .finished, let header = delivery.output.unwrittenLeadIn {
            do {
                try Descriptor.standardOutput.writeAll(header)
            } catch {
                if !error.isReaderGone { console.report(Failure(writing: error)) }
            }
        }
        do { try Descriptor.standardOutput.checkClosing() } catch { console.report(Failure(writing: error)) }
    }

    private func exit(after ending: Ending, by fatalSignal: Signal?) -> Never {
        // Nothing is left to account for, so from here on a signal may end the process at once.
        for signal in Signal.endings where console.hasPending || observers?.keyboard != nil { signal.restore() }
        console.drain(patience: fatalSignal == nil ? nil : .milliseconds(100))
        if ending.signal == nil { observers?.keyboard?.outlastPager(closingOutput: sink.close) }
        fatalSignal?.endProcess()
        Tool.exit(console.exitStatus)
    }

    private func reportLostOutput(at ending: Ending) {
        guard let lost = launcher?.closeOutput(), !lost.isEmpty, ending != .readerLeft else { return }
        let records = (lost.count == 1 ? "record " : "records ") + lost.map(String.init).joined(separator: ", ")
        console.report(Failure("the output for \(records) was lost, because pace's output was not being read"))
    }

    /// Says why the run ended, and returns the signal that the process should end by.
    private func report(_ ending: Ending) -> Signal? {
        let isRestSaved = bookkeeper?.undelivered != nil && state == nil
        let report = EndingReport(
            console: console, counts: pipeline.ledger.counts, state: state,
            noun: settings.plan.copiesBytes ? "byte" : "record", whereabouts: bookkeeper?.whereabouts ?? "",
            hasUnreadInput: !isRestSaved && ending.failure?.status != .usage && source?.hasUnreadInput == true)
        defer { if ending != .readerLeft { report.tellOfFailedRecords() } }
        switch ending {
        case .stopped where settings.plan.rules.ramp != nil:
            // A ramp stops the run by itself, so the user may not expect that anything is left.
            report.tellOfStop()
        case .countReached, .stopped:
            break
        case .finished, .halted, .failed, .broken:
            if let failure = ending.failure, bookkeeper?.failures.contains(failure) != true { console.report(failure) }
            if ending == .halted || report.counts.unsent > 0 { report.tellOfRest() }
        case .postponed(let until, let cause):
            report.tell(ofWaitUntil: until, because: cause, at: loop.now, calendar: WallClock(for: loop))
            report.tellOfRest()
            if case .limit = cause, state == nil, settings.share == nil { report.tellOfForgottenCount() }
        case .refused(let reason):
            if case let output = delivery.runner?.outputOfLastRefusal ?? [], !output.isEmpty {
                console.print(output + (output.last == .newline ? [] : [.newline]))
            }
            report.tellOfLastingRefusal(reason)
            report.tellOfRest()
        case .signalled:
            report.tellOfInterruption()
            return ending.signal
        case .readerLeft where pipeline.feed.isExhausted && report.counts.unsent == 0:
            break
        case .readerLeft:
            guard Signal.brokenPipe.wasIgnoredAtStart else {
                return bookkeeper?.failures.isEmpty == false ? nil : .brokenPipe
            }
            console.report(Failure(writing: SystemError.brokenPipe))
        }
        return nil
    }
}
