import Foundation
import Testing
import Units

@testable import PaceTool
@testable import Pacing
@testable import Reports

@Suite struct CommandReportTests {
    func report(of rig: Rig) throws -> [String: Any] {
        try #require(JSONSerialization.jsonObject(with: Data(rig.pipeline.statistics.json)) as? [String: Any])
    }

    func number(_ name: String, in rig: Rig) throws -> Double { try #require(report(of: rig)[name] as? Double) }

    func lines(_ count: Int) -> String { (1...count).map { "k\($0 % 2) \($0)\n" }.joined() }

    @Test func aLoadThatWasNeverSentShows() throws {
        let rig = try Rig("-p 40/s --ramp 4s=40/s --ramp 0s=off -j 5 --tick -x 0")
        rig.launcher.duration = { _ in ms(500) }
        rig.scheduler.run()
        let (attempts, missed) = (try number("attempts", in: rig), try number("missed", in: rig))
        #expect(attempts == 40 && (158...160).contains(attempts + missed))
        #expect(try abs(number("duration_median", in: rig) - 0.5) < 0.01 && number("duration_max", in: rig) == 0.5)
        #expect(
            rig.pipeline.statistics.summary.contains(
                "because every slot was busy; to keep to the pace, raise -j above 5"))
        #expect(rig.pipeline.statistics.summary.contains("pace: wait in the buffer median"))
    }

    @Test(arguments: [
        ("1s -x 3", 6), ("1s -j 3 -x 3", 0), ("0 -x 3", 0), ("--limit 9/s -x 3", 0), ("1s --limit 1/5s -x 3", 0),
        ("2s --burst 20 -x 1", 0), ("10units/s --cost 10 -x 3", 6), ("1s --key-field 1 -x 3", 4),
        ("1s --retry 1 --retry-delay 4s -x 0 k", 9),
        ("1s --key-field 1 -j 3 --jobs-per-key 1 -x 3", 0),
    ])
    func turnsAreMissedOnlyForWantOfASlot(options: String, missed: Int) throws {
        #expect(try number("missed", in: Rig("-p " + options).play(lines(4))) == Double(missed))
    }

    @Test func turnsAreMissedWhileTheSlotIsStillBusyButNotWithoutARecord() throws {
        let rig = try Rig("-p 1s -x 100")
        rig.put("a\n")
        rig.put("b\n", at: s(20))
        rig.scheduler.run(until: s(19))
        #expect(try number("missed", in: rig) == 0)
        rig.put("c\n", at: s(50))
        rig.scheduler.run(until: s(50))
        #expect(try number("missed", in: rig) == 30)
    }

    @Test func theRateCountsEveryAttemptAndTheFailuresAreRanked() throws {
        let rig = try Rig("-pq 20/s -j 9 --retry 1 --retry-delay 1ms -x 0")
        rig.launcher.fails = { text, _ in text.hasPrefix("k1") }
        _ = rig.play(lines(20))
        #expect(try number("attempts", in: rig) == 30 && abs(number("rate", in: rig) - 20) < 0.01)
        let failures = try #require(report(of: rig)["failures"] as? [[String: Any]])
        #expect(failures.map { "\($0["reason"] ?? "") \($0["count"] ?? "")" } == ["exit 1 10"])
        #expect(try number("wait_max", in: Rig("-pq 1s -x 0 k").play(lines(4))) == 3)
    }

    @Test func aRunWithoutCommandsHasNoneOfThis() throws {
        #expect(try report(of: Rig("-p 1s").play("a\n"))["attempts"] == nil)
    }
}
