import Foundation
import Testing

@testable import PaceTool
@testable import Pacing
@testable import Platform
@testable import Records
@testable import Reports
@testable import Resuming
@testable import Timing

/// A server with a limit that it does not publish.
final class HiddenLimit {
    enum Kind: CaseIterable {
        case fixedWindow, slidingWindow, bucketOfOne, bucketOfFive
    }

    let kind: Kind
    let limit: (Double) -> Double
    var ban = 0.0
    var namesWait = false
    var shareRefusedAnyway = 0.0
    var random: SeededGenerator
    private(set) var accepted: [Double] = []
    private(set) var refused = 0
    private let phase: Double
    private var bucket = (tokens: 5.0, time: 0.0)
    private var bannedUntil = 0.0

    init(_ kind: Kind, seed: Int, limit: @escaping (Double) -> Double) {
        self.kind = kind
        self.limit = limit
        random = SeededGenerator(seed: UInt64(seed))
        phase = .random(in: 0..<1, using: &random)
    }

    var shareRefused: Double { Double(refused) / Double(refused + accepted.count) }

    func answer(at now: Double) -> String {
        let isUnlucky = Double.random(in: 0..<1, using: &random) < shareRefusedAnyway
        if now >= bannedUntil, !isUnlucky, hasRoom(at: now) {
            accepted.append(now)
            return "HTTP/1.1 200 OK"
        }
        refused += 1
        if now >= bannedUntil { bannedUntil = now + ban }
        return "HTTP/1.1 429 No" + (namesWait ? "\nRetry-After: \(max(Int((bannedUntil - now).rounded(.up)), 1))" : "")
    }

    private func hasRoom(at now: Double) -> Bool {
        let count = Int(limit(now))
        guard kind == .bucketOfOne || kind == .bucketOfFive else {
            let start = kind == .slidingWindow ? now - 1 : (now + phase).rounded(.down) - phase
            return accepted.count < count || accepted[accepted.count - count] < start
        }
        bucket = (min(bucket.tokens + (now - bucket.time) * limit(now), kind == .bucketOfOne ? 1 : 5), now)
        guard bucket.tokens >= 1 else { return false }
        bucket.tokens -= 1
        return true
    }
}

@Suite struct AdaptiveTests {
    static let seeds = 1...8

    /// Connects a client whose answers take from `answerTime` to twice that.
    func client(
        of server: HiddenLimit, _ options: String = "40/s --tick", answerTime: Double = 0.01,
        on scheduler: VirtualScheduler = VirtualScheduler()
    ) throws -> Rig {
        let rig = try Rig("-pq \(options) --adapt -j 8 -x 0", on: scheduler)
        rig.launcher.respond = { _, _ in server.answer(at: scheduler.now.seconds) }
        rig.launcher.duration = { _ in .seconds(answerTime * Double.random(in: 1...2, using: &server.random)) }
        return rig
    }

    func mean(_ values: [Double]) -> Double { values.reduce(0, +) / Double(values.count) }

    @Test(arguments: [HiddenLimit.Kind.fixedWindow, .bucketOfFive]) func itFollowsALimitThatMoves(
        kind: HiddenLimit.Kind
    ) throws {
        let servers = try Self.seeds.map { seed in
            let server = HiddenLimit(kind, seed: seed) { [20, 8, 30][min(Int($0 / 10), 2)] }
            let rig = try client(of: server)
            rig.scheduler.run(until: s(30))
            #expect(rig.ledger.counts.failed == 0)
            return server
        }
        #expect(mean(servers.map { Double($0.accepted.count) / 580 }) >= 0.85)
        #expect(mean(servers.map(\.shareRefused)) <= 0.05)
    }

    @Test(arguments: [HiddenLimit.Kind.fixedWindow, .slidingWindow], [false, true])
    func aBanIsSeldomProvoked(kind: HiddenLimit.Kind, namesWait: Bool) throws {
        let times = try Self.seeds.map { seed in
            let server = HiddenLimit(kind, seed: seed) { _ in 10 }
            server.ban = 3
            server.namesWait = namesWait
            let rig = try client(of: server, "40/s").play(lines(1...300))
            #expect(rig.ledger.counts.released == 300)
            return rig.ending!.time.seconds
        }
        #expect(mean(times) <= 1.3 * 30)
    }

    @Test func refusalsThatHaveNothingToDoWithTheRateCostLittle() throws {
        let shares = try Self.seeds.map { seed in
            let server = HiddenLimit(.fixedWindow, seed: seed) { _ in 1000 }
            server.shareRefusedAnyway = 0.01
            let rig = try client(of: server)
            rig.scheduler.run(until: s(30))
            let starts = rig.output.writes.map(\.time)
            #expect(zip(starts, starts.dropFirst(40)).allSatisfy { $1 - $0 >= s(1) })
            return Double(server.accepted.count) / 1200
        }
        #expect(mean(shares) >= 0.9)
    }

