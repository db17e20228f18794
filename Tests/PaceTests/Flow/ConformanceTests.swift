import Flow
import Records
import Testing

@testable import PaceTool

/// The rules of `Publisher`, held against every stage.
@Suite struct ConformanceTests {
    final class Probe: Subscriber {
        var subscription: (any Subscription)?
        var answers: [Answer] = []
        var endings: [Completion] = []

        func begin(_ subscription: any Subscription) { self.subscription = subscription }
        func receive(_ answer: Answer) { answers.append(answer) }
        func end(_ completion: Completion) { endings.append(completion) }

        var text: String {
            answers.map { if case .records(let runs) = $0 { runs.map(\.string).joined() } else { "" } }.joined()
        }
        var offer: Offer? { if case .offer(let offer) = answers.last { offer } else { nil } }
    }

    /// A stage with a probe after it, and a feed before it unless it is a source.
    struct Bench {
        let scheduler = VirtualScheduler()
        let probe = Probe()
        let ledger: Ledger
        let feed: Feed

        init(_ stage: String) throws {
            let sink = TestSink(on: scheduler)
            let console = Console(isQuiet: true, sink: sink)
            ledger = Ledger(on: scheduler, console: console)
            feed = Feed(ledger: ledger)
            if stage == "feed" {
                feed.subscribe(probe)
            } else if stage == "ticks" {
                Ticks(syntax: .lines, on: scheduler, ledger: ledger).subscribe(probe)
            } else {
                let buffer = WaitingRoom(try settings("0 " + stage), on: scheduler, console: console, lose: ledger.lose)
                    .buffer
                buffer.subscribe(probe)
                feed.subscribe(buffer)
            }
        }

        func put(_ text: String = "1\n2\n3\n") { feed.put(runs(text), arrivedAt: scheduler.now) }
        func request(_ demand: Demand) { probe.subscription?.request(demand) }
    }

    static let fed = [
        "feed", "-b 0", "-b 2", "-b 9", "-o drop-oldest", "-o drop-newest", "-o fail", "--max-age 1h", "-x echo {}",
        "--unique", "--key .", "--key x --batch 2", "--replay --time-field 1",
    ]
    static let all = fed + ["ticks"]

    @Test(arguments: all) func askedFirst(stage: String) throws {
        let bench = try Bench(stage)
        bench.put()
        #expect(bench.probe.answers.isEmpty)
        bench.request(.one)
        bench.put("4\n")
        #expect(bench.probe.answers.count == 1)
        #expect(bench.probe.text == "1\n")
    }

    @Test(arguments: all) func withinDemand(stage: String) throws {
        for demand in [Demand(records: 2), Demand(bytes: 5), Demand(bytes: 3)] {
            let bench = try Bench(stage)
            bench.put()
            bench.request(demand)
            #expect(bench.probe.text.hasPrefix("1\n"))
            #expect(bench.probe.text.count <= min(demand.bytes, 4))
        }
    }

    @Test(arguments: all, [Demand.offer, Demand(bytes: 1)])
    func whatDoesNotFitIsOffered(stage: String, demand: Demand) throws {
        let bench = try Bench(stage)
        bench.put()
        bench.request(demand)
        #expect(bench.probe.offer == Offer(position: 1, size: 2, since: .zero))
    }

    @Test(arguments: fed) func demandDoesNotAge(stage: String) throws {
        let bench = try Bench(stage)
        bench.request(.unlimited)
        bench.put()
        #expect(bench.probe.answers.count == 1)
        #expect(bench.probe.offer?.position == 1)
    }

    @Test(arguments: fed, [Completion.finished, .failed(Failure("broken"))])
    func theEndComesLast(stage: String, completion: Completion) throws {
        let bench = try Bench(stage)
        bench.put("1\n")
        bench.feed.finish(completion)
        #expect(bench.probe.endings.isEmpty)
        bench.request(.one)
        #expect(bench.probe.endings.map { "\($0)" } == ["\(completion)"])
        bench.request(.one)
        #expect(bench.probe.endings.count == 1)
        #expect(bench.probe.text == "1\n")
    }

    @Test(arguments: all) func cancelIsFinal(stage: String) throws {
        let bench = try Bench(stage)
        bench.put()
        bench.probe.subscription?.cancel()
        bench.request(.unlimited)
        bench.feed.finish(.finished)
        bench.scheduler.run()
        #expect(bench.probe.answers.isEmpty && bench.probe.endings.isEmpty)
        #expect(bench.ledger.counts.waiting == 0)
    }

    @Test func aBlockingBufferAsksOnlyForItsRoom() throws {
        let bench = try Bench("-b 2")
        bench.put(lines(1...5))
        #expect(bench.feed.size == 6)
    }
}
