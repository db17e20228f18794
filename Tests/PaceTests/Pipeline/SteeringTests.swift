import Testing

@testable import CommandLine
@testable import Messages
@testable import PaceTool
@testable import Pacing
@testable import Reports

extension Rig {
    func say(_ commands: KeyValuePairs<Int, String>) {
        for (second, line) in commands {
            scheduler.at(s(second)) { [unowned self] in
                #expect(throws: Never.self) { try steer(line) }
            }
        }
    }

    func steer(_ line: String) throws {
        if case .order(let order) = try ControlCommand(line: line.utf8) { try pipeline.subscriber.steer(order) {} }
    }
}

@Suite struct SteeringTests {
    @Test func setCountsFromTheLastRelease() throws {
        try expect("1h", input: "(abc)|", output: "a---b-c|") { $0.say([4: "set 2s"]) }
        try expect("1h", input: "(abc)|", output: "a--b--c|") { $0.say([1: "set 20/m"]) }
        try expect("2s", input: "(abc)|", output: "a---b---c|") { $0.say([1: "set 4s"]) }
    }

    @Test(arguments: ["2s", "30/m"]) func aPauseEarnsNoCredit(pace: String) throws {
        try expect(pace, input: "(abcd)|", output: "a-------b-c-d|") { $0.say([1: "pause", 8: "resume"]) }
    }

    @Test func thePolicyKeepsWorkingDuringAPause() throws {
        try expect("0 -b 1 -o drop-oldest", input: "a-bcd|", output: "a-----d|") { $0.say([1: "pause", 6: "resume"]) }
    }

    @Test func stepReleasesOne() throws {
        try expect("1h", input: "(abcd)", output: "a-b--c") { $0.say([1: "pause", 2: "step", 5: "step"]) }
    }

    @Test func flushReleasesWhatWaitsAndLeavesNoDebt() throws {
        try expect("5s -b 1", input: "(abcd)-e|", output: "a(bcd)----e|") { $0.say([1: "flush"]) }
    }

    @Test func flushKeepsToTheLimits() throws {
        try expect("1h --limit 2/4s", input: "(abcd)|", output: "ab--cd|") { $0.say([1: "flush"]) }
    }

    @Test func jobsChangesHowManyRunAndLetsRunningCommandsFinish() throws {
        try expect("0 -x 4", input: "(abcd)|", output: "a-(bc)-d---|") { $0.say([2: "jobs 3"]) }
        try expect("0 -j 2 -x 3", input: "(abcd)|", output: "(ab)--c--d--|") { $0.say([1: "jobs 1"]) }
    }

    @Test func aLowerJobsBindsTheRetriesToo() throws {
        let rig = try Rig("-pq 0 -j 3 --retry 1 --retry-delay 2s -x 1")
        rig.launcher.fails = { _, attempt in attempt == 1 }
        rig.say([2: "jobs 1"])
        #expect(rig.play(lines(1...3)).milliseconds == [0, 0, 0, 3000, 4000, 5000])
    }

    @Test(arguments: ["", "--key ."]) func clearHoldsEndsTheHoldsButNotThePace(keys: String) throws {
        let rig = try Rig("-pq 5s --backoff \(keys) -x 0")
        rig.launcher.fails = { _, attempt in attempt == 1 }
        rig.launcher.respond = { _, attempt in attempt == 1 ? "HTTP/1.1 429\nRetry-After: 3000\n" : "" }
        rig.say([2: "clear-holds"])
        #expect(rig.play("a\n").milliseconds == [0, 5000])
    }

    @Test func theAdviceToRaiseJobsEndsOnceItHasBeenTaken() throws {
        let rig = try Rig("-p 1s -x 3")
        var summaries: [String] = []
        for second in [9, 20] { rig.scheduler.at(s(second)) { summaries.append(rig.pipeline.statistics.summary) } }
        rig.say([10: "jobs 5"])
        rig.play(lines(1...30))
        #expect(
            summaries.allSatisfy { $0.contains("missed") }
                && summaries.map { $0.contains("raise -j") } == [true, false])
    }

    @Test func thereIsNoEstimateUntilACommandHasEnded() throws {
        let rig = try Rig("-p 0 -x 2")
        var meter = ProgressMeter(rig.pipeline.plan, inputSize: 40, ledger: rig.ledger)
        var seen: [String] = []
        for now in [s(1), s(3)] {
            rig.scheduler.at(now) {
                let remaining = meter.line(for: rig.subscriber, at: now).remaining
                seen.append("\(remaining?.seconds.rounded() ?? -1) \(meter.achievedRate(at: now) > 0)")
            }
        }
        rig.play(lines(100...109))
        #expect(seen == ["-1.0 false", "27.0 true"])
    }

    @Test func theEstimateIsNeverShorterThanAHold() throws {
        let rig = try Rig("-pq 0 --key ^. --backoff -x 0")
        rig.launcher.fails = { text, attempt in text == "b" && attempt == 1 }
        rig.launcher.respond = { text, attempt in text == "b" && attempt == 1 ? "HTTP/1.1 429\nRetry-After: 600\n" : ""
        }
        var meter = ProgressMeter(rig.pipeline.plan, inputSize: 6, ledger: rig.ledger)
        var remaining: Double?
        rig.scheduler.at(s(1)) { remaining = meter.line(for: rig.subscriber, at: s(1)).remaining?.seconds }
        rig.play("a\na\nb\n")
        #expect(remaining ?? 0 >= 599)
    }

    @Test func theEstimateGoesByTheSpeedSinceTheLastChange() throws {
        let rig = try Rig("-p 0 -x 2")
        var meter = ProgressMeter(rig.pipeline.plan, inputSize: 400, ledger: rig.ledger)
        var estimates: [Double] = []
        rig.scheduler.at(s(20)) {
            estimates.append(meter.line(for: rig.subscriber, at: s(20)).remaining?.seconds ?? 0)
            rig.steer(.jobs(5))
            meter.noteChangeOfSpeed(at: s(20))
        }
        rig.scheduler.at(s(41)) { estimates.append(meter.line(for: rig.subscriber, at: s(41)).remaining?.seconds ?? 0) }
        rig.play(lines(100...199))
        // The rest truly takes 180 s at first, and 15 s later on.
        #expect((170...210).contains(estimates[0]) && (14...18).contains(estimates[1]), "\(estimates)")
    }

    @Test(arguments: [
        "", "halt", "set", "set fast", "pause now", "step", "set 1kB/s", "flush --json", "jobs 2", "jobs 0", "jobs",
    ])
    func badCommandsAreRefused(line: String) throws {
        let rig = try Rig("1s --burst 2")
        #expect(
            #expect(throws: Failure.self) { try rig.steer(line) }?.status == .usage)
    }
}
