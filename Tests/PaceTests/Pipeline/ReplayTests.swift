import Testing
import Units

@testable import PaceTool
@testable import Pacing
@testable import Reports

@Suite struct ReplayTests {
    func replay(_ options: String = "", _ records: [String]) throws -> Rig {
        try Rig("-p --replay " + options).play(records.map { $0 + "\n" }.joined())
    }

    func times(_ rig: Rig) -> [Int] {
        rig.output.writes.flatMap { write in
            write.text.utf8.filter { $0 == 10 }.map { _ in Int((write.time / ms(1)).rounded()) }
        }
    }

    /// In each pair the second record is two seconds, or two and a half, after the first.
    @Test(arguments: [
        ("2026-12-31T23:59:59Z a", "2027-01-01T01:00:01.5+01:00 b", 2500),
        ("2026-01-01 10:00:00,000 a", "2026-01-01 10:00:02,500 b", 2500),
        ("2026/02/28 23:59:59 [error] 1#1", "2026/03/01 00:00:01 [error]", 2000),
        ("Dec 31 23:59:59 h a", "Jan  1 00:00:01 h b", 2000),
        ("Feb 28 23:59:59 h", "Mar  1 00:00:01 h", 2000), ("Feb 29 23:59:59 h", "Mar  1 00:00:01 h", 2000),
        (
            #"::1 - - [10/Oct/2026:13:55:36 -0700] "GET /""#, #"10.0.0.10 - a b [10/Oct/2026:20:55:38 +0000] "GET /""#,
            2000
        ),
        ("[Wed Oct 11 14:32:52.000000 2026] [core:error]", "[Wed Oct 11 14:32:54.500000 2026] x", 2500),
        ("03-17 23:59:59.000  1702  2395 D a", "03-18 00:00:01.500  1702 D b", 2500),
        ("[    9.000000] a", "[   11.500000] b", 2500),
        ("<6>[ 9.000000] a", "<4>[11.500000] b", 2500), ("1798193930 a", "1798193932 b", 2000),
        ("a 1798193930000", "bb 1798193932500", 2500),
        ("1798193930000000 a", "1798193932500000 b", 2500), ("1798193930000000000", "1798193932500000000", 2500),
        ("23:59:59 a", "00:00:01.5 b", 2500), ("12:59:59 PM a", "1:00:01 PM b", 2000),
        ("0.500000 Jan  1 00:00:00 inner", "3.000000 Jan  1 00:09:00 inner", 2500),
        (
            #"{"id":1798193930,"born":"1990-01-01T00:00:00Z","at":"2026-01-01T00:00:00Z"}"#,
            #"{"at": "2026-01-01T00:00:02Z","id":1798199999,"born":"1990-01-01T00:00:00Z"}"#, 2000
        ),
        (#"{"n":1,"ts":1798193930.0}"#, #"{"ts":1798193932.5,"n":2}"#, 2500),
        ("7,a b,2026-01-01 00:00:00,900", #"8,"c,d",2026-01-01 00:00:02,1"#, 2000),
        ("2020-05-05 x 10:00:00", "2021-05-05 x 10:00:02", 2000),
        ("Jan  1 10:00:00 due 2026-01-01T00:00:00", "Jan  1 10:00:02 due 2027-01-01T00:00:00", 2000),
        (#"{"user":1234567890,"time":1700000000}"#, #"{"user":1534567890,"time":1700000002}"#, 2000),
        ("01/02/2026 10:00:00", "01/02/2026 10:00:02", 2000), ("12/01/2026 23:59:59", "13/01/2026 00:00:01", 2000),
        ("level=info ts=2026-01-01T00:00:00Z", "ts=2026-01-01T00:00:02Z level=warn", 2000),
    ])
    func findsTheTime(first: String, second: String, gap: Int) throws {
        let rig = try replay("", [first, second])
        #expect(times(rig) == [0, gap] && rig.messages.text == "", "\(rig.pipeline.statistics.timeFormat ?? "none")")
    }

    @Test(arguments: [
        ("--time-format delta", "9.000000 a", "2.500000 b"), ("--time-field 2", "10:00:00 1", "11:00:00 3.5"),
        ("--time-format %d/%m/%Y_%H%M%S:%3N", "x 01/02/2026_235959:000", "xx 02/02/2026_000001:500"),
        ("--time-format %I.%M.%.S%p", "11.59.59am", "12.00.01.5PM"),
        ("--time-field 2 --field-separator ; --time-format %s", "1;7", "2;9.5"),
    ])
    func isToldTheTime(options: String, first: String, second: String) throws {
        #expect(times(try replay(options, [first, second])) == [0, 2500])
    }

    @Test(arguments: [
        ("--speed 10", [0, 0, 1000, 1100]), ("--speed 2 --max-gap 2s", [0, 0, 2000, 2500]),
        ("3s", [0, 3000, 10000, 13000]),
    ])
    func scalesCapsAndPaces(options: String, expected: [Int]) throws {
        #expect(times(try replay(options, ["10:00:00", "10:00:00", "10:00:10", "10:00:11"])) == expected)
    }

    @Test func aRecordWithoutATimeGoesWithTheOneBefore() throws {
        #expect(
            times(try replay("", ["header", "10:00:00 a", "10:00:02 b", "  at 10:30:00", "10:00:03 c"])) == [
                0, 0, 2000, 2000, 3000,
            ])
    }

    @Test func stepsBack() throws {
        let rig = try replay("", ["10:01:00", "10:00:00", "10:01:01", "09:00:00", "09:00:02"])
        #expect(times(rig) == [0, 0, 1000, 1000, 3000])
        #expect(
            rig.messages.text
                == "pace: record 4: the time steps back by 1h01m; the replay goes on from this record's time\n")
        #expect(times(try replay("", ["00:00:01", "23:59:59", "00:00:02"])) == [0, 0, 1000])
    }

    @Test func latenessDoesNotAddUpButAStallShiftsTheSchedule() throws {
        let rig = try Rig("-p --replay")
        rig.scheduler.lateness = { ms(5) }
        rig.output.room = 18
        rig.scheduler.at(s(9)) { rig.output.room = .max }
        #expect(rig.play((0...4).map { "10:00:0\($0)\n" }.joined()).milliseconds == [0, 1005, 9000, 10005, 11005])
    }

    @Test func afterAStepTheScheduleCountsFromIt() throws {
        let rig = try Rig("-p --replay")
        rig.say([1: "pause", 2: "step", 3: "resume"])
        #expect(rig.play("10:00:00\n11:00:00\n11:00:05\n").milliseconds == [0, 2000, 7000])
    }

    @Test func aLiveStreamIsNotWaitedFor() throws {
        let rig = try Rig("-p --replay")
        rig.put("header\n")
        rig.put("10:00:00\n", at: s(1))
        rig.put("10:00:03\n", at: s(2))
        rig.scheduler.run()
        #expect(rig.milliseconds == [100, 1000, 4000])
    }

    @Test(arguments: [
        ["no time 12345"], Array(repeating: "x", count: 100) + ["10:00:00"],
        ["0.500000 a", "0.100000 b", "0.300000 c"],
    ])
    func neverQuietlyAtFullSpeed(records: [String]) throws {
        let rig = try replay("", records)
        #expect(rig.output.text == "" && rig.ledger.counts.unsent == records.count)
        #expect(
            rig.ending?.failure?.message.contains(
                "'\(records[records.count / 2])'; give its place with --time-field") == true)
    }

