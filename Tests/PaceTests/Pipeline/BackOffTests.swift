import Testing

@testable import PaceTool
@testable import Reports

@Suite struct BackOffTests {
    /// Answers 429 to the first attempts with each of some records.
    func refusing(_ records: String, times: Int = 1, wait: Int? = nil) -> (Rig) -> Void {
        {
            $0.launcher.respond = { text, attempt in
                records.contains(text.prefix(1)) && attempt <= times
                    ? "HTTP/2 429\n" + (wait.map { "Retry-After: \($0)" } ?? "") : ""
            }
        }
    }

    @Test func oneRefusalHoldsEveryoneAndItsRecordGoesFirst() throws {
        try expect(
            "1s -j 3 --backoff -x 0",
            input: "(abcd)|",
            output: "ab----bcd|", prepare: refusing("b", wait: 5))
    }

    @Test func withoutAWaitEachHoldInARowIsTwiceAsLong() throws {
        try expect(
            "0 --backoff -x 0",
            input: "a|",
            output: "aa-a---a|", prepare: refusing("a", times: 3))
    }

    @Test func attemptsFromBeforeAHoldDoNotDoubleIt() throws {
        try expect(
            "0 -j 3 --backoff --retry-delay 2s -x 2",
            input: "(abc)|",
            output: "(abc)---(abc)-|", prepare: refusing("abc"))
    }

    @Test func aHoldIsOneKeysAndItsRecordHoldsNoJob() throws {
        try expect(
            "0 --key . --backoff -x 2",
            input: "(aabc)|",
            output: "a-b-c--a-a-|",
            prepare: { rig in
                var isFirst = true
                rig.launcher.respond = { _, _ in exchange(&isFirst, with: false) ? "HTTP/2 429\nRetry-After: 5" : "" }
            })
    }

    @Test func aQuotaThatIsUsedUpHoldsTheNextStartAndEarnsNoCredit() throws {
        try expect(
            "60/m --backoff -x 0",
            input: "(abc)|",
            output: "a----bc|",
            prepare: { $0.launcher.respond = { text, _ in text == "a" ? "RateLimit: q;r=0;t=5" : "" } })
    }

