import Foundation
import Testing
import Units

@testable import PaceTool
@testable import Pacing
@testable import Reports
@testable import Sharing

/// The rig's clock starts 9.877 s before a full minute.
@Suite final class CalendarTests {
    let state = NSTemporaryDirectory() + "/pace-" + UUID().uuidString
    deinit { try? FileManager.default.removeItem(atPath: state) }

    @Test(arguments: [
        "--limit 2/m@UTC", "--limit 4B/m@UTC", "--limit 7units/m@UTC --cost 3", "--key ^ --key-limit 2/m@UTC",
        "--key . --limit 2/m@UTC", "--limit 2/m@Asia/Kathmandu --limit 9/s", "--limit 2/m@UTC --share x --store s",
        "--key ^ --key-limit 2/m@UTC --share x --store s", "--limit 2/m@UTC -x 0",
    ])
    func theCountBeginsAnewAtEachBoundary(options: String) throws {
        #expect(try Rig("-p " + options).play(lines(1...5)).milliseconds == [0, 0, 9877, 9877, 69877])
    }

    @Test func ticksKeepToTheClockThoughTimersAreLate() throws {
        let rig = try Rig("-p --tick --limit 1/m@UTC -n 4 -x 0")
        rig.scheduler.lateness = { ms(3) }
        rig.scheduler.run()
        #expect(rig.milliseconds == [0, 9880, 69880, 129_880])
    }

    @Test(arguments: [(-30, 9877 + 30000), (-3600, 9877), (4, 5877)])
    func aClockThatIsSetDuringTheWaitMovesTheBoundary(shift: Int, release: Int) throws {
        let rig = try Rig("-p --limit 1/m@UTC")
        rig.scheduler.at(s(1)) { rig.calendar.shift = s(shift) }
        // Any event lets pace see the clock. Without one it looks when the wait is over.
        if shift != -30 { rig.put("", at: s(2)) }
        if shift != -30 { rig.scheduler.at(s(2)) { rig.subscriber.step() } }
        #expect(rig.play("a\nb\n").milliseconds == [0, release])
    }

    @Test func afterASleepItCatchesUpWithinAMinute() throws {
        let rig = try Rig("-p --limit 1/d@UTC")
        rig.scheduler.at(s(100)) { rig.calendar.shift = s(86400) }
        #expect(rig.play("a\nb\n").milliseconds == [0, 110_000])
    }

    @Test func anIdleRunSetsNoTimer() throws {
        let rig = try Rig("-p --limit 1/d@UTC")
        rig.put("a\n")
        rig.scheduler.run()
        #expect(rig.released == "a" && rig.scheduler.wakeUps == 0)
    }

    /// The second run's clock is set by `shift` seconds, and its limit ends this many seconds after its start.
    @Test(arguments: [(0, 2470), (-1800, 4270), (-86400 * 900, 2470), (3600, 0)], ["--limit", "--key ^ --key-limit"])
    func aStateRemembersThePeriod(clock: (shift: Int, wait: Int), option: String) throws {
        let options = "-p \(option) 2/h@UTC --state \(state)"
        try Rig(options).play("a\nb\n")
        let rig = try Rig(options, clockShift: s(clock.shift)).play("a\nb\nc\n")
        #expect(rig.releases.map { Int($0.time.seconds.rounded()) } == [clock.wait])
    }

    @Test(arguments: [("2/h", "2/h@UTC", 2470), ("2/h@UTC", "2/h", 3600), ("2/h@UTC", "2/d@UTC", 49270)])
    func anotherLimitCountsWhatTheEarlierOneRemembers(first: String, second: String, wait: Int) throws {
        try Rig("-p --limit \(first) --state \(state)").play("a\nb\n")
        let rig = try Rig("-p --limit \(second) --state \(state)").play("a\nb\nc\n")
        #expect(abs(rig.milliseconds[0] / 1000 - wait) < 300)
    }

    @Test func aSharedCalendarBindsEveryUserByTheClockOfTheStore() throws {
        let scheduler = VirtualScheduler()
        let store = MemoryStore(on: scheduler)
        store.wallAtStart += s(5)
        let rigs = try ["--limit 2/m@UTC", "0"].map {
            try Rig("-p \($0) --share x --store s", on: scheduler, store: store)
        }
        rigs[0].put("a\nb\nc\n")
        rigs[1].put("d\ne\nf\n", at: s(6))
        scheduler.run()
        #expect(rigs.map(\.milliseconds) == [[0, 0, 4877], [6000, 64877, 64877]])
        #expect(rigs[1].messages.text.contains("also subject to --limit 2/m@UTC"))
    }

    @Test func theStatusAndTheHintTellOfTheReset() throws {
        let rig = try Rig("-p --limit 1/h@UTC", isWatched: true)
        rig.put("a\nb\n")
        rig.scheduler.run(until: s(1))
        #expect(rig.messages.text.contains("--limit 1/h@UTC is used up; it is reset in 41m"))
        #expect(rig.pipeline.statistics.summary.contains("--limit 1/h@UTC: 1 used, reset in 41m"))
    }
}
