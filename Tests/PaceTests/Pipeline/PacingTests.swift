import Messages
import Testing

@Suite struct PacingTests {
    @Test(arguments: [("", 7), (" --linger", 8)]) func theSixArrivals(option: String, end: Int) throws {
        let rig = try Rig("-p 1s" + option)
        for time in [0, 300, 600, 5000, 5300, 5600] { rig.put("x\n", at: ms(time)) }
        rig.close(at: ms(5600))
        rig.scheduler.run()
        #expect(rig.milliseconds == [0, 1000, 2000, 5000, 6000, 7000])
        #expect(rig.ending?.time == s(end))
    }

    @Test func ticksAreMadeOnDemand() throws {
        try expect("--tick 2s -n 3", input: "", output: "1-2-3|")
        try expect("--tick 2s -n 3", input: "", output: "1------2-3|") { rig in
            rig.scheduler.at(s(1)) { rig.scheduler.freeze(until: s(7)) }
        }
    }

    @Test func countEndsAnOpenStream() throws {
        try expect("2s -n 2", input: "abcd", output: "a-b|")
        try expect("0 -n 2", input: "(abcd)", output: "(ab)|")
        try expect("2s -n 2 --linger", input: "abcd", output: "a-b-|")
        try expect("2s -n 0", input: "a", output: "|")
    }

    @Test(arguments: ["100ms", "10/s"]) func burst(pace: String) throws {
        #expect(try Rig("-p \(pace) --burst 5").play(lines(1...8)).milliseconds == [0, 0, 0, 0, 0, 100, 200, 300])
    }

    @Test func aBurstRefillsAtThePaceAndNoFurther() throws {
        try expect(
            "2s --burst 2",
            input: "(abc)-------------(def)|",
            output: "(ab)-c-----------(de)-f|")
    }

    @Test func limitsCombine() throws {
        let rig = try Rig("-p --limit 3/100ms --limit 6/s").play(lines(1...12))
        #expect(rig.milliseconds == [0, 100, 1000, 1100].flatMap { [$0, $0, $0] })
    }

    @Test func aLimitSlidesAndABurstDoesNotLoosenIt() throws {
        try expect(
            "1s --burst 9 --limit 2/5s",
            input: "a--(bcd)|",
            output: "a--b-c--d|")
    }

    @Test func aRecordsSizeSetsTheWaitAfterIt() throws {
        #expect(
            try Rig("-p 10B/s").play("123456789\n1234\n\nx\n").output.writes.map(\.time)
                == [0, 1000, 1500, 1600].map(ms))
    }

    @Test func aByteBurstIsASize() throws {
        #expect(try Rig("-p 2B/s --burst 5").play(lines(1...4)).milliseconds == [0, 0, 500, 1500])
    }

    @Test func aByteLimitWaitsForRoomAndNamesARecordThatNeverFits() throws {
        let rig = try Rig("-p --limit 6B/s").play("ab\nc\nde\ntoo long\nf\n")
        #expect(rig.milliseconds == [0, 0, 1000])
        #expect(rig.ending?.failure == Failure("record 4 has 9 bytes, more than --limit 6B/s ever allows"))
        #expect(rig.undelivered == "too long\nf\n")
    }

    @Test func aRateMakesUpForALateTimer() throws {
        let rig = try Rig("-p 10/s")
        rig.scheduler.lateness = { ms(4) }
        #expect(rig.play(lines(1...4)).milliseconds == [0, 104, 204, 304])
    }

    @Test func aFastRateGoesInSmallRuns() throws {
        let rig = try Rig("-p 10k/s").play(lines(1...1001))
        #expect(rig.ending?.time == ms(100))
        #expect(rig.output.writes.count == 101)
    }

    @Test(arguments: [("1s", "200ms", 1000), ("1/s", "20%", 1000), ("0", "200ms", 0)])
    func jitterOnlyLengthens(pace: String, jitter: String, least: Int) throws {
        let times = try Rig("-p \(pace) --jitter \(jitter)").play(lines(1...200)).releases.map(\.time)
        let extras = zip(times, times.dropFirst()).map { $1 - $0 - ms(least) }
        #expect((ms(0)..<ms(50)).contains(extras.min()!))
        #expect((ms(150)...ms(200)).contains(extras.max()!))
    }

    @Test func theDemoDrawsBothTimelinesAndMarksDrops() throws {
        let text = try playDemo("-b 1 -o drop-oldest").joined()
        #expect(
            text.hasPrefix("erratic: 0.000 A\npaced: 0.000 A\nerratic: 0.300 B\nerratic: 0.600 C\ndropped: 0.600 B\n"))
        #expect(text.contains("erratic: 5.600 finished\n") && text.contains("paced: 7.000 finished\n"))
        #expect(text.contains("\npaced    A-------C-------------------------------D-------F-------|\ndropped       B"))
    }
}
