import Messages
import Testing
import Units

@testable import CommandLine
@testable import Commands
@testable import Input
@testable import PaceTool
@testable import Pacing
@testable import Platform
@testable import Records
@testable import Reports
@testable import Results
@testable import Resuming
@testable import Sharing
@testable import Writing

/// A reader that takes as many bytes as a test lets it.
final class TestSink: Sink, Uptake {
    let preferredSize = 1 << 16
    let scheduler: VirtualScheduler
    var writes: [(time: Time, text: String)] = []
    private var onWritable: (() -> Void)?
    var room = Int.max {
        didSet { if room > oldValue { onWritable.take()?() } }
    }

    init(on scheduler: VirtualScheduler) { self.scheduler = scheduler }

    var text: String { writes.map(\.text).joined() }

    func write(_ bytes: Bytes) -> Int {
        let count = min(room, bytes.count)
        room -= count
        if count > 0 { writes.append((scheduler.now, String(decoding: bytes.prefix(count), as: UTF8.self))) }
        return count
    }

    func whenWritable(_ action: @escaping () -> Void) { onWritable = action }
    func waitUntilWritable(for timeout: Time?) -> Bool { room > 0 }
    func stretch(by size: Int) {}

    /// Under --lockstep, how long the reader takes to come for each write.
    var readingTime = Time.zero
    var unread = 0

    func whenTaken(_ action: @escaping () -> Void) {
        unread = writes.last?.text.utf8.count ?? 0
        scheduler.at(scheduler.now + readingTime) { [self] in
            unread = 0
            action()
        }
    }

    func close() {}
}

/// The command `-x SECONDS FAILING`: it writes its records at its start, takes that long, and fails for records
/// that begin with one of those letters, or with `!` for those that hold one.
final class ScriptedLauncher: Launcher {
    final class Running: Attempt {
        var verdict: Verdict?
        func interrupt(by signal: Signal?) {}
    }

    let limits = OutputLimits(slots: .max)
    let condition = OutputCondition.ready
    var onChange = {}
    var availability = Availability.now {
        didSet { onChange() }
    }
    var onPrepare: () -> Failure? = { nil }
    /// Whether the attempt with this text and number goes to a worker that ends without reading it.
    var isUnread: (_ text: String, _ attempt: Int) -> Bool = { _, _ in false }
    var dropped: [Int] = []
    /// The shared slot of each attempt.
    var slots: [Int] = []
    /// What the attempt with this text and number writes to descriptor 3.
    var respond: ((_ text: String, _ attempt: Int) -> String)?
    /// What that attempt prints, if results are collected.
    var answer: (_ text: String, _ attempt: Int) -> String = { text, _ in text }
    /// Whether the attempt with this text and number fails, besides those that the command line names.
    var fails: (_ text: String, _ attempt: Int) -> Bool = { _, _ in false }
    /// How long the command takes for a text, if that is not the same for all.
    var duration: ((String) -> Time)?
    private let scratch = Scratch(directory: "/nowhere", memory: .max)
    private let words: [String]
    private let sink: TestSink

    init(_ words: [String], _ sink: TestSink) {
        self.words = words
        self.sink = sink
    }

    func conclude(_ settlement: Settlement, verdict: Verdict) {}
    func prepare() -> Failure? { onPrepare() }
    func setJobs(_ count: Int) {}
    func closeOutput() -> [Int] { [] }

    func launch(_ release: Release, in slot: SharedSlot?, onEnd: @escaping (Verdict) -> Void) -> any Attempt {
        if let slot { slots.append(slot.number) }
        let parcels = release.parcels
        dropped.append(release.notes.dropped)
        for parcel in parcels { _ = sink.write(parcel.bytes) }
        let text = parcels[0].string
        let isNamed = words.dropFirst().joined().contains { $0 == "!" ? text.contains($0) : text.first == $0 }
        let fails = isNamed || fails(parcels.map(\.string).joined(), release.attempt)
        var verdict = Verdict(status: fails ? 1 : 0, fault: fails ? "scripted" : nil)
        if isUnread(text, release.attempt) { verdict = Verdict(status: 1, fault: "unread", wasUnread: true) }
        verdict.responses = respond.map { ResponseLog($0(String(text.dropLast()), release.attempt)) }
        verdict.capture = Capture(in: scratch)
        verdict.capture?.append(Array(answer(String(parcels.map(\.string).joined().dropLast()), release.attempt).utf8))
        sink.scheduler.at(sink.scheduler.now + (duration?(text) ?? s(Int(words[0])!))) { onEnd(verdict) }
        return Running()
    }
}

/// 2026-12-25T10:18:50.123456789Z at the start, one hour east.
final class FixedTimeOfDay: TimeOfDay {
    /// By how much the clock has been set.
    var shift = Time.zero

