import Testing
import Units

@testable import PaceTool
@testable import Pacing
@testable import Reports
@testable import Timing

/// A server that takes only so many requests at once, or in each second.
final class BusyServer {
    var atOnce: (Double) -> Int = { _ in .max }
    var perSecond = Int.max
    var answerTime = 0.2...0.2
    /// What a client spends on a request before the server sees it.
    var startUp = 0.004...0.012
    var namedWait: Int?
    var isAlwaysRefused: (String) -> Bool = { _ in false }
    private(set) var refused = 0
    private var accepted: [(start: Double, end: Double)] = []
    private var random: SeededGenerator
    private var duration = 0.0

    init(seed: Int = 1, _ setUp: (BusyServer) -> Void) {
        random = SeededGenerator(seed: UInt64(seed))
        setUp(self)
    }

    func client(_ options: String, on scheduler: VirtualScheduler = VirtualScheduler(), store: MemoryStore? = nil)
        throws -> Rig
    {
        let rig = try Rig("-p \(options) -x 0", on: scheduler, store: store)
        rig.launcher.respond = { [self] text, _ in answer(text, at: scheduler.now.seconds) }
        rig.launcher.duration = { [self] _ in .seconds(duration) }
        return rig
    }

    func answer(_ text: String, at now: Double) -> String {
        duration = .random(in: startUp, using: &random)
        let start = now + duration
        let recent = accepted.suffix(200)
        guard recent.count(where: { $0.end > start }) < atOnce(start), !isAlwaysRefused(text),
            recent.count(where: { Int($0.start) == Int(start) }) < perSecond
        else {
            refused += 1
            return "HTTP/1.1 429 No" + (namedWait.map { "\nRetry-After: \($0)" } ?? "")
        }
        duration += .random(in: answerTime, using: &random)
        accepted.append((start, now + duration))
        return "HTTP/1.1 200 OK"
    }
}

@Suite struct ConcurrencyTests {
    /// The mean time of a job over several seeds. No record may fail.
    func seconds(_ options: String, records: Int = 400, clients: Int = 1, _ setUp: (BusyServer) -> Void) throws
        -> Double
    {
        try (1...5).reduce(0) { sum, seed in
            let (server, scheduler) = (BusyServer(seed: seed, setUp), VirtualScheduler())
            let store = MemoryStore(on: scheduler)
            let rigs = try (0..<clients).map { _ in try server.client(options, on: scheduler, store: store) }
            for rig in rigs {
                rig.put(lines(1...records / clients))
                rig.close()
            }
            scheduler.run()
            #expect(rigs.allSatisfy { $0.ledger.counts.released == records / clients })
            return sum + rigs.map { $0.ending!.time.seconds }.max()! / 5
        }
    }

    @Test(
        arguments: [
            "0 -j 5 --backoff", "0 -j 8 --backoff", "0 -j 32 --workers 1", "100/s -j 32 --adapt",
            "40/s -j 32 --backoff",
        ],
        [nil, 1])
    func tooHighAGuessCostsLittle(options: String, wait: Int?) throws {
        let setUp = { (server: BusyServer) in (server.atOnce, server.namedWait) = ({ _ in 4 }, wait) }
        let ratio = try seconds(options, setUp) / seconds("0 -j 4 --backoff", setUp)
        // --adapt may answer such refusals with a lower rate instead, which costs more.
        #expect(ratio <= (options.contains("--adapt") ? 1.5 : 1.3))
    }

    @Test(arguments: [0.1...1, 20...40], [nil, 1]) func unevenAndSlowAnswersShowTheNumberToo(
        times: ClosedRange<Double>, wait: Int?
    ) throws {
        let setUp = { (server: BusyServer) in
            (server.atOnce, server.answerTime, server.namedWait) = ({ _ in 8 }, times, wait)
        }
        let ratio = try seconds("0 -j 50 --backoff", setUp) / seconds("0 -j 8 --backoff", setUp)
        #expect(ratio <= 1.3)
    }

    @Test(arguments: ["", "--share x --store s"], [nil, 1]) func twoRunsGetAlong(sharing: String, wait: Int?) throws {
        let setUp = { (server: BusyServer) in (server.atOnce, server.namedWait) = ({ _ in 4 }, wait) }
        let ratio = try seconds("0 -j 8 --backoff \(sharing)", clients: 2, setUp) / seconds("0 -j 4 --backoff", setUp)
        #expect(ratio <= 1.6)
    }

