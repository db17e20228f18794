import Testing
import Timing

@testable import Pacing

@Suite struct GuaranteeTests {
    @Test func neverEarly() throws {
        try expect(
            "3s",
            input: "abc|",
            output: "a--b--c|")
    }

    @Test func neverEarlyOnLateTimers() throws {
        try expect("2s", input: "(abc)|", output: "a--b--c|") { $0.scheduler.lateness = { s(1) } }
    }

    @Test(arguments: ["3s", "3s --retry 1 -x 0 z"]) func neverEarlyDespiteAHeadStart(options: String) throws {
        try expect(options, input: "abc|", output: "a--b--c|") { $0.scheduler.longestSpin = ms(10) }
    }

    @Test func neverIdle() throws {
        try expect(
            "2s",
            input: "-a---b-c|",
            output: "-a---b-c|")
    }

    @Test func noCreditForSilence() throws {
        try expect(
            "3s",
            input: "abc---------def|",
            output: "a--b--c-----d--e--f|")
    }

    @Test(arguments: ["2s", "1/2s", "30/m", "1B/s"]) func noCreditForAStalledReader(pace: String) throws {
        try expect(pace, input: "(abcd)|", output: "a--------b-c-d|") { rig in
            rig.output.room = 2
            rig.scheduler.at(s(9)) { rig.output.room = .max }
        }
    }

    @Test(arguments: ["2s", "30/m"]) func noCreditForAStoppedProcess(pace: String) throws {
        try expect(pace, input: "(abcd)|", output: "a--------b-c-d|") { rig in
            rig.scheduler.at(s(1)) { rig.scheduler.freeze(until: s(9)) }
        }
    }

    @Test func noCreditForAShortStallEither() throws {
        let rig = try Rig("-p 100/s")
        rig.output.room = 2
        rig.scheduler.at(ms(15)) { rig.output.room = .max }
        #expect(rig.play(lines(1...3)).milliseconds == [0, 15, 25])
    }

    @Test func wholeAndUnchanged() throws {
        let text = "\n\r\na\0b\r\n \tlast"
        let rig = try Rig("-p 1s").play(text)
        #expect(rig.output.writes.map(\.text) == ["\n", "\r\n", "a\0b\r\n", " \tlast"])
    }

    @Test(arguments: [4, 5]) func nothingVanishesWhenAWriteIsCutShort(room: Int) throws {
        let rig = try Rig("-p 0")
        rig.output.room = room
        rig.play(lines(1...5))
        rig.interrupt()
        #expect(rig.ledger.counts == Ledger.Counts(read: 5, released: 2, unsent: 3))
        #expect(rig.undelivered == lines(3...5))
    }

    @Test func goodNeighbourHasNoTimerWhileIdle() throws {
        let rig = try Rig("-p 1s")
        rig.put("a\n")
        rig.put("b\n", at: s(60))
        rig.scheduler.run()
        #expect((rig.released, rig.scheduler.wakeUps) == ("a b", 0))
    }

    /// One record at a time, with an array for a buffer.
    private func model(_ arrivals: [Int], interval: Int, capacity: Int, policy: Overflow) -> [String] {
        var (waiting, free, releases) = ([Int](), 0, [String]())
        func release(until time: Int) {
            while let record = waiting.first, max(free, arrivals[record]) <= time {
                releases.append("\(waiting.removeFirst())@\(max(free, arrivals[record]))")
                free = max(free, arrivals[record]) + interval
            }
        }
        for (record, time) in arrivals.enumerated() {
            waiting.append(record)
            release(until: time)
            guard waiting.count > capacity, policy != .block else { continue }
            waiting.remove(at: policy == .dropOldest ? 0 : waiting.count - 1)
            if policy == .fail { break }
        }
        release(until: .max)
        return releases
    }

    @Test(arguments: Overflow.allCases) func thePipelineAgreesWithASimpleModel(policy: Overflow) throws {
        var random = SeededGenerator(seed: 1)
        for _ in 0..<100 {
            let capacity = Int.random(in: 0...4, using: &random)
            let rig = try Rig("-p 1s -b \(capacity) -o \(policy.rawValue)")
            var (arrivals, time) = ([Int](), 0)
            for _ in 0..<12 {
                // No two reads are a whole number of intervals apart, so that the order of events is plain.
                time += Int.random(in: 0...200, using: &random) * 20 + 1
                let count = Int.random(in: 1...4, using: &random)
                rig.put(lines(arrivals.count...arrivals.count + count - 1), at: ms(time))
                arrivals += Array(repeating: time, count: count)
            }
            rig.close(at: ms(time))
            rig.scheduler.run()
            let seen = zip(rig.releases, rig.milliseconds).map { "\($0.text)@\($1)" }
            #expect(seen == model(arrivals, interval: 1000, capacity: capacity, policy: policy))
            #expect(rig.ledger.counts.waiting == 0)
            #expect(rig.undelivered.count { $0 == "\n" } == rig.ledger.counts.read - seen.count)
        }
    }
}
