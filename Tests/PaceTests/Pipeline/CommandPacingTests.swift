import Testing

@testable import Messages
@testable import Pacing

/// The output timelines show starts. `-x 3 b` is a command that takes three seconds and fails for record b.
@Suite struct CommandPacingTests {
    @Test func thePaceGovernsStarts() throws {
        try expect("3s -x 2", input: "(abc)|", output: "a--b--c-|")
    }

    @Test(arguments: ["2s", "30/m"]) func aSlowCommandNeverOverlaps(pace: String) throws {
        try expect("\(pace) -x 3", input: "(abc)|", output: "a--b--c--|")
    }

    @Test func jobsOverlapWithTheirStartsPaced() throws {
        try expect("1s -j 2 -x 4", input: "(abcd)|", output: "ab--cd---|")
    }

    @Test func ticksMakeLongPolling() throws {
        try expect("--tick 1s -n 3 -x 3", input: "", output: "1--2--3--|")
    }

    @Test func theRetryDelayDoublesAndKeepsTheOrder() throws {
        try expect("0 --retry 3 -x 0 a", input: "(ab)|", output: "aa-a---(ab)|")
    }

    @Test func theRetryDelayStopsAtFiveMinutes() throws {
        #expect(
            try Rig("0 --retry 3 --retry-delay 2m -x 0 a").play("a\n").milliseconds == [0, 120_000, 360_000, 660_000])
    }

    @Test func everyAttemptTakesATurnButOnlyTheFirstCounts() throws {
        try expect("3s --retry 1 -n 2 -j 2 -x 0 a", input: "(abc)|", output: "a--a--b|")
        try expect("--limit 2/5s --retry 2 -x 0 a", input: "a|", output: "aa---a|")
    }

    @Test func aFailureIsCountedAndTheRestGoOn() throws {
        let rig = try Rig("0 --retry 1 -x 0 b").play("a\nb\nc\n")
        #expect(rig.ledger.counts == Ledger.Counts(read: 3, released: 2, failed: 1))
        #expect((rig.undelivered, rig.messages.text) == ("b\n", "pace: record 2 failed after 2 attempts: scripted\n"))
    }

    @Test func haltLetsRunningCommandsFinish() throws {
        try expect("2s -j 3 --halt -x 3 a", input: "(abcd)|", output: "a-b--|")
    }

    @Test func nothingStartsWhileItIsStopping() throws {
        try expect("0 -j 2 -x 4", input: "a-bc|", output: "a---|") { $0.scheduler.at(s(1), $0.interrupt) }
    }

    @Test func aRecordOverALimitLetsRunningCommandsFinish() throws {
        let rig = try Rig("0 --limit 5B/s -j 2 -x 3").play("a\ntoo long\n")
        #expect(rig.ledger.counts == Ledger.Counts(read: 2, released: 1, unsent: 1))
        #expect(rig.ending?.time == s(3) && rig.ending?.failure?.status == .failure)
    }

    @Test func waitingForAJobsPlaceEarnsNoCredit() throws {
        let rig = try Rig("1/995ms --burst 2 -x 1").play(lines(1...2))
        #expect(rig.subscriber.pacer.conveyor.freshAgain == ms(2005))
    }

    @Test func blankRecordsTakeNoTurn() throws {
        let rig = try Rig("1s -x 0 {}").play("a\n\n \t\r\nb\n")
        #expect((rig.milliseconds, rig.ledger.counts.dropped, rig.messages.text) == ([0, 1000], 2, ""))
    }

    @Test(arguments: ["--batch 3", "--batch 3 -b 1", "--batch-bytes 7", "--batch 3 -x 0"])
    func aBatchTakesFromAllThatWasRead(options: String) throws {
        #expect(try Rig("-p 1s " + options).play(lines(1...7)).milliseconds == [0, 0, 0, 1000, 1000, 1000, 2000])
    }

    @Test func aBatchNeverWaitsToFillAndCountsAsOne() throws {
        try expect("4s --batch 5 -n 2", input: "abcd-e|", output: "a---(bcd)|")
        try expect("--limit 1/2s --batch 2", input: "(abc)|", output: "(ab)-c|")
    }

    @Test func byteRulesCountAllOfABatch() throws {
        try expect("1B/s --batch 2", input: "(abc)|", output: "(ab)---c|")
        try expect("--limit 4B/3s --batch 9", input: "(abc)|", output: "(ab)--c|")
    }

    @Test func theDefaultBufferGrowsToHoldABatch() throws {
        #expect(
            try ["--batch 5k", "--batch 5", "--batch 5k -b 7"].map { try settings("1s " + $0).plan.capacity.records }
                == [
                    5000, 1000, 7,
                ])
    }

    @Test(arguments: [
        "{}", "./{}", "sh -c {}", "/bin/bash -ec echo{}", "sudo -u x zsh -c -- {}", "bash -euo pipefail -c a{}",
        "bash -c -e {}",
        "env dash -o errexit -c {} x", "bash --rcfile r -c {}", "fish --command={}", "fish -l -c a -c {}",
        "ksh -c a sh sh -c {}",
    ])
    func aRecordIsNeverCode(command: String) {
        let failure = #expect(throws: Failure.self) { try settings("1s -x " + command) }
        #expect(failure?.message.contains(#"sh -c '... "$1"' sh {}"#) == true)
    }

    @Test(arguments: [
        "sh -c a sh {}", "bash script -c {}", "fish -c a {}", "grep -c {}", "bash -o pipefail -c a _ x{}",
    ])
    func aRecordMayBeAShellsArgument(command: String) throws {
        #expect(try settings("1s -x " + command).command?.template.hasPlaceholder == true)
    }

    @Test(arguments: ["10k/s", "10k/s --ramp 1s=10k/s"]) func commandsReachAFastRate(pace: String) throws {
        let rig = try Rig("\(pace) -x 0")
        rig.launcher.duration = { _ in .microseconds(40) }
        #expect(rig.play(lines(1...1001)).milliseconds.last == 100)
    }
}