    @Test(arguments: HiddenLimit.Kind.allCases, [(1, false), (1, true), (30, false), (30, true), (1000, false)])
    func mostOfAnyLimitIsUsed(kind: HiddenLimit.Kind, setting: (limit: Int, namesWait: Bool)) throws {
        let server = HiddenLimit(kind, seed: 1) { _ in Double(setting.limit) }
        server.namesWait = setting.namesWait
        let seconds = [1: 600, 30: 60, 1000: 15][setting.limit]!
        let rig = try client(of: server, "\(setting.limit * 3)/s --tick", answerTime: 0.001)
        rig.scheduler.run(until: s(seconds))
        let used = Double(server.accepted.count) / Double(setting.limit * seconds)
        // Each named wait costs a whole second, and at 1000 a second a small bucket forgives almost no unevenness.
        let isHard = setting.limit == 30 && setting.namesWait || setting.limit == 1000 && "\(kind)".hasPrefix("bucket")
        #expect(used >= (isHard ? 0.3 : 0.65))
        #expect(server.shareRefused <= 0.2)
        #expect(rig.ledger.counts.failed == 0)
    }

    @Test func slowAnswersAndASecondClientDoNotUpsetIt() throws {
        let server = HiddenLimit(.bucketOfFive, seed: 1) { _ in 10 }
        let scheduler = VirtualScheduler()
        let rigs = try [0.5, 0.01].map { try client(of: server, answerTime: $0, on: scheduler) }
        scheduler.run(until: s(120))
        #expect(server.accepted.count >= 900 && server.shareRefused <= 0.2)
        for rig in rigs {
            #expect(rig.ledger.counts.released >= 60)
            #expect(rig.ledger.counts.failed == 0)
        }
    }

    @Test func eachKeyFindsItsOwnRate() throws {
        let servers = [5.0, 25].map { limit in HiddenLimit(.bucketOfFive, seed: 1) { _ in limit } }
        let rig = try client(of: servers[0], "40/s --key-field 1")
        rig.launcher.respond = { [unowned rig] text, _ in servers[Int(text)!].answer(at: rig.scheduler.now.seconds) }
        rig.put(String(repeating: "0\n1\n", count: 900))
        rig.scheduler.run(until: s(30))
        #expect(servers[0].accepted.count >= 125 && servers[1].accepted.count >= 625)
    }

    @Test func aNamedWaitIsObeyedAndRefusalsThatGoOnLeadToHolds() throws {
        let rig = try Rig("-p 10/s --adapt -x 0")
        rig.launcher.respond = { _, attempt in "HTTP/1.1 429 No" + (attempt == 1 ? "\nRetry-After: 7" : "") }
        rig.play("a\n")
        #expect(rig.milliseconds[1] == 7000 && rig.milliseconds[2] < 7500)
        #expect(rig.milliseconds.count == 20 && rig.milliseconds[19] > 300_000 && rig.ledger.counts.failed == 1)
    }

    @Test func theRateIsReportedAndCarriedToTheNextRun() throws {
        let server = HiddenLimit(.slidingWindow, seed: 1) { _ in 5 }
        let rig = try client(of: server)
        rig.subscriber.resume(from: SavedRules())
        rig.scheduler.run(until: s(3))
        #expect(rig.pipeline.statistics.summary.contains(/present pace [45]\.\d\/s/))
        let clocks = MachineClocks(boot: "b", uptime: s(9), wall: s(9))
        let block = StateText.block(.ticks, [], rig.subscriber.takeSavedRules(isWhole: true), at: s(3), present: clocks)
        var text = try StateText(parsing: StateText.versionLine + block)
        let next = try client(of: HiddenLimit(.slidingWindow, seed: 1) { _ in 99 })
        next.subscriber.resume(from: text.takeSavedRules(at: .zero, present: clocks))
        next.scheduler.run(until: s(1))
        #expect((4...6).contains(next.releases.count))
    }

    @Test(arguments: [("--backoff", 100...128), ("--adapt", 50...64)])
    func theRateOfAKeyCountsTowardTheBuffer(option: String, keysThatFit: ClosedRange<Int>) throws {
        let rig = try Rig("-p 1h \(option) --key-field 1 --buffer-bytes 64K -x 0").play(lines(1...200))
        #expect(keysThatFit.contains(rig.milliseconds.count { $0 == 0 }))
    }
}
