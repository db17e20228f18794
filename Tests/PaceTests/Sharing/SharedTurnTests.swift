import Foundation
import Testing
import Units

@testable import Messages
@testable import Platform
@testable import Reports
@testable import Sharing
@testable import Timing

@Suite struct SharedTurnTests {
    let scheduler = VirtualScheduler()
    let store: MemoryStore

    init() { store = MemoryStore(on: scheduler) }

    func join(_ options: String, records: Int = 0, at time: Time = .zero) throws -> Rig {
        let rig = try Rig("-p --share x --store s " + options, on: scheduler, store: store)
        if records > 0 { rig.put(lines(1...records), at: time) }
        return rig
    }

    @Test(arguments: [("1ms", 1), ("20ms", 20), ("1s", 1000), ("30/m", 2000)]) func eightKeepThePaceAndEachGetsItsShare(
        pace: String, gap: Int
    ) throws {
        let rigs = try (0..<8).map { _ in try join(pace, records: 10) }
        scheduler.run()
        #expect(rigs.flatMap(\.milliseconds).sorted() == (0..<80).map { $0 * gap })
        #expect(rigs.allSatisfy { $0.milliseconds[9] >= 65 * gap })
    }

    @Test func burstsAndLimitsAreShared() throws {
        let rigs = try (0..<2).map { _ in try join("1s --burst 3 --limit 4/10s", records: 3) }
        scheduler.run()
        #expect(rigs.flatMap(\.milliseconds).sorted() == [0, 0, 0, 1000, 10000, 10000])
    }

    @Test func anothersRuleHoldsUntilItHasGoneUnusedAndIsMentionedOnce() throws {
        let rigs = [try join("6/m", records: 1), try join("1s", records: 8, at: s(1))]
        scheduler.run()
        #expect(rigs[1].milliseconds == [10, 20, 30, 40, 50, 60, 61, 62].map { $0 * 1000 })
        #expect(
            rigs.map(\.messages.text) == [
                "", "pace: 'x' is also subject to 6/m, which another process uses with this name\n",
            ])
    }

    @Test(arguments: ["--max-age 2s", "-b 0 -o drop-newest"]) func oneWithNothingToReleaseTakesNoTurn(options: String)
        throws
    {
        let rigs = [try join("10s " + options, records: 3), try join("10s")]
        scheduler.run()
        #expect((rigs[0].released, store.grants) == ("1", 1))
    }

    @Test func aLimitRemembersOthersTurnsWhileSomebodyWaitsUnderIt() throws {
        let rigs = [
            try join("--limit 2/60s", records: 1), try join("0", records: 1, at: s(50)),
            try join("--limit 2/60s", records: 2, at: s(55)),
        ]
        scheduler.run()
        #expect(rigs[2].milliseconds == [60000, 110_000])
    }

    @Test func aRefusedTryKeepsItsRuleAlive() throws {
        let limit = try #require(SharedRule.all(in: Rules(limits: [Quota(2, per: s(60))])))
        var states = [SharedState()]
        let tries = [(100, limit), (150, []), (155, limit), (161, limit), (162, limit)].map { second, rules in
            states.decide(TurnRequest(caller: 1, rules: rules), on: [StoreTime(second * 1_000_000)]).isGranted
        }
        #expect(tries == [true, true, false, true, false])
    }

    @Test func aWaiterThatIsKilledCostsNothing() throws {
        let rigs = [
            try join("1h", records: 1), try join("1h", records: 1, at: s(1)), try join("1h", records: 1, at: s(2)),
        ]
        scheduler.at(s(3)) { rigs[1].interrupt() }
        scheduler.run()
        #expect(rigs[2].milliseconds == [3_600_000])
    }

    @Test(arguments: [(1050, 0), (1051, 1)]) func aTurnNotUsedWithin50msIsHandedBack(thaw: Int, extra: Int)
        throws
    {
        let rig = try join("1s", records: 2)
        scheduler.at(ms(950)) { scheduler.freeze(until: ms(thaw)) }
        scheduler.run()
        #expect((rig.milliseconds, store.grants) == ([0, thaw], 2 + extra))
    }

    @Test func aTurnThatARecordDoesNotLiveToUseIsHandedBack() throws {
        let rigs = [
            try join("1h", records: 1), try join("1h --max-age 30ms", records: 1, at: ms(3_599_950)),
            try join("1h", records: 1, at: s(3601)),
        ]
        scheduler.run()
        #expect(rigs.map(\.milliseconds) == [[0], [], [3_601_000]])
    }

    @Test func aWaiterSleepsAccordingToItsPlace() throws {
        let rigs = try (0..<50).map { _ in try join("100ms", records: 4) }
        scheduler.run()
        #expect(rigs.flatMap(\.milliseconds).sorted() == (0..<200).map { $0 * 100 })
        #expect(scheduler.wakeUps < 200 * 12)
    }

    @Test func aTryKeepsItsTurnHoweverLateItHearsOfIt() throws {
        let console = Console(isQuiet: true, sink: TestSink(on: scheduler))
        let share = try ShareSettings(name: "x", store: "s", rules: Rules(pace: .interval(s(3600))))
        let turns = SharedTurns(share, store: store, patience: .zero, on: scheduler, console: console)
        var status: SingleTurn.Result?
        let attempt = SingleTurn(turns, units: 0, timeout: .zero, on: scheduler) {
            status = $0
        }
        attempt.start()
        scheduler.freeze(until: s(1))
        withExtendedLifetime(attempt) { scheduler.run() }
        #expect(status == .granted)
    }

    @Test(arguments: [10, 40]) func anOutageHoldsTheRecordsForThirtySeconds(length: Int) throws {
        store.outage = ms(500)..<s(length)
        let rig = try join("1s", records: 2)
        rig.close()
        scheduler.run()
        #expect(rig.messages.text.hasPrefix("pace: down; nothing is released"))
        #expect(rig.milliseconds == (length == 10 ? [0, 10150] : [0]))
        #expect(rig.ending?.failure == (length == 10 ? nil : Failure("down; giving up")))
        #expect(rig.ending?.time == ms(length == 10 ? 10150 : 30900))
    }

    @Test func theStateOfALargeLimitStaysSmall() throws {
        var states = [SharedState()]
        let request = TurnRequest(
            caller: 1, rules: SharedRule.all(in: Rules(limits: [Quota(9999, per: s(1000))]))!, lead: .zero,
            joinsQueue: false)
        for step in 0..<300 { _ = states.decide(request, on: [StoreTime(step * 100_000)]) }
        #expect(states[0].entries[0].marks.count == 30)
    }
}

