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
        func receive(_ runs: [Run]) { answers.append(runs.map(\.string).joined()) }
        func noteFile(at position: Int) {}
        func noteFiniteInput() {}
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

    func supply(_ source: String) {
        if source == "ticks" {
            _ = Ticks(into: feed, syntax: .lines, on: scheduler)
        } else {
            feed.put(runs("1\n2\n3\n"), arrivedAt: .zero)
        }
    }

    func request(records: Int = .max, bytes: Int = .max) {
        probe.subscription?.request(Demand(records: records, bytes: bytes))
    }

    @Test(arguments: ["reads", "ticks"]) func askedFirst(source: String) {
        supply(source)
        #expect(probe.answers == [])
        request(records: 1)
        supply(source)
        #expect(probe.answers == ["1\n"])
    }

    @Test(arguments: ["reads", "ticks"], [(2, 99, "1\n2\n"), (9, 5, "1\n2\n"), (9, 3, "1\n"), (9, 1, "1\n")])
    func withinDemand(source: String, demand: (records: Int, bytes: Int, answer: String)) {
        supply(source)
        request(records: demand.records, bytes: demand.bytes)
        #expect(probe.answers == [demand.answer])
    }

    @Test(arguments: [Completion.finished, .failed(Failure("broken"))]) func theEndComesLast(completion: Completion) {
        supply("reads")
        feed.finish(completion)
        #expect(probe.endings == [])
        request()
        request()
        #expect(probe.answers == ["1\n2\n3\n"] && probe.endings == [completion])
    }

    @Test(arguments: ["reads", "ticks"]) func cancelIsFinal(source: String) {
        supply(source)
        probe.subscription?.cancel()
        request()
        feed.finish(.finished)
        #expect(probe.answers == [] && probe.endings == [] && ledger.counts.waiting == 0)
    }

    @Test func aPromiseKeptTwiceCountsOnce() {
        var values: [Int] = []
        let promise = Promise { values.append($0) }
        promise.keep(1)
        promise.keep(2)
        #expect(values == [1])
    }

    @Test func aFullBufferAsksForNothing() throws {
        let rig = try Rig("1h -b 2")
        rig.put(lines(1...5))
        rig.scheduler.run(until: s(1))
        #expect(rig.feed.wanted == nil && rig.subscriber.pacer.backlog.buffer.count == 2)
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
        let pipeline = Pipeline(try settings("0 --batch 1").plan, to: writer, on: scheduler, console: ledger.console) {
            _ in
        }
        pipeline.start()
        pipeline.feed.put(runs(lines(1...9999)), arrivedAt: .zero)
        #expect(pipeline.ledger.counts.released == 9999 && depths.count == 1)
    }
}
