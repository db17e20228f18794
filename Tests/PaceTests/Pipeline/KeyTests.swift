import Testing

@testable import Pacing
@testable import Timing

@Suite struct KeyTests {
    func timeline(_ options: String, _ records: String) throws -> String {
        let rig = try Rig("-pq --key ^. " + options).play(records.split(separator: " ").map { $0 + "\n" }.joined())
        return rig.releases.map { "\($0.text)@\(Int($0.time.seconds))" }.joined(separator: " ")
    }

    @Test(arguments: [
        ("2s", "a1@0 b1@0 a2@2 b2@2 a3@4"), ("30/m", "a1@0 b1@0 a2@2 b2@2 a3@4"), ("0", "a1@0 a2@0 a3@0 b1@0 b2@0"),
        ("2s --burst 2", "a1@0 a2@0 b1@0 b2@0 a3@2"), ("2s --limit 1/s", "a1@0 b1@1 a2@2 b2@3 a3@4"),
        ("2s -b 1", "a1@0 a2@2 b1@2 a3@4 b2@4"), ("2s -b 0 -o drop-newest", "a1@0 b1@0"),
        ("2s -b 1 -o drop-oldest", "a1@0 b1@0 a3@2 b2@2"), ("2s -b 1 -o drop-newest", "a1@0 b1@0 a2@2 b2@2"),
        ("2s -b 1 -o fail", "a1@0 a2@2"), ("2s --batch 2", "a1@0 a2@0 b1@0 b2@0 a3@2"),
        ("2s --max-age 3s", "a1@0 b1@0 a2@2 b2@2"),
        ("2s --buffer-bytes 1400 -o drop-oldest", "a1@0 b1@0 a3@2 b2@2"),
        ("2s --buffer-bytes 600", "a1@0 a2@2 a3@4 b1@6 b2@8"),
    ])
    func eachKeyHasItsOwnPace(options: String, expected: String) throws {
        #expect(try timeline(options, "a1 a2 a3 b1 b2") == expected)
    }

    @Test func aRetryKeepsToItsKeysPace() throws {
        #expect(try timeline("3s -j 2 --retry 1 -x 0 a", "a1 b1 b2") == "a1@0 b1@0 a1@3 b2@3")
    }

    @Test func oneKeysRetryDelaysNoOther() throws {
        try expect("5s --key . -j 4 --retry 1 -x 0 a", input: "a-b|", output: "a-b--a|")
    }

    @Test func steeringReachesEveryKey() throws {
        try expect("1h --key [ab]", input: "(aabb)|", output: "(ab)-(ab)|") { $0.say([1: "set 2s"]) }
        try expect("1h --key [ab]", input: "(aabb)|", output: "(ab)(ab)|") { $0.say([1: "flush"]) }
    }

    @Test func aForgottenKeyMakesRoomForOthers() throws {
        let rig = try Rig("-p 1s --key . --buffer-bytes 1100").play("a\nb\nc\nd\ne\nf\n")
        #expect(rig.milliseconds == [0, 0, 1000, 1000, 2000, 2000])
    }

    @Test func aListSortedByKeyRunsItsKeysSideBySide() throws {
        let rig = try Rig("-p 1s --key ^. -n 2").play(String(repeating: "a\n", count: 3000) + "b\n")
        #expect((rig.released, rig.milliseconds) == ("a b", [0, 0]))
    }

    @Test(arguments: [
        ("--key //([^/]+)", "x://h/1\ny://h/2\nx://g/1\n"), ("--key-field 2", " a  k\nb\tk\r\na j\n"),
        ("--key-field 2 --field-separator ,", "a,k\n\"b,c\",k,z\na,j\n"), ("--key-field 3", "a\nb c\na b c\n"),
    ])
    func theFirstTwoShareAKey(options: String, text: String) throws {
        #expect(try Rig("-p 1s " + options).play(text).output.writes.map(\.time) == [s(0), s(0), s(1)])
    }

    @Test(arguments: ["1s", "1/s"]) func noKeyIsEarlyOrOutOfOrderOrIdle(pace: String) throws {
        var random = SeededGenerator(seed: 4)
        let rig = try Rig("-p \(pace) --key ^.")
        var (time, free, expected) = (0, [Int: Int](), [String: Int]())
        for number in 0..<1500 {
            let key = Int.random(in: 0...9, using: &random)
            time += Int.random(in: 0...230, using: &random)
            rig.put("\(key) \(number)\n", at: ms(time))
            expected["\(key) \(number)"] = max(time, free[key] ?? 0)
            free[key] = max(time, free[key] ?? 0) + 1000
        }
        rig.scheduler.run()
        #expect(Dictionary(uniqueKeysWithValues: zip(rig.releases.map(\.text), rig.milliseconds)) == expected)
    }
}

@Suite struct DebounceTests {
    @Test func theLatestGoesAfterTheQuietOrAtTheEnd() throws {
        try expect(
            "--debounce 3s",
            input: "ab-c------de|",
            output: "------c----e|")
    }

    @Test func maxWaitBoundsASteadyStream() throws {
        try expect(
            "--debounce 3s --max-wait 5s",
            input: "a-b-c-d-e-f-g",
            output: "-----c-----f---g")
    }

    @Test func eachKeyIsDebouncedAlone() throws {
        try expect(
            "--debounce 3s --key [A-Z]",
            input: "Aa-b-c",
            output: "---A----c")
    }

    @Test func whatArrivesDuringACommandLeadsToOneMoreRun() throws {
        try expect(
            "--debounce 1s -x 9",
            input: "a-b--c--d",
            output: "-a--------d")
    }

    @Test func itsDropsAreKeptButNotAnnounced() throws {
        let rig = try Rig("-p --debounce 1s").play("a\nb\nc\n")
        #expect((rig.released, rig.undelivered, rig.messages.text, rig.ledger.counts.dropped) == ("c", "a\nb\n", "", 2))
    }

    @Test(arguments: [("1s", "a a b"), ("0", "a a b a\r b"), ("1s -b 1 -o drop-oldest", "a b")])
    func uniqueDropsOnlyWhatEqualsAWaitingRecord(options: String, released: String) throws {
        let rig = try Rig("-p --unique " + options).play("a\na\nb\na\r\nb\n")
        #expect(rig.output.text == released.split(separator: " ").map { $0 + "\n" }.joined())
    }
}