@Suite final class DirectoryClockTests {
    let path = NSTemporaryDirectory() + "/pace-" + UUID().uuidString
    deinit { try? FileManager.default.removeItem(atPath: path) }

    /// Tries for a turn of `1h`, and returns the seconds until the next if there is none.
    func wait(boot: String, uptime: Int, wall: Int) throws -> Int {
        let clocks = MachineClocks(boot: boot, uptime: s(uptime), wall: s(1_800_000_000 + wall))
        let store = DirectoryStore(path: path, name: [0x61], on: VirtualScheduler()) { clocks }
        let rules = try #require(SharedRule.all(in: Rules(pace: .interval(s(3600)))))
        var answer: Result<TurnReply, StoreError>?
        store.ask(TurnRequest(caller: 1, rules: rules, lead: .zero, joinsQueue: false)) { answer = $0 }
        return Int(try #require(answer).get().wait.seconds)
    }

    @Test func settingTheClockWithinABootChangesNothing() throws {
        #expect(
            try [(0, 0), (600, 90000), (700, -90000), (3600, 0)].map { try wait(boot: "a", uptime: $0, wall: $1) } == [
                0, 3000, 2900, 0,
            ])
    }

    @Test func aRebootGoesByTheWallClock() throws {
        #expect(try [wait(boot: "a", uptime: 5000, wall: 0), wait(boot: "b", uptime: 10, wall: 600)] == [0, 3000])
    }

    @Test func aTimeInTheFutureCostsOnePeriod() throws {
        #expect(try wait(boot: "a", uptime: 0, wall: 9_000_000) == 0)
        #expect(try [0, 3599, 3600].map { try wait(boot: "b", uptime: $0, wall: $0) } == [3600, 1, 0])
    }

    @Test func aSwapFailsIfTheFileHasChanged() throws {
        let file = SwappableFile(in: path, folder: path, name: "state")
        #expect(
            try [file.swap(nil, for: [1]), file.swap(nil, for: [2]), file.swap([1], for: [3])] == [true, false, true])
        #expect(try file.read() == [3] && FileManager.default.contentsOfDirectory(atPath: path) == ["state"])
    }

    @Test func theSampleOpensWhole() throws {
        let bytes = Array(try Data(contentsOf: URL(filePath: projectRoot + "/Tests/Samples/directory-state-1")))
        #expect(
            try AccountText(parsing: bytes, hasClock: true).bytes == Array("pace-turns 2".utf8) + bytes.dropFirst(12))
        #expect(
            (0..<bytes.count - 1).allSatisfy {
                (try? AccountText(parsing: Array(bytes[..<$0]), hasClock: true)) == nil
            })
    }

    @Test func namesBecomeTheSameFilesInEveryRelease() {
        let names = ["../A b", String(repeating: "é", count: 40)].map { Array($0.utf8).storedName }
        #expect(names == ["%2e%2e%2f%41%20b", String(repeating: "%c3%a9", count: 30) + "+b455665747c74705"])
    }
}