    func wallTime(at moment: Time) -> Time { s(1_798_193_930) + .nanoseconds(123_456_789) + moment + shift }
    func zoneOffset(atSecond second: Int) -> Int { 3600 }
    func format(second: Int, pattern: [UInt8]) -> [UInt8] { Array("<".utf8) + pattern + Array(">".utf8) }
}

func invocation(_ commandLine: String) throws(Failure) -> Invocation {
    try Invocation(words: commandLine.split(separator: " ").map(String.init))
}

func settings(_ commandLine: String) throws -> StreamSettings {
    guard case .stream(let settings) = try invocation(commandLine) else { throw CancellationError() }
    return settings
}

/// Plays the demo on virtual time, and returns what it printed.
func playDemo(_ options: String) throws -> [String] {
    guard case .demo(let plan) = try invocation("demo " + options) else { return [] }
    let scheduler = VirtualScheduler()
    var printed: [String] = []
    let console = Console(isQuiet: true, sink: TestSink(on: scheduler))
    let demo = Demo(
        plan, on: scheduler, console: console, isColoured: false, print: { printed.append($0) }, onEnd: { _ in })
    withExtendedLifetime(demo) { scheduler.run() }
    return printed
}

func parcels(_ text: String) -> [Parcel] {
    var framer = Framer(DelimitedFraming(.lines), longestRecord: 1 << 30)
    framer.append(Array(text.utf8))
    return [framer.frame(), framer.frameAtPause(isEnd: true)].compactMap { $0 }
}

func lines(_ numbers: ClosedRange<Int>) -> String { numbers.map { "\($0)\n" }.joined() }

extension ResponseLog {
    init(_ text: String) {
        self.init()
        take(Array(text.utf8))
        endLine()
    }
}

extension Parcel {
    var string: String { String(decoding: bytes, as: UTF8.self) }
}

/// The real pipeline for a command line, on virtual time.
final class Rig {
    /// A regular file always has room, so its loop never has to run.
    private static let idleLoop = try! EventLoop()

    let scheduler: VirtualScheduler
    let output: TestSink
    let messages: TestSink
    /// Takes the results under -k and --tag, while `output` shows when each command starts.
    let results: TestSink
    let launcher: ScriptedLauncher
    let calendar = FixedTimeOfDay()
    private(set) var pipeline: Pipeline!
    private(set) var ending: (time: Time, failure: Failure?)?
    private(set) var reason: Ending?
    private(set) var undelivered = ""
    private var bookkeeper: Bookkeeper?
    private var unread: [Parcel] = []
    private var isInputClosed = false
    /// Whether the input rests at its end, as the last file does under --id.
    private let mayGrow: Bool
    var onSettle: (Settlement) -> Void = { _ in }

    init(
        _ commandLine: String, on scheduler: VirtualScheduler = VirtualScheduler(), store: (any TurnStore)? = nil,
        slotStore: MemorySlots? = nil, isWatched: Bool = false, clockShift: Time = .zero
    )
        throws
    {
        self.scheduler = scheduler
        calendar.shift = clockShift
        var settings = try settings(commandLine)
        settings.plan.isWatched = isWatched
        settings.plan.seed = 1
        mayGrow = settings.input.ids != nil && !settings.input.follows
        settings.plan.timetable?.zone = Zone(rule: "EAST-1")!
        let messages = TestSink(on: scheduler)
        let console = Console(
            isQuiet: settings.reports.isQuiet, watcher: isWatched ? FixedTimeOfDay() : nil, sink: messages)
        self.messages = messages
        output = TestSink(on: scheduler)
        let command = commandLine.split(separator: " ").drop { $0 != "-x" }.dropFirst().map(String.init)
        launcher = ScriptedLauncher(command, output)
        results = TestSink(on: scheduler)
        let state = try settings.state.map {
            try JobState(
                path: $0,
                input: JobInput(kind: .stream, operands: ["-"], table: nil, size: nil, ids: settings.input.ids),
                isReadOnly: false, on: scheduler, console: console)
        }
        if let journal = state?.committer.writer?.journal {
            scheduler.awaitsThread = { [weak journal] in journal?.isSyncing == true }
        }
        let slots = settings.share?.slotCount.map {
            SharedSlots(
                (slotStore ?? MemorySlots(on: scheduler)).connect(), name: "x", count: $0, joinsQueue: true,
                patience: s(30),
                on: scheduler, console: console)
        }
        let outlets = Delivery.Outlets(
            standardOutput: settings.results == nil ? output : results,
            uptake: settings.output.isLockstep ? output : nil,
            launcher: launcher, slots: slots, openStandardError: { messages },
            openResultFile: { path throws(Failure) in
                try AppendedFile(path: path, option: "--output", on: Self.idleLoop, console: console)
            })
        let delivery = try Delivery(
            settings, to: outlets, state: state, calendar: FixedTimeOfDay(), on: scheduler, console: console)
        let turns = settings.share.map {
            SharedTurns(
                $0, store: store ?? MemoryStore(on: scheduler), patience: s(30), on: scheduler, console: console)
        }
        pipeline = Pipeline(
            settings.plan, to: delivery.output, store: turns, state: state,
            done: try settings.doneRecords(in: state, console: console), calendar: calendar, on: scheduler,
            console: console
        ) {
            [unowned self] in
            (ending, reason) = ((scheduler.now, $0.failure), $0)
            pipeline.output.close(after: $0) { false }
            bookkeeper?.close(after: $0)
            slots?.close {}
        }
        slots?.onFailure = { [unowned self] in subscriber.stop(because: .failed($0)) }
        bookkeeper = Bookkeeper(for: pipeline, state: state, undelivered: nil, source: nil)
        ledger.onSettle = { [unowned self] in
            if $0.fate != .released { undelivered += $0.parcels.map(\.string).joined() }
            onSettle($0)
        }
        feed.onChange = { [unowned self] in serveFeed() }
        if settings.input.isTicking { _ = Ticks(into: feed, syntax: .lines, on: scheduler) }
        scheduler.at(.zero) { [unowned self] in pipeline.start() }
    }

