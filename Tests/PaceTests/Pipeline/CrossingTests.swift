import Testing

@testable import PaceTool
@testable import Pacing
@testable import Platform
@testable import Reports

/// Where two features meet.
@Suite struct CrossingTests {
    static let log = (0..<6).map { "10:00:0\($0) \($0 == 4 ? "y" : "x") \($0)\n" }.joined()

    @Test(arguments: [false, true]) func aStoppedOrPausedReplayShifts(isPaused: Bool) throws {
        let rig = try Rig("-p --replay")
        rig.scheduler.at(ms(1500)) {
            if isPaused { rig.steer(.pause) } else { rig.scheduler.freeze(until: ms(4500)) }
        }
        rig.scheduler.at(ms(4500)) { rig.steer(.resume) }
        #expect(rig.play(Self.log).milliseconds == [0, 1000, 4500, 5500, 6500, 7500])
    }

    @Test func aReplayShowsWhatAThrottleWouldHaveLetThrough() throws {
        let rig = try Rig("-p 3s --replay --key-field 2 -b 0 -o drop-newest").play(Self.log)
        #expect(rig.milliseconds == [0, 3000, 4000])
    }

    @Test func aReplayedRecordAgesFromItsDueTime() throws {
        #expect(
            try Rig("-p 2s --replay --max-age 1500ms").play(Self.log).releases.map(\.text.last) == ["0", "1", "3", "5"])
    }

    @Test func aReplayIsDebouncedByItsOwnTimes() throws {
        let rig = try Rig("-p --replay --debounce 2s").play("10:00:00 a\n10:00:01 b\n10:00:05 c\n")
        #expect((rig.released, rig.milliseconds) == ("10:00:01 b 10:00:05 c", [3000, 5000]))
    }

    @Test func ofEqualRecordsThatWaitForTheirTimeOneIsReplayed() throws {
        let rig = try Rig("-p --replay --unique").play(
            "10:00:00 a\n10:00:00 a\n10:00:01 b\nat x\n10:00:01 b\n10:00:02 c\nat x\n")
        #expect(rig.released == "10:00:00 a 10:00:00 a 10:00:01 b at x 10:00:02 c")
    }

    @Test func aDebouncedBatchCollects() throws {
        try expect(
            "--debounce 2s --batch 9",
            input: "aba-----c----|",
            output: "----(aba)-----c--|")
        try expect(
            "--debounce 2s --batch 9 --unique",
            input: "aba-----c----|",
            output: "---(ab)------c--|")
    }

    @Test func waitingForAJobIsNoOverflow() throws {
        try expect("1h --key .* -b 0 -o drop-newest -x 2", input: "(abca)|", output: "a-b-c-|")
        try expect("5/m --burst 5 -b 0 -o drop-newest -x 2", input: "(abcdefghi)|", output: "a-b-c-d-e-|")
        try expect("--limit 3/h -b 0 -o drop-newest -x 2", input: "(abcde)|", output: "a-b-c-|")
    }

    @Test func withoutAPaceABusyJobStillDrops() throws {
        try expect("0 -b 0 -o drop-newest -x 3", input: "ab--c|", output: "a---c--|")
    }

    @Test func undeliveredRecordsKeepTheTimeThatWasCut() throws {
        let rig = try Rig("-p --replay --cut-time -x 0 xy").play(Self.log)
        #expect((rig.undelivered, rig.releases[0].text) == (Self.log, "x 0"))
    }

    @Test(arguments: [("1m --key-field 2", 59), ("--debounce 9s", 8), ("--replay --speed 0.1", 9)])
    func theProgressLineKnowsTheNextRelease(options: String, seconds: Int) throws {
        let rig = try Rig("-p " + options)
        var meter = ProgressMeter(try settings(options).plan, inputSize: nil, ledger: rig.ledger)
        rig.put(Self.log)
        rig.scheduler.run(until: s(1))
        #expect(meter.line(for: rig.subscriber, at: s(1)).next == s(seconds))
    }

    @Test func theEstimateUnderKeysIsThatOfTheSlowestKey() throws {
        let rig = try Rig("-p 1m --key-field 2")
        var meter = ProgressMeter(try settings("1m --key-field 2").plan, inputSize: Self.log.count, ledger: rig.ledger)
        rig.put(Self.log)
        rig.close()
        rig.scheduler.run(until: s(1))
        #expect(meter.line(for: rig.subscriber, at: s(1)).remaining == s(239))
    }

    @Test func theSummarysRateIsOverTheReleases() throws {
        let rig = try Rig("-p 10/s")
        rig.put(lines(1...11))
        rig.close(at: s(2))
        rig.scheduler.run()
        #expect(rig.pipeline.statistics.summary.contains("10.0/s over 1.0s"))
    }

    @Test(arguments: ["//([^/]+)", "^a(.*)z$", "(b+)/", "a(b|/)*", #"\((b)"#, "x|(b)", "[(]?(b+)"])
    func aKeyIsTheSameWhereverItsGroupIsWorkedOut(source: String) throws {
        // A second group keeps the shortcut from being taken.
        let patterns = [try Pattern(source), try Pattern(source + "()")]
        for text in ["a//bb/z", "(b/", "xb", "", "az"] {
            let keys = patterns.map { pattern in Array(text.utf8).withUnsafeBytes(pattern.capture) }
            #expect(keys[0] == keys[1], "\(text)")
        }
    }
}
