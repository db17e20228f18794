import Foundation
import Testing
import Units

@testable import CommandLine
@testable import PaceTool
@testable import Pacing
@testable import Platform
@testable import Timing

@Suite struct RampTests {
    @Test func aCommandUnderAnAdaptiveRateMayEndAfterTheRamp() throws {
        let rig = try Rig("-p 1s --ramp 3s=off --adapt -x 2").play(lines(1...9))
        #expect(rig.released == "1 2" && rig.reason == .stopped)
    }

    /// The area under 10/s rising to 100/s over a minute, staying for a minute, and falling to nothing in 30 s.
    func area(at time: Double) -> Double {
        let fall = max(time - 120, 0)
        return time < 60 ? 10 * time + 0.75 * time * time : 3300 + 100 * (time - 60) - fall * fall * 5 / 3
    }

    @Test(arguments: [0, 2000]) func releasesFollowTheAreaAndOffEndsTheRun(lateness: Int) throws {
        let rig = try Rig("-p 10/s --ramp 1m=100/s --ramp 1m=100/s --ramp 30s=off --tick")
        var random = SeededGenerator(seed: 1)
        rig.scheduler.lateness = { .microseconds(Int.random(in: 0...lateness, using: &random)) }
        rig.scheduler.run()
        let times = rig.releases.map(\.time.seconds)
        #expect(
            times.indices.allSatisfy {
                abs(area(at: times[$0]) - Double($0)) < 0.3 && area(at: times[$0]) > Double($0) - 1e-6
            })
        #expect(times.count == 10800 && rig.reason == .stopped && abs(rig.ending!.time.seconds - 150) < 0.01)
    }

    @Test func aFastRampSharesItsWakeUps() throws {
        let rig = try Rig("-p 10k/s --ramp 1s=90k/s --ramp 0s=off --tick")
        rig.scheduler.run()
        #expect((49500...50001).contains(rig.ledger.counts.released) && rig.scheduler.wakeUps < 1100)
    }

    @Test func aVerySlowStartDoesNotSleepThroughItsRise() throws {
        #expect(try Rig("-p 1/d --ramp 10s=20/s").play(lines(1...3)).milliseconds == [0, 1000, 1414])
    }

    @Test func theRampBeginsAtTheFirstReleaseAndSilenceSavesUpNothing() throws {
        try expect("2s --ramp 2s=2s --ramp 0s=1s", input: "---(abc)------(def)|", output: "---a-bc---def|")
    }

    @Test func aPauseStopsTheClockOfTheRamp() throws {
        try expect("2s --ramp 4s=2s --ramp 0s=1s", input: "(abcde)|", output: "a-----b-cde|") { rig in
            rig.scheduler.at(s(1)) { rig.steer(.pause) }
            rig.scheduler.at(s(5)) { rig.steer(.resume) }
        }
    }

    @Test func aBurstAndALimitStillApplyAndSetReplacesTheRamp() throws {
        try expect("1s --ramp 0s=1s --burst 2 --limit 3/5s", input: "(abcd)|", output: "(ab)c---d|")
        try expect("1s --ramp 3s=off", input: "(abc)|", output: "a---b---c|") { rig in
            rig.scheduler.at(s(1)) { rig.steer(.set(.interval(s(4)))) }
        }
    }

    @Test(arguments: [
        ("0 --ramp 1s=1s", "off"), ("1s --ramp 1s=0", "off"), ("1s --ramp 1s=off --ramp 1s=1s", "last stage"),
        ("1s --ramp 1s=5B/s", "counts bytes"), ("1s --ramp 1m=100", "100/s"),
        ("--limit 1/s --ramp 1s=1s", "start from"),
        ("--at 08:00=1s", "two entries"), ("--at 8:00=1s --at 24:00=off", "HH:MM"),
        ("--at 8:00=off --at 9:00=off", "all day"),
        ("1s --at 8:00=1s --at 9:00=off", "leave out '1s'"), ("-L 1M --at 8:00=1/s --at 9:00=off", "100kB/s"),
        ("--at 8:00=pause --at 9:00=1s", "18:00=off"), ("1s --ramp 100/s=1m", "1m=100/s"),
        ("1s --jitter random", "poisson"),
        ("0 --jitter poisson", "other than 0"), ("1s --jitter poisson --share x", "--share"),
    ])
    func mistakesSayWhatToType(line: String, advice: String) {
        ArgumentTests().mistakesSayWhatToType(line: line, advice: advice)
    }
}

/// The clock of the rig starts at 11:18:50.123 local time.
@Suite struct TimetableTests {
    @Test func aChangeAppliesToTheWaitUnderWayAndOffReleasesNothing() throws {
        let rig = try Rig("-p --at 08:00=1h --at 11:19=2s --at 11:19:03=off --at 11:20=1s").play(lines(1...5))
        #expect(rig.milliseconds == [0, 9877, 11877, 69877, 70877])
        #expect(rig.messages.text.matches(of: /nothing is released until/).count == 1)
    }

