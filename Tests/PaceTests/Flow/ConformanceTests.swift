import Flow
import Messages
import Testing

@testable import Input
@testable import PaceTool
@testable import Pacing
@testable import Records
@testable import Reports
@testable import Writing

/// The rules of `Publisher`, held against a feed and against ticks.
@Suite struct ConformanceTests {
    final class Probe: Subscriber {
        var subscription: (any Subscription)?
        var answers: [String] = []
        var endings: [Completion] = []

        func begin(_ subscription: any Subscription) { self.subscription = subscription }
        func receive(_ parcels: [Parcel]) { answers.append(parcels.map(\.string).joined()) }
        func noteFile(at position: Int) {}
        func noteFiniteInput() {}
        func noteRest() { answers.append("rest") }
        func end(_ completion: Completion) { endings.append(completion) }
    }

    let scheduler = VirtualScheduler()
    let probe = Probe()
    let ledger: Ledger
    let feed: Feed

    init() {
        ledger = Ledger(on: scheduler, console: Console(isQuiet: true, sink: ReadySink { _ in }))
        feed = Feed(ledger: ledger)
        feed.subscribe(probe)
    }

    @Test func askedFirst() {
        _ = Ticks(into: feed, syntax: .lines, on: scheduler)
        #expect(probe.answers == [] && feed.wanted == nil)
        probe.subscription?.request(.turn(records: 1, bytes: .max))
        #expect(probe.answers == ["1\n"] && feed.wanted == nil)
    }

    @Test func aReadUsesUpTheDemandUnlessItBringsNoRecord() {
        probe.subscription?.request(.more)
        feed.put([], arrivedAt: .zero)
        #expect(probe.answers == [] && feed.wanted == .more)
        feed.put(parcels("1\n2\n"), arrivedAt: .zero)
        #expect(probe.answers == ["1\n2\n"] && feed.wanted == nil)
    }

    @Test(arguments: [(2, 99, "1\n2\n"), (9, 5, "1\n2\n"), (9, 3, "1\n"), (9, 1, "1\n")])
    func withinDemand(records: Int, bytes: Int, answer: String) {
        _ = Ticks(into: feed, syntax: .lines, on: scheduler)
        probe.subscription?.request(.turn(records: records, bytes: bytes))
        #expect(probe.answers == [answer])
    }

    @Test(arguments: [Completion.finished, .failed(Failure("broken"))]) func theEndComesLast(completion: Completion) {
        feed.finish(completion)
        feed.finish(.finished)
        feed.put(parcels("1\n"), arrivedAt: .zero)
        #expect(probe.answers == [] && probe.endings == [completion] && ledger.counts.unsent == 1)
    }

    @Test func cancelIsFinal() {
        probe.subscription?.request(.more)
        probe.subscription?.cancel()
        #expect(feed.wanted == nil)
        feed.put(parcels("1\n"), arrivedAt: .zero)
        feed.finish(.finished)
        #expect(probe.answers == [] && probe.endings == [] && ledger.counts.waiting == 0)
    }

    @Test func aPromiseKeptTwiceCountsOnce() {
        var values: [Int] = []
        let promise = Promise<Int>()
        promise.whenKept { values.append($0) }
        promise.keep(1)
        promise.keep(2)
        #expect(values == [1])
    }

    @Test func aFullBufferAsksForNothing() throws {
        let rig = try Rig("1h -b 2")
        rig.put(lines(1...5))
        rig.scheduler.run(until: s(1))
        #expect(rig.feed.wanted == nil && rig.subscriber.pacer.status.peak == 2)
    }

    @Test func stepsThatEndAtOnceNeedNoStack() throws {
        let scheduler = VirtualScheduler()
        var depths = Set<Int>()
        let sink = ReadySink { _ in
            withUnsafeTemporaryAllocation(byteCount: 1, alignment: 1) {
                _ = depths.insert(Int(bitPattern: $0.baseAddress))
            }
        }
        let writer = Writer(format: PlainFormat(), to: sink, on: scheduler)
        let pipeline = Pipeline(
            try settings("0 --batch 1").plan, to: writer, calendar: FixedTimeOfDay(), on: scheduler,
            console: ledger.console
        ) {
            _ in
        }
        pipeline.start()
        pipeline.feed.put(parcels(lines(1...9999)), arrivedAt: .zero)
        #expect(pipeline.ledger.counts.released == 9999 && depths.count == 1)
    }
}