    @Test func anAmbiguousDateIsRefusedWhereItChangesAWait() throws {
        let rig = try replay("", ["01/02/2026 23:59:59", "02/02/2026 00:00:01 b"])
        #expect(times(rig) == [0])
        #expect(
            rig.ending?.failure?.message.contains("'02/02/2026 00:00:01 b'; use --time-format '%d/%m/%Y %T' or") == true
        )
    }

    @Test(arguments: ["iso", "utc", "epoch", "elapsed"]) func aTakePlaysBackAsItWas(stamp: String) throws {
        let take = try Rig("0 -t \(stamp)")
        for (time, text) in [(0, " a\r\n"), (1500, "\n"), (4000, "2020-01-01T00:00:00Z end")] {
            take.put(text, at: ms(time))
        }
        take.scheduler.run()
        let writes = try Rig("-p --replay --cut-time").play(take.output.text).output.writes
        #expect(
            writes.map(\.text) == [" a\r\n", "\n", "2020-01-01T00:00:00Z end"]
                && writes.map(\.time) == [0, 1500, 4000].map(ms))
    }

    @Test func theSummarySaysWhatItChose() throws {
        #expect(
            try replay("", ["h [10/Oct/2026:13:55:36 -0700]"]).pipeline.statistics.summary.hasSuffix(
                "times read as access log after '['\n"))
    }

    @Test(arguments: [
        (["10:05:00", "10:00:00", "10:05:01"], [0, 0, 1]),
        (["10:05:00", "03:00:00", "08:00:00", "01:00:00", "10:05:02"], [0, 0, 0, 0, 2]),
        (["15:00:00", "15:00:01", "02:00:00", "15:00:02"], [0, 1, 1, 2]),
        (["10:00:00", "10:00:01", "17:30:00", "10:00:02", "10:00:03"], [0, 1, 1, 2, 3]),
        (["10:00:00", "10:05:00", "10:00:30", "10:05:01"], [0, 300, 300, 301]),
        (["10:05:00", "10:03:00", "10:03:50", "10:04:40", "10:05:30"], [0, 0, 50, 100, 150]),
        (["10:05:00"] + (10...20).map { "09:00:\($0)" } + ["10:05:01"], [0] + Array(0...10) + [3891]),
    ])
    func aStrayTimeCountsAsNoTime(clock: [String], seconds: [Int]) throws {
        #expect(times(try replay("", clock.map { $0 + " x" })) == seconds.map { $0 * 1000 })
    }

    @Test func aReturnFromAStrayTimeIsSeenInLiveInputToo() throws {
        let rig = try Rig("-p --replay")
        for (index, time) in ["10:05:00", "10:00:00", "10:05:01"].enumerated() { rig.put(time + " x\n", at: ms(index)) }
        rig.scheduler.run()
        #expect(rig.milliseconds == [0, 1, 1000])
    }
}