    @Test func throttledTenTimesARecordFailsAndHasUsedNoRetry() throws {
        let rig = try Rig("-p 0 --backoff --retry 1 -x 0 b")
        rig.launcher.respond = { text, attempt in text == "a" || attempt <= 2 ? "HTTP/2 429\nRetry-After: 1" : "" }
        #expect(rig.play("a\nb\n").released == "a a a a a a a a a a b b b b")
        #expect(rig.messages.text.hasPrefix("pace: record 1: the server answered 429; holding all commands for 1.0s\n"))
        #expect(
            rig.messages.text.contains("record 1 failed after 10 attempts") && rig.pipeline.statistics.throttled == 12)
    }

    @Test(arguments: [
        ("", 7201, true, "a"), ("", 7200, true, "a a b"), ("", 7201, false, "a a b"), ("--key .", 7201, true, "a b"),
    ])
    func aFiniteJobDoesNotSitOutALongHold(options: String, wait: Int, isFinite: Bool, released: String) throws {
        let rig = try Rig("-p 1s \(options) --backoff -x 0")
        refusing("a", wait: wait)(rig)
        rig.put("a\nb\n")
        rig.close(at: isFinite ? .zero : s(9000))
        rig.scheduler.run()
        #expect(
            (rig.released, rig.reason) == (
                released, released == "a a b" ? .finished : .postponed(until: s(wait), because: .hold(until: s(wait)))
            ))
        #expect(rig.ledger.counts.failed + rig.ledger.counts.waiting == 0)
    }

    @Test func aHaltComesAfterSoManyFailuresInARow() throws {
        try expect(
            "1s --halt-after 2 -x 0 acde",
            input: "(abcde)|",
            output: "abcd|")
    }

    @Test func aKeysCommandsRunInOrderAndOneThatRestsStallsNoOther() throws {
        let rig = try Rig("-p 0 --key ^. --jobs-per-key 1 --retry 1 --retry-delay 5s -x 1 !").play("a1!\na2\nb1\nb2\n")
        #expect((rig.released, rig.milliseconds) == ("a1! b1 b2 a1! a2", [0, 1000, 2000, 6000, 7000]))
    }

    @Test func aKeyHasNoMoreCommandsThanAllowed() throws {
        try expect(
            "0 --key . -j 9 --jobs-per-key 2 -x 2",
            input: "(aaab)|",
            output: "(aab)-a-|")
    }

    @Test func eachKeyHasItsOwnLimit() throws {
        try expect(
            "--key . --key-limit 2/5s --limit 3/2s",
            input: "(aaabb)|",
            output: "(aab)-b--a|")
    }

    @Test(arguments: [
        ("10units/s", [0, 3000, 3500, 3500]), ("--limit 35units/9s", [0, 0, 0, 9000]),
        ("--limit 34units/9s --batch 9", [0, 9000, 9000, 9000]),
        ("10units/s --batch 2", [0, 0, 3500, 3500]), ("10units/s --burst 35", [0, 0, 100, 100]),
        ("10units/s --share x --store s", [0, 3000, 3500, 3500]),
        ("--limit 34units/9s --batch 9 --share x --store s", [0, 9000, 9000, 9000]),
    ])
    func unitsCountAsBytesDo(rules: String, times: [Int]) throws {
        #expect(try Rig("-p --cost-field 1 " + rules).play("30\n4.2\n0\n1\n").milliseconds == times)
    }

    @Test(arguments: ["", "--batch 3", "--key-field 2", "-x 0"]) func aBadCostFailsAloneAndTakesNoTurn(options: String)
        throws
    {
        let rig = try Rig("-p 1s --limit 9units/s --cost-field .n " + options).play(
            #"{"n":-1}\#n{"n":1}\#n{}\#n{"n":10}\#n{"n":"x"}\#n{"n":"2"}\#n"#)
        #expect((rig.released, rig.milliseconds, rig.ledger.counts.failed) == (#"{"n":1} {"n":"2"}"#, [0, 1000], 4))
        #expect(
            ["is negative", "no cost in field .n", "more than the limit 9units/s", "not a number"].allSatisfy(
                rig.messages.text.contains))
    }

    @Test func aSuccessEndsTheDoubling() throws {
        try expect(
            "0 --backoff --retry-delay 2s -x 0",
            input: "(ab)|",
            output: "a-(ab)-b|", prepare: refusing("ab"))
    }

    @Test func aLongHoldLetsRunningCommandsKeepTheirRetries() throws {
        let rig = try Rig("-p 1s --key . -j 2 --backoff --retry 1 -x 5 b")
        refusing("a", wait: 9000)(rig)
        rig.put("a\n")
        rig.put("b\n", at: s(1))
        rig.close(at: s(1))
        rig.scheduler.run()
        #expect((rig.released, rig.reason) == ("a b b", .postponed(until: s(9005), because: .hold(until: s(9005)))))
    }

    @Test func aThrottledRecordGoesBeforeACheaperOne() throws {
        let rig = try Rig("-p --limit 9units/9s --cost-field 1 --backoff -x 0")
        refusing("8", wait: 1)(rig)
        #expect(rig.play("8\n1\n").released == "8 8 1")
    }

    @Test func furtherSignsOfThrottlingCanBeNamed() throws {
        try expect(
            "0 --backoff-on 403,1 --retry-delay 2s -x 0",
            input: "(ab)|",
            output: "a-(ab)|",
            prepare: { $0.launcher.respond = { text, attempt in text == "a" && attempt == 1 ? "HTTP/2 403" : "" } })
        let rig = try Rig("-p 0 --backoff-on 1 -x 0 a")
        rig.launcher.respond = { _, _ in "" }
        #expect(rig.play("a\n").pipeline.statistics.throttled == 10)
    }

    @Test(arguments: ["0", "256", "399", "403,", "timeout"]) func aSignThatCannotBeOneIsRefused(list: String) {
        #expect(throws: (any Error).self) { try invocation("1s --backoff-on \(list) -x true") }
    }

    @Test func aWaitThatProvesTooShortIsNotBelievedAgain() throws {
        try expect(
            "0 --backoff -x 0",
            input: "a|",
            output: "(aa)-a---a|", prepare: refusing("a", times: 3, wait: 0))
    }

    @Test(arguments: [nil, 0]) func aRecordThatIsAlwaysRefusedDelaysOnlyItself(wait: Int?) throws {
        let rig = try Rig("-p 1s -j 2 --backoff -x 0")
        refusing("a", times: .max, wait: wait)(rig)
        rig.play("a\nb\nc\nd\ne\nf\ng\n")
        #expect(rig.released.hasPrefix("a a b a c d e a f g a"))
        #expect(rig.milliseconds.prefix(10) == [0, 1000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, 10000])
        #expect((rig.ledger.counts.released, rig.ledger.counts.failed, rig.pipeline.statistics.throttled) == (6, 1, 10))
    }

    @Test func twoSuchRecordsDoNotKeepEachOtherInFront() throws {
        let rig = try Rig("-p 1s -j 2 --backoff -x 1")
        refusing("ab", times: .max)(rig)
        let others = rig.play("a\nb\nc\nd\n").releases.filter { $0.text > "b" }
        #expect(others.count == 2 && others.allSatisfy { $0.time < s(30) })
    }

    @Test func whenTheOtherRecordIsRefusedTooTheHoldsGoOnDoubling() throws {
        let rig = try Rig("-p 1s -j 2 --backoff -x 0")
        rig.launcher.respond = { [unowned rig] _, _ in rig.scheduler.now < s(10) ? "HTTP/2 503" : "" }
        rig.play("a\nb\nc\n")
        #expect((rig.released, rig.milliseconds) == ("a a b b c a b", [0, 1000, 3000, 7000, 15000, 16000, 17000]))
    }

    @Test func aServerThatRefusesEveryoneStillLeadsToAHalt() throws {
        let rig = try Rig("-p 1s -j 2 --backoff --halt -x 0")
        rig.launcher.respond = { _, _ in "HTTP/2 503" }
        #expect(rig.play(lines(1...100)).reason == .halted && rig.releases.count < 25)
    }

    @Test(arguments: ["", "-j 2 --key x --jobs-per-key 1"]) func aStrictOrderStaysStrict(options: String) throws {
        let rig = try Rig("-p 1s \(options) --backoff -x 0")
        refusing("b", times: 4)(rig)
        #expect(rig.play("a\nb\nc\n").released == "a b b b b b c")
        #expect(rig.messages.text.matches(of: /record 2: the server answered 429/).count == 4)
    }

    @Test(arguments: ["", "-j 4"]) func aServerThatRefusesEveryRecordEndsTheJob(jobs: String) throws {
        let rig = try Rig("-p 0 --backoff \(jobs) -x 0")
        refusing("abcdef", times: .max)(rig)
        rig.play("a\nb\nc\nd\ne\nf\n")
        #expect(rig.reason == .refused(reason: "the server answered 429"))
        #expect((rig.ledger.counts.failed, rig.ledger.counts.unsent) == (1, 5))
        if jobs.isEmpty { #expect(rig.released == "a a a a a a a a a a b b b") }
    }

    @Test func aSuccessInBetweenShowsThatOnlySomeRecordsAreRefused() throws {
        let rig = try Rig("-p 0 --backoff -x 0")
        refusing("ac", times: .max)(rig)
        #expect(rig.play("a\nb\nc\nd\n").reason == .finished && rig.ledger.counts.failed == 2)
    }

    @Test func theOtherKeysFinishBeforeARefusedKeyEndsTheJob() throws {
        let rig = try Rig("-p 1h --key ^. --backoff -x 0")
        refusing("a", times: .max)(rig)
        rig.play("a1\na2\na3\n" + String(repeating: "b\n", count: 30))
        #expect(rig.reason == .refused(reason: "the server answered 429"))
        #expect((rig.ledger.counts.released, rig.undelivered) == (30, "a1\na2\na3\n"))
    }

    @Test func liveInputIsNeverGivenUp() throws {
        let rig = try Rig("-p 0 --backoff -x 0")
        refusing("abc", times: .max)(rig)
        rig.put("a\nb\nc\n")
        rig.scheduler.run()
        #expect(rig.reason == nil && rig.ledger.counts.failed == 3)
    }
}
