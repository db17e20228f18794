import CommandLine
import Commands
import Flow
import Input
import Messages
import Pacing
import Platform
import Records
import Reports
import Resuming
import Units
import Writing

/// Shows what a stream would release and when, and changes nothing. The real pipeline runs on a virtual clock, while the
/// real event loop only reads the input.
final class DryRun {
    /// How many alarms ring before the event loop gets its turn again.
    private static let alarmsAtOnce = 4096
    /// How far a dry run looks ahead. The dates beyond that would soon leave the range of `Time`.
    private static let horizon = Time.seconds(200 * 36525 * 864)

    private let settings: DryRunSettings
    private let clock: VirtualClock
    private let calendar: WallClock
    private let console: Console
    private let printer = Printer()
    private let forecast: Forecast
    private let state: JobState?
    private let done: (any DoneRecords)?
    private let output: any Output
    private var source: (any InputSource)?
    private var isPastHorizon = false
    /// Calls `advance` for as long as it is on, because its descriptor is always readable.
    private var driver: Watch?
    private lazy var pipeline: Pipeline = Pipeline(
        settings.plan, to: output, state: state, done: done, calendar: calendar, on: clock, console: console, onEnd: end
    )

    init(_ settings: DryRunSettings, on loop: EventLoop) throws(Failure) {
        var settings = settings
        for (option, path) in settings.stream.filesToWrite { try settings.stream.refuseClash(of: option, at: path) }
        try settings.stream.checkInput(on: loop)
        settings.stream.followColoursAtTerminal()
        self.settings = settings
        var driver: Watch?
        clock = VirtualClock { driver?.isOn = true }
        calendar = WallClock(for: clock, isVirtual: true)
        console = Console(isQuiet: settings.stream.reports.isQuiet, on: loop)
        forecast = Forecast(for: settings.plan)
        state = try settings.stream.openState(isReadOnly: true, clock: clock, on: loop, console: console)
        done = try settings.stream.doneRecords(in: state, console: console)
        output = try Self.makeOutput(
            for: settings.stream, job: done?.keys ?? IdempotencyKeys(), calendar: calendar, on: clock, printer: printer)

        let alwaysReadable = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
        self.driver = Watch(alwaysReadable, for: .readable, on: loop, owner: self) { $0.advance() }
        driver = self.driver
        let input = settings.stream.input
        if input.isTicking {
            _ = Ticks(into: pipeline.feed, syntax: input.syntax, on: clock)
        } else {
            source = input.makeSource(into: pipeline.feed, clock: clock, on: loop, console: console)
        }
        state?.attach(to: pipeline.subscriber)
        if state != nil { pipeline.subscriber.books = self }
        pipeline.subscriber.waitObservers.append(forecast)
        settings.stream.reports.notice.map(console.notice)
        for hint in settings.stream.reports.hints { console.hint(hint, on: hint) }
        pipeline.start()
        source?.start()
    }

    private static func makeOutput(
        for settings: StreamSettings, job: IdempotencyKeys, calendar: any TimeOfDay, on clock: any Scheduler,
        printer: Printer
    ) throws(Failure) -> any Output {
        if let command = settings.command {
            return try CommandPreview(
                command, style: settings.output, job: job, calendar: calendar,
                isForTerminal: printer.isTerminal, on: clock,
                print: printer.print)
        }
        let format =
            settings.plan.copiesBytes
            ? PieceFormat(stamps: settings.output.makeStamps(calendar: calendar))
            : settings.output.makeFormat(calendar: calendar)
        return Writer(format: format, to: ReadySink { printer.print($0) }, on: clock)
    }

    /// The whole input counts as ready, so no time passes while the pipeline waits for input.
    private func advance() {
        for _ in 0..<Self.alarmsAtOnce {
            let awaitsInput = source != nil && pipeline.feed.wanted != nil
            if clock.ringNext(until: awaitsInput ? clock.now : Self.horizon) { continue }
            driver?.isOn = false
            guard !awaitsInput else { return }
            isPastHorizon = true
            return pipeline.subscriber.stop(because: .stopped)
        }
    }

    private func end(_ ending: Ending) {
        if ending == .finished, let header = output.unwrittenLeadIn { printer.print(header) }
        if settings.stream.output.colours?.areOn == true { printer.print(TerminalColours.reset) }
        printer.flush()
        let counts = pipeline.ledger.counts
        if let failure = ending.failure { console.report(failure) }
        if case .postponed(let until, let cause) = ending {
            EndingReport(console: console, counts: counts, state: state)
                .tell(ofWaitUntil: until, because: cause, at: clock.now, calendar: calendar)
        }
        if console.exitStatus != .usage {
            console.print(forecast.summary(of: counts, at: clock.now, calendar: calendar).asMessage)
            if isPastHorizon {
                console.notice("dry run: the rest would go more than 200 years from now, and is not shown")
            } else if ending == .stopped, counts.unsent > 0 {
                console.notice("dry run: the ramp would stop the run before the end of the input")
            }
            for assumption in settings.assumptions { console.notice("dry run: " + assumption) }
        }
        console.drain(patience: nil)
        Tool.exit(console.exitStatus)
    }
}

/// The state of a dry run is only read. It forgets each record and turn that it is told of, which bounds the memory.
extension DryRun: Bookkeeping {
    var isBehind: Bool { false }

    func enter(_ settlement: Settlement) {
        for parcel in settlement.parcels where settlement.fate != .unsent { state?.done.noteSuccess(of: parcel) }
    }

    func commit() { state?.committer.commit() }
    func commitBeforeRelease() -> Failure? { state?.committer.commitBeforeRelease() }
}

/// Writes to standard output in large pieces, and blocks until they are written.
private final class Printer {
    let isTerminal = Descriptor.standardOutput.isTerminal
    private var pending: [UInt8] = []

    func print(_ bytes: [UInt8]) { bytes.withUnsafeBytes(print) }

    func print(_ bytes: Bytes) {
        pending.append(bytes: bytes)
        if isTerminal || pending.count >= 64 << 10 { flush() }
    }

    func flush() {
        Tool.print(pending)
        pending.removeAll(keepingCapacity: true)
    }
}