    @Test func theLastEntryHoldsAroundMidnightAndSetReplacesTheTimetable() throws {
        let rig = try Rig("-pq --at 12:00=1s --at 22:00=off --at 12:30=1h")
        rig.scheduler.at(s(5)) { rig.steer(.set(.interval(s(3000)))) }
        #expect(rig.play(lines(1...3)).milliseconds == [5000, 3_005_000, 6_005_000])
    }

    @Test func theSavedNextTurnFollowsATimetableThatIsOffAndAPaceThatReplacesIt() throws {
        let rig = try Rig("-pq --at 08:00=1h --at 11:19=off --at 18:00=1s")
        rig.subscriber.resume(from: SavedRules())
        var nextTurns: [Int?] = []
        for time in [5, 20, 25, 35] {
            rig.scheduler.at(s(time)) {
                nextTurns.append(rig.subscriber.takeSavedRules(isWhole: false).nextTurn.map { Int($0.seconds) })
            }
        }
        rig.scheduler.at(s(30)) { rig.steer(.set(.interval(s(100)))) }
        rig.play(lines(1...2))
        #expect(nextTurns == [3600, 6 * 3600 + 41 * 60 + 9, nil, 100])
    }

    @Test func theSizeOfACopyIsACapOverAllEntries() throws {
        var table = try #require(try settings("-L 10M --at 08:00=100kB/s --at 18:00=0 --at 20:00=1GB/s").plan.timetable)
        table.zone = .utc
        let paces = [9, 19, 21].map { table.period(at: (48 + $0) * 3600).pace?.quota.count }
        #expect(paces == [100_000, 10 << 20, 10 << 20])
    }

    /// The clocks change at 01:00 UTC on the tenth day: forward from 02:00 to 03:00, or back from 03:00 to 02:00.
    @Test(arguments: [("AAA-1BBB,10/2,200/3", 3600), ("AAA-1BBB,2/2,10/3", 1800)])
    func anEntryInTheChangingHourAppliesOnce(zone: String, start: Int) throws {
        let midnight = 10 * 86400
        var table = try #require(try settings("--at 02:30=1s --at 02:15=off --at 12:00=off").plan.timetable)
        table.zone = try #require(Zone(rule: zone))
        let open = stride(from: 0, to: 4 * 3600, by: 60).filter {
            table.period(at: midnight + $0).pace != nil
        }
        #expect(open == Array(stride(from: start, to: 4 * 3600, by: 60)))
    }

    @Test func aWallClockThatIsSetIsNoticedWithinAMinute() throws {
        let rig = try Rig("-pq --at 08:00=off --at 18:00=1s")
        rig.scheduler.at(s(100)) { rig.calendar.shift = s(7 * 3600) }
        #expect((100_000...160_000).contains(rig.play("a\n").milliseconds[0]))
    }
}

@Suite struct PoissonTests {
    @Test(arguments: ["100ms", "10/s", "10/s --ramp 1s=10/s"]) func gapsAreExponentialAroundThePace(pace: String) throws
    {
        let rig = try Rig("-p \(pace) --jitter poisson --tick -n 30000")
        rig.scheduler.lateness = { .microseconds(200) }
        rig.scheduler.run()
        let times = rig.output.writes.map(\.time.seconds)
        let gaps = zip(times.dropFirst(), times).map(-)
        #expect(abs(times.last! / 3000 - 1) < 0.02)
        #expect(abs(Double(gaps.count { $0 > 0.1 }) / 30000 - exp(-1)) < 0.01)
        #expect(abs(Double(gaps.count { $0 > 0.3 }) / 30000 - exp(-3)) < 0.005)
    }

    @Test func aLimitStillBinds() throws {
        let times = try Rig("-p 10/s --jitter poisson --limit 12/s").play(lines(1...2000)).releases.map(\.time)
        #expect(times.count == 2000 && zip(times, times.dropFirst(12)).allSatisfy { $1 - $0 >= s(1) })
    }

    @Test(arguments: ["", "-n 1"]) func noRetryGoesAfterARampHasEnded(count: String) throws {
        let rig = try Rig("-p 2/s --ramp 1s=off \(count) --retry 5 --retry-delay 1ms -x 0 a").play("a\n")
        #expect(rig.milliseconds.allSatisfy { $0 <= 1000 } && rig.ending?.time == s(1))
        #expect(rig.reason == .stopped && rig.ledger.counts.unsent == 1)
    }

    @Test func lingeringDoesNotOutlastARamp() throws {
        #expect(try Rig("-p 1/s --ramp 1s=off --limit 5/m --linger").play("a\n").ending?.time == s(1))
    }
}
