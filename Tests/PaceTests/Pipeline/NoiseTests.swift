import Testing

@testable import Input
@testable import PaceTool
@testable import Pacing
@testable import Timing

/// What gets through a noisy log, what is said of the rest, and a reader who sets the pace.
@Suite struct NoiseTests {
    @Test func theMarksTellEveryDropWhenOneReadBringsThousandsOfKeys() throws {
        let rig = try Rig("-pq --key .* --limit 1/h -b 0 -o drop-newest --mark-drops --buffer-bytes 64K")
        let marks = rig.play(lines(1...5000)).output.text.matches(of: /\[(\d+) dropped/)
        #expect(marks.map { Int($0.1)! }.reduce(0, +) == 4999 && rig.ledger.counts.released == 1)
    }

    @Test func aRecordThatPassesNeitherWaitsForThePaceNorUsesIt() throws {
        try expect(
            "3s --pass [A-Z]",
            input: "(ab)X--Y|",
            output: "aX-bY|")
    }

    @Test(arguments: [
        "--drop", "-b 0 -o drop-oldest", "--max-age 1ms", "--debounce 1h -n 3", "--key . --limit 9/h --drop",
    ])
    func nothingDropsARecordThatPasses(options: String) throws {
        let rig = try Rig("-pq 1h --pass X --pass Y -j 1 \(options) -x 2").play("X\nY\nX\n")
        #expect((rig.released, rig.milliseconds) == ("X Y X", [0, 2000, 4000]))
    }

    @Test func limitsAndPausesHoldItAndItGoesFirstAfterThem() throws {
        try expect(
            "1s --limit 2/4s --pass X",
            input: "(abc)-X|",
            output: "ab--Xc|")
        try expect(
            "1s --pass X",
            input: "(ab)X|",
            output: "a--(Xb)|",
            prepare: { rig in
                rig.scheduler.at(ms(500)) { rig.steer(.pause) }
                rig.scheduler.at(s(3)) { rig.steer(.resume) }
            })
    }

    @Test func whatPassesHoldsTheInputBackWhenItFillsTheBytes() throws {
        let rig = try Rig("-p 1s --drop --pass X --limit 1/s --buffer-bytes 1K")
        rig.put(String(repeating: "X\n", count: 50))
        rig.scheduler.run(until: s(1))
        #expect(rig.feed.wanted == nil)
        #expect(rig.play("").releases.count == 50)
    }

    @Test func inAReplayItGoesAtItsDueTimeAndSamplingSeesTheLiveStream() throws {
        let log = "10:00:00 a\n10:00:01 b\n10:00:02 X\n10:00:06 c\n"
        #expect(try Rig("-p 5s --replay --pass X").play(log).milliseconds == [0, 2000, 5000, 10000])
        #expect(try Rig("-p 5s --replay --drop").play(log).milliseconds == [0, 6000])
    }

    @Test func aBatchWaitsUntilItIsFullOrOldOrTheInputEnds() throws {
        try expect(
            "0 --batch 3 --batch-wait 4s --pass X",
            input: "abc-dX-e--f-|",
            output: "--(abc)--X--(de)---f|")
    }

    @Test func aFloodIsNoOverflowWhileBatchesWait() throws {
        #expect(
            try Rig("-p 0 --batch 3 --batch-wait 1s -b 3 -o drop-newest").play(lines(1...100)).releases.count == 100)
    }

    @Test(arguments: ["drop-newest", "drop-oldest", "fail"])
    func withoutRoomToWaitABatchGoesAtOnce(policy: String) throws {
        try expect("1s --batch 3 --batch-wait 4s -b 0 -o \(policy)", input: "(ab)-c-|", output: "(ab)-c-|")
    }

    @Test func samplingIsSilent() throws {
        let rig = try Rig("-p 1s --drop").play("a\nb\nc\n")
        #expect((rig.released, rig.ledger.counts.dropped, rig.messages.text) == ("a", 2, ""))
    }