    var ledger: Ledger { pipeline.ledger }
    var feed: Feed { pipeline.feed }
    var subscriber: SteppingSubscriber { pipeline.subscriber }

    /// Gives an order that the pacer has to accept.
    func steer(_ order: Order, sourceLocation: SourceLocation = #_sourceLocation) {
        #expect(throws: Never.self, sourceLocation: sourceLocation) { try subscriber.steer(order) {} }
    }

    func interrupt() {
        pipeline.subscriber.stop(because: .signalled(15, isFromTerminal: false))
    }

    /// Makes `text` arrive. It is read when the feed next wants records, together with all else that has arrived.
    func put(_ text: String, at time: Time = .zero) {
        scheduler.at(time) { [unowned self] in
            guard feed.isOpen, !isInputClosed else { return }
            unread += feed.number(parcels(text), arrivedAt: scheduler.now)
            serveFeed()
        }
    }

    /// Appends to an input that has been closed and rests.
    func append(_ text: String) { unread += feed.number(parcels(text), arrivedAt: scheduler.now) }

    func close(at time: Time = .zero) {
        scheduler.at(time) { [unowned self] in
            isInputClosed = true
            serveFeed()
        }
    }

    private func serveFeed() {
        if !unread.isEmpty, feed.wanted != nil || !feed.isOpen { feed.publish(exchange(&unread, with: [])) }
        guard unread.isEmpty, isInputClosed else { return }
        if !mayGrow || feed.wanted != nil && !feed.rest() { feed.finish(.finished) }
    }

    /// Runs the whole of `text` through, from one read at the start.
    @discardableResult
    func play(_ text: String) -> Rig {
        put(text)
        close()
        scheduler.run()
        return self
    }

    var releases: [(time: Time, text: String)] {
        output.writes.flatMap { write in write.text.split(separator: "\n").map { (write.time, String($0)) } }
    }

    var released: String { releases.map(\.text).joined(separator: " ") }
    var milliseconds: [Int] { releases.map { Int(($0.time / ms(1)).rounded()) } }
}

/// Compares two timelines with one column to the second. A letter is a record, `(ab)` is several at one moment, and
/// `|` is the end, which comes together with a letter before it.
func expect(
    _ commandLine: String, input: String, output: String, sourceLocation: SourceLocation = #_sourceLocation,
    prepare: (Rig) -> Void = { _ in }
) throws {
    let rig = try Rig("-p " + commandLine)
    for (time, symbols) in Dictionary(grouping: events(input), by: \.time).mapValues({ $0.map(\.symbol) }) {
        rig.put(symbols.filter(\.isLetter).map { "\($0)\n" }.joined(), at: s(time))
        if symbols.last == "|" { rig.close(at: s(time)) }
    }
    prepare(rig)
    rig.scheduler.run()
    let seen =
        rig.releases.map { "\($0.text)@\($0.time.seconds)" } + (rig.ending.map { ["|@\($0.time.seconds)"] } ?? [])
    #expect(seen == events(output).map { "\($0.symbol)@\(Double($0.time))" }, sourceLocation: sourceLocation)
}

private func events(_ timeline: String) -> [(time: Int, symbol: Character)] {
    var events: [(time: Int, symbol: Character)] = []
    var (column, isGrouped) = (0, false)
    for symbol in timeline {
        switch symbol {
        case "(": isGrouped = true
        case ")": (column, isGrouped) = (column + 1, false)
        case "-": column += 1
        case "|": events.append((events.last?.time == column - 1 ? column - 1 : column, symbol))
        default:
            events.append((column, symbol))
            if !isGrouped { column += 1 }
        }
    }
    return events
}
