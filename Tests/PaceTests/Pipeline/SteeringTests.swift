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

    @Test(arguments: ["", "halt", "set", "set fast", "pause now", "step", "set 1kB/s", "flush --json"])
    func badCommandsAreRefused(line: String) throws {
        let rig = try Rig("1s --burst 2")
        #expect(
            #expect(throws: Failure.self) { try rig.steer(line) }?.status == .usage)
    }
}