    @Test func aMarkComesBeforeTheNextRecordOrWhenThePaceHasPassedOrAtTheEnd() throws {
        let waiting = try Rig("-pq 1s -b 1 -o drop-oldest --mark-drops").play("a\nb\nc\nd\n")
        #expect((waiting.released, waiting.milliseconds) == ("a [2 dropped] d", [0, 1000, 1000]))
        let rig = try Rig("-t elapsed 2s --key ^. --drop --mark-drops")
        rig.put("a1\na2\nb1\na3\n")
        rig.put("b2\nb3\n", at: s(5))
        rig.close(at: s(6))
        rig.scheduler.run()
        #expect(
            rig.output.text
                == "0.000000 a1\n0.000000 b1\n2.000000 [2 dropped: a]\n5.000000 b2\n6.000000 [1 dropped: b]\n")
        #expect(rig.pipeline.statistics.summary.hasSuffix("pace: most dropped: 'a' 2, 'b' 1\n"))
    }

    @Test(
        arguments: [
            "--drop", "--drop --key k[0-9]+ --buffer-bytes 4K", "-b 2 -o drop-oldest --key k[0-9]+ --buffer-bytes 4K",
            "--max-age 1500ms --key k[0-9]+",
            "--unique", "--debounce 300ms --key k[0-9]+", "--drop --pass k1 --batch 2",
            "--drop --share x --store s --key k[0-9]+", "--drop -n 9",
        ], [false, true])
    func theMarksAddUpToTheDrops(options: String, isInterrupted: Bool) throws {
        let rig = try Rig("-pq 1s --mark-drops " + options)
        var random = SeededGenerator(seed: 1)
        for step in 0..<200 {
            rig.put((0..<5).map { _ in "k\(Int.random(in: 0..<30, using: &random))\n" }.joined(), at: ms(step * 70))
        }
        if isInterrupted { rig.scheduler.at(ms(7010), rig.interrupt) }
        rig.close(at: s(15))
        rig.scheduler.run()
        let marks = rig.output.text.matches(of: /\[(\d+) dropped/).map { Int($0.1)! }
        #expect(marks.reduce(0, +) == rig.ledger.counts.dropped && marks.count > 1)
    }

    @Test func jsonAndCommandsAreToldWithTheKeysNextRecord() throws {
        let json = try Rig("-q 1s --key ^. -b 1 -o drop-oldest --json --mark-drops").play("a1\na2\nb1\na3\n").releases
        #expect(
            json.map { $0.text.matches(of: /"(?:key|dropped_before)":([^,]+)/).map(\.1).joined() } == [
                #""a""#, #""b""#, #"1"a""#,
            ])
        // The key stays live for its drops, among many others that come and go.
        let rig = try Rig("-p 1s --key ^[a-z0-9]+ --drop -j 9 --burst 1 -x 0")
        rig.put("a\na\na\n")
        for number in 0..<3000 { rig.put("\(number)\n", at: s(2) + ms(number)) }
        rig.put("a\n", at: s(9))
        rig.scheduler.run()
        #expect(rig.launcher.dropped.filter { $0 > 0 } == [2] && rig.launcher.dropped.last == 2)
    }

    @Test func theHeaviestLosersAreFoundAmongManyKeys() {
        var losers = MostFrequent()
        for number in 0..<5000 { losers.add(1, for: Array("\(number % 10 == 0 ? number % 50 : number + 50)".utf8)) }
        #expect(
            losers.topFive.map { String(decoding: $0.text, as: UTF8.self) + ":\($0.count)" }
                == ["0", "10", "20", "30", "40"].map { $0 + ":100" })
    }

    @Test(arguments: ["1s", "60/m", "1s --batch 1"]) func underLockstepTheWaitCountsFromWhenTheReaderHasTakenTheLast(
        pace: String
    ) throws {
        try expect(
            pace + " --lockstep",
            input: "(abc)|",
            output: "a--b--c-|", prepare: { $0.output.readingTime = s(2) })
    }

    @Test func aSlowReaderGetsTheLatestAndWhatItHasNotTakenIsUnsent() throws {
        let rig = try Rig("-pq 0 --lockstep -b 1 -o drop-oldest")
        rig.output.readingTime = ms(35)
        for number in 1...9 { rig.put("\(number)\n", at: ms(number * 10)) }
        rig.scheduler.at(ms(90), rig.interrupt)
        rig.scheduler.run()
        #expect((rig.released, rig.ledger.counts.released, rig.ledger.counts.unsent) == ("1 4 8", 2, 2))
    }

    @Test func theSpeedCanBeDoubledHalvedAndRestored() throws {
        let speeds = [(1, 1), (5, -1), (14, 0)]
        for (options, records, times) in [
            ("4s", "a\nb\nc\nd\ne\n", [0, 2, 4, 12, 16]),
            ("--replay", "10:00:00 a\n10:00:05 b\n10:00:10 c\n10:00:15 d\n", [0, 3, 7, 15.5]),
        ] {
            let rig = try Rig("-p " + options)
            for (time, doublings) in speeds {
                rig.scheduler.at(s(time)) { rig.steer(.speed(doublings: doublings)) }
            }
            #expect(rig.play(records).milliseconds == times.map { Int($0 * 1000) })
        }
    }

    @Test func catchingUpDropsWhatWaitsAndTheBacklogButNotWhatPasses() throws {
        let rig = try Rig("-p 1s -b 5 --pass X")
        rig.put(lines(1...100) + "X\n")
        rig.scheduler.at(ms(1500)) { rig.steer(.catchUp) }
        rig.put(lines(101...2000), at: ms(1510))
        rig.put("live\n", at: ms(1700))
        rig.scheduler.run()
        #expect((rig.released, rig.ledger.counts.dropped) == ("1 2 X live", 1998))
    }

    @Test(arguments: [
        (
            "--limit 1/m -n 3",
            "pace: --limit 1/m is used up; the next record waits 1m00s, until <%Y-%m-%d %H:%M:%S %Z>\n"
        ),
        (
            "40s",
            "pace: the output is more than a minute behind its input; to keep up by dropping records, use --drop\n"
        ),
        ("20s --limit 1/10s", ""),
    ])
    func aRunThatLooksHungSaysWhyOnceAndOnlyAtATerminal(options: String, hint: String) throws {
        for isWatched in [true, false] {
            let rig = try Rig("-p " + options, isWatched: isWatched)
            rig.put("a\nb\nc\n")
            rig.close(at: options.contains("-n") ? .zero : s(200))
            rig.scheduler.run()
            #expect(rig.messages.text == (isWatched ? hint : ""))
        }
    }

    @Test func whatPassesKeepsItsPlaceWhereNothingWaits() throws {
        #expect(try Rig("-p 0 --pass X").play("a\nb\nX\nc\n").released == "a b X c")
    }

    @Test func marksStandWhereTheDropsWere() throws {
        #expect(
            try Rig("-p 1s --drop --pass X --mark-drops").play("a\nb\nc\nX\nd\nX\n").released
                == "a [2 dropped] X [1 dropped] X")
    }

    @Test(arguments: [
        ("", ["a\n", "X\nX\nX\n"]), ("-n 3", ["a\n", "X\nX\n"]), ("--limit 2/h", ["a\n", "X\n", "X\nX\n"]),
    ])
    func theRecordsThatPassInOneReadShareAWrite(options: String, writes: [String]) throws {
        let rig = try Rig("-p 1s --drop --pass X " + options).play("a\nX\nb\nX\nX\n")
        #expect(rig.output.writes.map(\.text) == writes)
    }
}
