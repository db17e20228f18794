import Testing

@testable import Input
@testable import Pacing

/// What --id does to the turns of one run.
@Suite struct IDPacingTests {
    @Test func aRepeatTakesNoTurn() throws {
        try expect("2s --id 0", input: "(aaba)--(bc)|", output: "a-b-c|")
    }

    @Test func aRecordWithoutAnIDFailsWithoutATurn() throws {
        let rig = try Rig("-p 1s --id 2 --stats").play("a 1\nb\n\nc 1\nd 2\n")
        #expect(rig.output.text == "a 1\n\nd 2\n" && rig.milliseconds == [0, 2000])
        #expect(rig.messages.text == "pace: record 2 failed: it has no field 2, which --id needs\n")
        #expect(rig.ledger.counts == Ledger.Counts(read: 4, released: 3, failed: 1, skipped: 1))
        #expect(rig.undelivered == "b\n")
    }

    @Test func severalFieldsMakeOneID() throws {
        let rig = try Rig("-p 0 --id 1 --id 2 --field-separator ,").play("a,bc\nab,c\na,bc,x\n,a\na,\n")
        #expect(rig.released == "a,bc ab,c ,a a,")
    }

    @Test(arguments: [("", "a b"), ("-f", "a b a")])
    func aFailedIDComesAgainOnlyWhenFollowing(option: String, tried: String) throws {
        let rig = try Rig("-pq 0 --id 0 \(option) -x 1 a")
        rig.put("a\nb\na\n")
        rig.put("a\nb\n", at: s(5))
        rig.close(at: s(5))
        rig.scheduler.run()
        #expect(rig.released == tried)
    }

    @Test func theInputIsReadAgainWhenNothingRunsOrWaits() throws {
        let rig = try Rig("-pq 1s -j 2 --id 0 --retry 1 --retry-delay 4s -x 3")
        rig.launcher.fails = { text, attempt in text == "b\n" && attempt == 1 }
        rig.onSettle = { [unowned rig] in if $0.parcels[0].string == "a\n" { rig.append("b\nc\na\n") } }
        rig.play("a\nb\n")
        #expect(rig.released == "a b b c" && rig.milliseconds == [0, 1000, 8000, 11000])
        #expect(rig.ending?.time == s(14) && rig.reason == .finished)
    }

    @Test func aBatchDoesNotWaitForAnInputThatRests() throws {
        let rig = try Rig("-p 0 --id 0 --batch 9 --batch-wait 1h -x 1")
        rig.onSettle = { [unowned rig] _ in rig.append("c\n") }
        #expect(rig.play("a\nb\n").milliseconds == [0, 0, 1000])
    }

    @Test func aLongHoldEndsARunWhoseInputRests() throws {
        let rig = try Rig("-pq 0 --id 0 --key . --backoff -x 1")
        rig.launcher.respond = { _, _ in "HTTP/1.1 429\nRetry-After: 86400\n" }
        rig.launcher.fails = { _, _ in true }
        #expect(rig.play("a\n").ending?.time == s(1) && rig.ledger.counts.unsent == 1)
    }
}
