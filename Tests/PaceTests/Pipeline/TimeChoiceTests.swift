import Testing
import Units

@testable import PaceTool

/// A replay finds the record's own time, or says that it cannot. In each log a bar between spaces stands for a line end.
@Suite struct TimeChoiceTests {
    func records(_ log: String) -> [String] { log.split(separator: " | ").map { $0 + "\n" } }

    static let logs: [(String, [Int])] = [
        // A word of the message is no AM or PM.
        ("Dec 25 10:18:50 web1 a | Dec 25 10:18:51 pm-db b", [0, 1000]),
        ("Dec 25 12:18:50 web1 a | Dec 25 12:18:51 am01 b", [0, 1000]),
        ("10:18:50 PM: suspend | 10:18:51 usb 1-1 | 10:18:52 PM resume", [0, 1000, 2000]),
        ("11:59:59 AM a | 12:00:01 PM b", [0, 2000]),
        // A time that is only mentioned.
        (
            #"{"ts":1798193930.1,"build":"2026-01-01T00:00:00Z"} | {"ts":1798193931.1,"build":"2026-01-01T00:00:00Z"}"#,
            [0, 1000]
        ),
        (#"{"took":"00:00:05","ts":1798193930.1} | {"took":"00:00:09","ts":1798193931.1}"#, [0, 1000]),
        (
            #"{"start_time":"2026-01-01T00:00:00Z","time":1798193930} | {"start_time":"2026-01-01T00:10:00Z","time":1798193931}"#,
            [0, 1000]
        ),
        ("10:00:00 renew by 2026-05-01T00:00:00Z | 10:00:01 renew by 2026-06-01T00:00:00Z", [0, 1000]),
        ("2026-01-01T10:00:00.000Z 2020-01-01T00:00:00Z | 2026-01-01T10:00:00.000Z 2020-01-01T00:00:09Z", [0, 0]),
        ("1700000001,2026-01-01 10:00:00,a | 1700000002,2026-01-01 10:00:05,b", [0, 5000]),
        (
            "api.log.2026-03-01_13:00:00 2026-03-01 00:00:00.000 a | db.log.2026-03-01_14:00:00 2026-03-01 00:00:01.000 b",
            [0, 1000]
        ),
        ("250301 100000 got blk_1700000000000000000 | 250301 100001 got blk_1900000000000000000", [0, 1000]),
        // The order of the date.
        ("25/03/09 23:59:59 a | 25/03/10 00:00:00 b", [0, 1000]),
        ("25/03/09 23:59:59 a | 26/03/09 00:00:00 b", [0, 1000]),
        ("25-03-09 23:59:59 a | 25-03-10 00:00:00 b", [0, 1000]),
        // A date beside its time.
        ("I0301 10:00:00.000000 1 a.go:1] a | E0302 10:00:01.000000 1 a.go:1] b", [0, 86_401_000]),
        (#"2025-03-01,"10:00:00,000",a | 2025-03-02,"10:00:01,000",b"#, [0, 86_401_000]),
        ("[GIN] 2025/03/01 - 10:00:00 a | [GIN] 2025/03/02 - 10:00:01 b", [0, 86_401_000]),
        ("date=2025-03-01 time=10:00:00 a | date=2025-03-02 time=10:00:01 b", [0, 86_401_000]),
        ("[2025-03-01][10:00:00] a | [2025-03-02][10:00:01] b", [0, 86_401_000]),
        ("01.03.2025;10:00:00;a | 02.03.2025;10:00:01;b", [0, 86_401_000]),
        // Seconds in brackets.
        ("<6>[ 9998.500000] a | <6>[ 9999.500000] b | <6>[10000.500000] c", [0, 1000, 2000]),
        ("kern  :info  : [ 9999.500000] a | kern  :warn  : [10000.500000] b", [0, 1000]),
        ("[    1.000000 <    0.000000>] a | [    2.000000 <    1.000000>] b", [0, 1000]),
        ("[    12.345] (II) a | [    13.345] (WW) b", [0, 1000]),
        ("(12.000000) can0 123#00 | (13.000000) can0 123#00", [0, 1000]),
        (" (1700000012.000000)  can0 |  (1700000013.000000)  can0", [0, 1000]),
        // Rare or constant, and still the record's own.
        ("ERROR 2026-01-01 10:00:00 no | java.io.Error | \tat a | \tat b | Caused by: c | \tat d", [0, 0, 0, 0, 0, 0]),
        (
            "# Time: 2026-01-01T10:00:00Z | use a; | SET b; | c; | # Time: 2026-01-01T10:00:02Z | d;",
            [0, 0, 0, 0, 2000, 2000]
        ),
        ("::1 - - [10/Oct/2026:13:55:36 -0700] a | ::1 - - [10/Oct/2026:13:55:36 -0700] b", [0, 0]),
        ("#1700000000 | ls | #1700000002 | cd", [0, 0, 2000, 2000]),
        (#"{"start":1700000000} | {"start":1700000001}"#, [0, 1000]),
        ("type=A msg=audit(1700000000.100:7): a | type=BB msg=audit(1700000001.100:8): b", [0, 1000]),
    ]

    @Test(arguments: logs) func theTimeIsChosenOnEvidence(log: String, expected: [Int]) throws {
        let rig = try Rig("-p --replay").play(records(log).joined())
        #expect(
            rig.milliseconds == expected && rig.messages.text == "",
            "\(rig.pipeline.statistics.summary) \(rig.ending?.failure?.message ?? "")")
    }

    @Test(arguments: logs.indices) func aLiveInputComesToTheSameWaitsWithoutItsFirstRecordWaiting(index: Int) throws {
        let (rig, (log, expected)) = (try Rig("-p --replay"), Self.logs[index])
        for (number, record) in records(log).enumerated() { rig.put(record, at: .microseconds(number)) }
        rig.scheduler.run()
        #expect(rig.milliseconds == expected)
    }

    @Test(arguments: [
        (
            #"{"version":2,"timestamp":1700000000} | [0.1,"o","a"] | [0.6,"o","b"] | [1.1,"o","c"]"#,
            #"'[0.6,"o","b"]'"#, [0, 0, 500, 1000]
        ),
        ("x got blk_1700000000000000000 | y got blk_1700000001000000000", "part of a longer word", [0, 1000]),
        ("a order=1700000001 | b order=1700000002", "has a name that does not suggest a time", [0, 1000]),
        (
            "# made 2026-01-01 10:00:00 | n;t | a;0.5 | b;2.5 | c;3", "is only a number",
            [0, 0, 0, 2000, 2500]
        ),
    ])
    func aRefusalShowsARowAndAnOptionThatWorks(log: String, part: String, expected: [Int]) throws {
        let rig = try Rig("-p --replay").play(records(log).joined())
        let message = try #require(rig.ending?.failure?.message)
        #expect(rig.released == "" && message.contains(part), "\(message)")
        let options = try #require(message.matches(of: /to use it: (.*?')\)/).last).1.replacing("'", with: "")
        #expect(try Rig("-p --replay " + options).play(records(log).joined()).milliseconds == expected, "\(message)")
    }

    @Test(arguments: [
        #"{"build":"2026-01-01T00:00:00Z","n":"a"} | {"build":"2026-01-01T00:00:00Z","n":"b"}"#,
        "a 1700000000 | b 1900000000",
    ])
    func whatIsNoTimeIsRefused(log: String) throws {
        #expect(try Rig("-p --replay").play(records(log).joined()).ending?.failure?.status == .failure)
    }

    @Test func millisecondsWithoutPadding() throws {
        #expect(
            try Rig("-p --replay --time-format %H:%M:%S:%L").play("10:00:00:5 a\n10:00:00:40 b\n").milliseconds == [
                0, 35,
            ])
    }

    @Test func aTimeThatStopsAppearingIsNoticed() throws {
        let messages = try [999, 2500].map {
            try Rig("-p --replay").play("10:00:00 a\n" + String(repeating: "x\n", count: $0)).messages.text
        }
        #expect(
            messages == [
                "",
                "pace: the 1000 records up to 1001 have no time (time of day at the start), so they go without waiting; the last is 'x'\n",
            ])
    }

