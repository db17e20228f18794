import Testing
import Units

@testable import Pacing
@testable import Timing

/// --wait-at-most ends a run at once when the rules keep all records back for too long.
@Suite struct PatienceTests {
    func cause(of rig: Rig) -> String {
        guard case .postponed(let time, let cause) = rig.reason else { return "\(rig.reason ?? .halted)" }
        return "\("\(cause)".prefix { $0 != "(" }) \(Int(time.seconds.rounded()))"
    }

    @Test(arguments: [
        ("1m", "a", "pace 60"), ("--limit 2/m", "a b", "limit 60"), ("--limit 2/h@UTC", "a b", "limit 2470"),
        ("10s", "a b c", "finished"), ("--limit 3/h", "a b c", "finished"), ("1h -n 1", "a", "countReached"),
        ("--at 00:00=off --at 12:00=1s", "", "timetable 2470"),
        ("--at 00:00=off --at 12:00=1s -b 0", "", "timetable 2470"),
        ("--at 00:00=1h --at 11:19=1s", "a b c", "finished"), ("--at 00:00=1h --at 11:20=1s", "a", "pace 70"),
        ("1h --drop", "a", "finished"), ("0 --batch 9 --batch-wait 1h", "a b c", "finished"),
        ("1/m --ramp 20s=off", "a", "stopped"), ("0 --retry 1 --retry-delay 1h -x 0 b", "a b b c", "finished"),
        ("0 -x 500", "a b c", "finished"),
    ])
    func onlyTheRulesEndARun(options: String, released: String, ending: String) throws {
        let rig = try Rig("-p --wait-at-most 10s " + options).play("a\nb\nc\n")
        #expect((rig.released, cause(of: rig)) == (released, ending))
        if ending.contains(" ") { #expect(rig.ending?.time == .zero && rig.ledger.counts.unsent > 0) }
    }

    @Test func liveInputDoesNotKeepItWaiting() throws {
        let rig = try Rig("-p 1m --wait-at-most 10s")
        rig.put("a\n")
        rig.put("b\n", at: s(20))
        rig.scheduler.run()
        #expect(cause(of: rig) == "pace 60" && rig.ending?.time == s(20))
    }

    @Test(arguments: ["--debounce 1m", "--replay"]) func waitingForInputIsNotCovered(option: String) throws {
        let rig = try Rig("-p \(option) --wait-at-most 1s")
        rig.put("10:00:00 a\n10:01:00 b\n")
        rig.close(at: s(100))
        rig.scheduler.run()
        #expect(rig.reason == .finished && rig.milliseconds.last == 60000)
    }

    @Test func aPauseIsNotCovered() throws {
        let rig = try Rig("-p 5s --wait-at-most 10s")
        rig.scheduler.at(s(1)) { rig.steer(.pause) }
        rig.scheduler.at(s(100)) { rig.steer(.resume) }
        #expect(rig.play("a\nb\n").milliseconds == [0, 100_000])
    }

    @Test func theRunGoesOnWhileAnyKeyCanGo() throws {
        let rig = try Rig("-p 5s --key . --key-limit 2/h --wait-at-most 10s")
        rig.put("a\na\na\n")
        rig.put("b\nb\n", at: ms(5400))
        rig.scheduler.run()
        #expect((rig.released, cause(of: rig), rig.ending?.time) == ("a a b b", "limit 3605", ms(10900)))
    }

    @Test(arguments: [("1m", 100, "hold 100"), ("3h", 9000, "finished")])
    func itTakesThePlaceOfTheRuleForHolds(longest: String, hold: Int, ending: String) throws {
        let rig = try Rig("-p 0 --backoff --wait-at-most \(longest) -x 0")
        rig.launcher.respond = { $1 == 1 ? "HTTP/1.1 429 No\r\nRetry-After: \(hold)" : "" }
        #expect(cause(of: rig.play("a\n")) == ending && rig.ledger.counts.failed == 0)
    }

    @Test(arguments: ["", "--key ."]) func sharedTurnsAreCovered(options: String) throws {
        let scheduler = VirtualScheduler()
        let store = MemoryStore(on: scheduler)
        let rigs = try (0..<2).map { _ in
            try Rig("-p 1h \(options) --share x --store s --wait-at-most 1m", on: scheduler, store: store).play("a\n")
        }
        #expect(rigs.map(cause) == ["finished", "store 3600"])
    }

    @Test(arguments: [(10, "finished"), (60, "limit 3600")], ["", "--share x --store s"])
    func aRunningCommandMayStillGiveUnitsBack(outcome: (cost: Int, ending: String), options: String) throws {
        let rig = try Rig("-p --limit 100units/h --cost 60 --backoff -j 2 --wait-at-most 1s \(options) -x 30")
        rig.launcher.respond = { _, _ in "Pace-Cost: \(outcome.cost)" }
        #expect(cause(of: rig.play("a\nb\n")) == outcome.ending && rig.ending?.time ?? .zero >= s(30))
    }
}
