import Testing
import Units

@testable import Pacing

@Suite struct EndlessRetryTests {
    /// A relay whose server gives `response` for the first hour.
    func relay(answering response: String, _ options: String = "") throws -> Rig {
        let rig = try Rig("-p 0 --retry forever --backoff \(options) -x 0")
        rig.launcher.respond = { [unowned rig] _, _ in rig.scheduler.now < s(3600) ? response : "HTTP/2 200" }
        return rig
    }

    @Test(arguments: ["HTTP/2 500", "HTTP/2 429", "HTTP/2 503\nRetry-After: 20"], ["", "-j 2", "--workers 1"])
    func noRecordFailsInAnOutage(response: String, options: String) throws {
        let rig = try relay(answering: response, options).play("a\nb\nc\n")
        #expect((rig.reason, rig.ledger.counts.released) == (.finished, 3))
        #expect((s(3600)...s(3900)).contains(rig.ending!.time))
    }

    @Test func aNoticeNamesTheRecordEveryFiveMinutes() throws {
        let rig = try relay(answering: "HTTP/2 500").play("a\nb\n")
        #expect(rig.messages.writes.map(\.time) == (1...12).map { s(300 * $0) })
        #expect(rig.messages.writes[0].text.hasPrefix("pace: record 1 is still failing after 9 attempts in 5m"))
        #expect(rig.milliseconds.prefix(4) == [0, 1000, 3000, 7000])
    }

    @Test func aFailureThatIsNeverRetriedStillFails() throws {
        let rig = try relay(answering: "HTTP/2 404").play("a\nb\n")
        #expect((rig.released, rig.ledger.counts.failed) == ("a b", 2))
    }

    @Test func aSignalLeavesTheRecordUnsent() throws {
        let rig = try relay(answering: "HTTP/2 500")
        rig.scheduler.at(s(100), rig.interrupt)
        #expect((rig.play("a\n").ledger.counts.unsent, rig.ledger.counts.failed) == (1, 0))
    }
}