    @Test func stepsBackAreToldAsDropsAre() throws {
        let log = (0..<7).map { "1\(9 - $0):00:00\n1\(9 - $0):00:04\n" }.joined()
        let told = try Rig("-p --replay").play(log)
        told.ledger.noticeTotals()
        #expect(
            told.messages.text.split(separator: "\n").map { $0.split(separator: "; ").last! } == [
                "the replay goes on from this record's time", "this has happened 4 times so far",
                "pace: the time stepped back 6 times in all",
            ])
    }

    @Test func aLongWaitIsExplainedAtATerminal() throws {
        let rig = try Rig("-p --replay", isWatched: true).play("10:00:00 a\n10:00:50 b\n12:00:50 c\n")
        #expect(
            rig.messages.text
                == "pace: waiting 2h00m for record 3, from '10:00:50' to '12:00:50'; use --max-gap to shorten such waits\n"
        )
    }

    @Test func aLaterFileThatStepsBackIsToBeMerged() async throws {
        let run = try await sh(
            "printf '10:00:00 a\\n10:00:09 c\\n' > one; echo '10:00:05 b' > two; pace -p --replay --speed 1000 one two")
        #expect(
            run.err.hasPrefix("pace: record 3: the time steps back by 4.0s in a later file")
                && run.err.contains("sort -m"))
    }

    @Test(arguments: [
        "2020-11-30 | 2020-12-02", "11/30/2020 | 12/02/2020", "30/11/2020 | 02/12/2020", "30.11.2020 | 02.12.2020",
        "20201130 | 20201202", "30-Nov-2020 | 02-Dec-2020", "2020/11/30 | 2020/12/02", "11/30/20 | 12/02/20",
    ])
    func aDateAloneIsMidnight(dates: String) throws {
        let rig = try Rig("-p --replay --time-field 2 --field-separator ,")
        #expect(rig.play(records(dates).map { "a," + $0 }.joined()).milliseconds == [0, 172_800_000])
    }

    @Test(arguments: [
        ("01/02/2020 | 01/03/2020", "two ways"), ("2020-11 | 2020-12", "found no time"),
        ("10:30 | 10:45", "found no time"),
    ])
    func whatIsNeitherAClearDateNorANumberIsRefused(dates: String, part: String) throws {
        let rig = try Rig("-p --replay --time-field 1").play(records(dates).joined())
        #expect(rig.ending?.failure?.message.contains(part) == true)
    }

    @Test func eightDigitsThatAreNotAllDatesAreSeconds() throws {
        #expect(try Rig("-p --replay --time-field 1").play("20201130\n20201132\n").milliseconds == [0, 2000])
    }

    @Test(arguments: [
        (" (000.000000)  can0  1 |  (000.200000)  can0  2 |  (000.100000)  can0  3", [[0, 200, 300]]),
        ("(000.000000) a | (000.200000) b | (000.100000) c", [[0, 200, 300]]),
        (#"{"timestamp":0} | {"timestamp":3052}"#, [[0, 3_052_000], [0, 3052]]),
        ("a f.2026-01-01T10:00:00+01:00 | b f.2026-01-01T11:00:01+02:00", [[0, 1000]]),
        ("a f.01/02/2026_10:00:00 | b f.01/03/2026_10:00:00", [[0, 2_419_200_000], [0, 86_400_000]]),
    ])
    func everySuggestionGivesTheTimingOfOneReading(log: String, expected: [[Int]]) throws {
        let message = try #require(try Rig("-p --replay").play(records(log).joined()).ending?.failure?.message)
        let timings = try message.matches(of: /to use it: (.*?)\)(?:;| or|$)/).map {
            try Rig("-p --replay " + $0.1.replacing("'", with: "")).play(records(log).joined()).milliseconds
        }
        #expect(Array(timings.prefix(expected.count)) == expected, "\(message)")
    }

    @Test func aFileThatBeginsBeforeTheLastEndedKeepsItsOwnGaps() throws {
        let rig = try Rig("-p --replay")
        rig.scheduler.at(.zero) { for position in [3, 5] { rig.subscriber.noteFile(at: position) } }
        rig.play(String(repeating: "10:00:00 a\n10:00:02 b\n", count: 3))
        #expect(rig.milliseconds == [0, 2000, 2000, 4000, 4000, 6000])
    }
}
