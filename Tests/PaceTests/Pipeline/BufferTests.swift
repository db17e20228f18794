import Testing

@testable import Pacing

@Suite struct BufferTests {
    @Test(arguments: [
        ("-b 3 -o drop-oldest", "1 98 99 100"), ("-b 3 -o drop-newest", "1 2 3 4"), ("-b 3 -o fail", "1 2 3 4"),
        ("-b 0 -o drop-oldest", "1"), ("-b 0 -o fail", "1"),
        ("--buffer-bytes 7 -o drop-oldest", "1 99 100"), ("--buffer-bytes 6 -o drop-newest", "1 2 3 4"),
        ("--buffer-bytes 1 -o drop-oldest", "1 100"), ("--buffer-bytes 0 -o drop-newest", "1 2"),
    ])
    func policies(options: String, released: String) throws {
        #expect(try Rig("-p 50ms " + options).play(lines(1...100)).released == released)
    }

    @Test(arguments: ["-b 3", "-b 0", "--buffer-bytes 1"]) func blockLosesNothing(options: String) throws {
        let rig = try Rig("-p 50ms " + options).play(lines(1...100))
        #expect(rig.output.text == lines(1...100))
        #expect(rig.ending?.time == ms(4950))
    }

    @Test func failNamesTheRecordAfterReleasingWhatWaits() throws {
        let rig = try Rig("-p 1s -b 3 -o fail").play(lines(1...9))
        #expect(rig.ending?.time == s(3))
        #expect(rig.ending?.failure?.status == .overflow)
        #expect(rig.ending?.failure?.message.hasPrefix("record 5 did not fit") == true)
        #expect(!rig.feed.isOpen && rig.undelivered == lines(5...9))
    }

    @Test func aSmallRecordStillFitsAfterALargeOneDidNot() throws {
        #expect(try Rig("-p 1s --buffer-bytes 6 -o drop-newest").play("a\nb\nlarge\nc\n").released == "a b c")
        #expect(try Rig("-p 1s --buffer-bytes 6 -o fail").play("a\nb\nlarge\nc\n").released == "a b")
    }

    @Test func oneSlotShowsTheLatestValue() throws {
        try expect(
            "4s -b 1 -o drop-oldest",
            input: "abc--def|",
            output: "a---c---f|")
    }

    @Test func noSlotSamples() throws {
        try expect(
            "3s -b 0 -o drop-newest",
            input: "abc-de--f|",
            output: "a---d---f|")
    }

    @Test func oneLargeReadIsNoOverflow() throws {
        #expect(try Rig("-p 0 -b 1 -o drop-oldest").play(lines(1...30000)).output.text == lines(1...30000))
    }

    @Test(arguments: [(99, 0), (101, 97)]) func aReaderIsStalledAfter100ms(pause: Int, dropped: Int) throws {
        let rig = try Rig("-p 0 -b 2 -o drop-oldest")
        rig.output.room = 0
        rig.put("1\n")
        rig.put(lines(2...100), at: ms(1))
        rig.scheduler.at(ms(pause)) { rig.output.room = .max }
        rig.scheduler.run()
        #expect(rig.ledger.counts == Ledger.Counts(read: 100, released: 100 - dropped, dropped: dropped))
    }

    @Test func aReaderThatMakesProgressIsNotStalled() throws {
        let rig = try Rig("-p 0 -b 0 -o drop-oldest")
        rig.output.room = 0
        rig.put(lines(1...5))
        rig.put(lines(6...9), at: ms(1))
        for step in 1...9 { rig.scheduler.at(ms(80 * step)) { rig.output.room = 2 } }
        rig.scheduler.run()
        #expect(rig.output.text == lines(1...9))
    }

    @Test(arguments: ["drop-oldest", "fail"]) func oneWriteAfterAnotherMayWaitForTheReader(policy: String) throws {
        let rig = try Rig("-p 0 -b 1 -o \(policy)")
        rig.output.room = 0
        for step in 1...9 { rig.scheduler.at(ms(step)) { rig.output.room = 40000 } }
        #expect(rig.play(lines(1...50000)).ledger.counts == Ledger.Counts(read: 50000, released: 50000))
    }

    @Test func theInputFlowsAgainOnceAWriteIsThrough() throws {
        let rig = try Rig("-p 1s -b 1 -o drop-oldest")
        rig.output.room = 0
        rig.scheduler.at(ms(10)) { rig.output.room = .max }
        #expect(rig.play(lines(1...5)).released == "1 5")
    }

    @Test(arguments: ["--max-age 1s", "-b 1 -o drop-oldest"]) func aDroppedRecordHoldsNobodyUp(options: String) throws {
        let rig = try Rig("-p --limit 10B/9s " + options)
        rig.put("a\nbbbbbbbbb\n")
        rig.put("c\n", at: s(2))
        rig.scheduler.run()
        #expect((rig.released, rig.milliseconds) == ("a c", [0, 2000]))
    }

    @Test func dropsAreReportedAtFirstThenEveryTenSecondsThenInAll() throws {
        let rig = try Rig("-p 1h -b 0 -o drop-newest")
        for second in 0...25 { rig.put("x\n", at: s(second)) }
        rig.scheduler.run(until: s(30))
        rig.ledger.noticeTotals()
        #expect(
            rig.messages.writes.map { "\(Int($0.time.seconds)) \($0.text)" } == [
                "1 pace: dropping records because the buffer is full\n", "11 pace: dropped 11 records so far\n",
                "21 pace: dropped 21 records so far\n", "25 pace: dropped 25 records in all\n",
            ])
    }

    @Test func quietSilencesNotices() throws {
        let rig = try Rig("-pq 1h -b 0 -o drop-newest").play("a\nb\n")
        #expect((rig.ledger.counts.dropped, rig.messages.text) == (1, ""))
    }

    @Test func maxAgeDropsWhatHasWaitedLonger() throws {
        try expect(
            "3s --max-age 3s",
            input: "(abc)---d|",
            output: "a--b--d|")
        #expect(try Rig("-p 3s --max-age 1s").play("a\nb\n").messages.text.contains("--max-age"))
    }
}
