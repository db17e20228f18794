import Messages
import Testing

@testable import PaceTool
@testable import Pacing

/// How the pacer treats an output that has to start a worker first, or whose worker ends.
@Suite struct AvailabilityTests {
    /// A rig whose worker takes `seconds` to start, and exits after each request.
    func rig(_ options: String, startingFor seconds: Int, log: @escaping (Int) -> Void = { _ in }) throws -> Rig {
        let rig = try Rig(options + " -x 0")
        let (launcher, scheduler) = (rig.launcher, rig.scheduler)
        launcher.availability = .onRequest
        launcher.onPrepare = {
            log(scheduler.now.wholeSeconds)
            launcher.availability = .later
            scheduler.at(scheduler.now + s(seconds)) { launcher.availability = .now }
            return nil
        }
        launcher.answer = { text, _ in
            launcher.availability = .onRequest
            return text
        }
        return rig
    }

    @Test(arguments: ["10s", "6/m", "0 --limit 1/10s", "10s --share x --store s"])
    func aWorkerIsAskedForOnlyWhenARecordIsDue(pace: String) throws {
        var asked: [Int] = []
        let rig = try rig(pace, startingFor: 2) { asked.append($0) }.play("a\nb\n")
        #expect(asked == [0, 12] && rig.milliseconds == [2000, 14_000])
    }

    @Test func aSlowStartEarnsNoCredit() throws {
        let rig = try Rig("1/s -j 3 -x 0")
        rig.launcher.availability = .later
        rig.scheduler.at(s(5)) { rig.launcher.availability = .now }
        #expect(rig.play("a\nb\nc\n").milliseconds == [5000, 6000, 7000])
    }

    @Test func anUnreadRequestUsesUpNeitherARetryNorUnits() throws {
        let rig = try rig("0 --limit 10units/h --cost 10", startingFor: 1)
        var times = 0
        rig.launcher.isUnread = { _, attempt in
            times += attempt
            return times < 3
        }
        #expect(rig.play("a\n").milliseconds == [1000, 2000, 3000] && rig.pipeline.ledger.counts.released == 1)
    }

    @Test func whenNoWorkerCanBeStartedTheRecordsStayUnsent() throws {
        let rig = try Rig("0 -x 0")
        rig.launcher.isUnread = { _, _ in
            rig.launcher.availability = .onRequest
            return true
        }
        rig.launcher.onPrepare = { Failure("no worker") }
        let counts = rig.play("a\nb\n").pipeline.ledger.counts
        #expect(rig.reason == .failed(Failure("no worker")) && counts.unsent == 2 && counts.failed == 0)
    }
}