    @Test(arguments: [nil, 1]) func theNumberFollowsALimitThatMoves(wait: Int?) throws {
        let time = try seconds("0 -j 16 --backoff", records: 900) {
            ($0.atOnce, $0.namedWait) = ({ (10..<20).contains($0) ? 2 : 8 }, wait)
        }
        #expect(time <= 1.5 * 30)
    }

    @Test(arguments: [(8, 0.2, 1.3), (50, 1.5, 1.15)], [nil, 1])
    func aLimitOnTheRateDoesNotShrinkTheNumber(setting: (jobs: Int, time: Double, most: Double), wait: Int?) throws {
        let time = try seconds("0 -j \(setting.jobs) --backoff") {
            ($0.perSecond, $0.answerTime, $0.namedWait) = (20, setting.time...setting.time, wait)
        }
        #expect(time <= setting.most * (19 + setting.time))
    }

    @Test(arguments: [0.2, 30], [nil, 1]) func noHoldGrowsWhileOthersGetThrough(time: Double, wait: Int?) throws {
        let server = BusyServer { ($0.atOnce, $0.answerTime, $0.namedWait) = ({ _ in 4 }, time...time, wait) }
        let rig = try server.client("0 -j 5 --backoff").play(lines(1...100))
        #expect(Set(rig.messages.text.matches(of: /holding all commands for (.*)/).map(\.1)) == ["1.0s"])
        #expect(rig.ledger.counts.released == 100)
    }

    @Test func oneNoticeAndTheReportsTellTheNumber() throws {
        let rig = try BusyServer { $0.atOnce = { _ in 4 } }.client("1000/s -j 8 --backoff").play(lines(1...500))
        let notices = rig.messages.text.split(separator: "\n").filter { !$0.contains("holding") }
        #expect(notices.count == 1 && notices[0].hasPrefix("pace: running 4 commands at once, because the server"))
        #expect(String(decoding: rig.pipeline.statistics.json, as: UTF8.self).contains(#""jobs":4"#))
        #expect(
            rig.pipeline.statistics.summary.contains("jobs 4") && !rig.pipeline.statistics.summary.contains("raise"))
    }

    @Test(arguments: ["1", "50"], [nil, 1, 5]) func aRecordThatIsAlwaysRefusedLowersNothing(record: String, wait: Int?)
        throws
    {
        let server = BusyServer { ($0.isAlwaysRefused, $0.namedWait) = ({ $0 == record }, wait) }
        let rig = try server.client("0 -j 8 --backoff").play(lines(1...200))
        #expect((rig.ledger.counts.released, rig.ledger.counts.failed, server.refused) == (199, 1, 10))
        #expect(!rig.messages.text.contains("at once"))
        #expect(rig.releases.last { $0.text != record }!.time < s(6 + 3 * (wait ?? 1)) && rig.ending!.time > s(400))
    }

    @Test(arguments: [0.2, 5]) func anOutageLowersNothing(time: Double) throws {
        let server = BusyServer {
            ($0.atOnce, $0.answerTime) = ({ (12..<40).contains($0) ? 0 : .max }, time...2 * time)
        }
        let rig = try server.client("0 -j 8 --backoff").play(lines(1...600))
        #expect(rig.ledger.counts.released == 600 && !rig.messages.text.contains("at once"))
    }

    @Test func noRecordFailsWhileSlowAttemptsDrainToALowerLimit() throws {
        _ = try seconds("0 -j 8 --backoff", records: 100) {
            ($0.atOnce, $0.answerTime) = ({ $0 < 100 ? 8 : 2 }, 20...60)
        }
    }

    @Test func eachKeyFindsItsOwnNumber() throws {
        let servers = [2, 6].map { limit in BusyServer { ($0.atOnce, $0.startUp) = ({ _ in limit }, 0...0) } }
        let rig = try Rig("-p 0 -j 20 --backoff --key-field 1 -x 0")
        var isAccepted = false
        rig.launcher.respond = { [unowned rig] text, _ in
            let response = servers[Int(text)!].answer(text, at: rig.scheduler.now.seconds)
            isAccepted = response.contains("200")
            return response
        }
        rig.launcher.duration = { _ in isAccepted ? ms(201) : ms(1) }
        rig.put(String(repeating: "0\n1\n", count: 900))
        rig.scheduler.run(until: s(20))
        let counts = ["0", "1"].map { key in rig.releases.count { $0.text == key } - servers[Int(key)!].refused }
        #expect(counts[0] >= 160 && counts[1] >= 480)
    }
}
