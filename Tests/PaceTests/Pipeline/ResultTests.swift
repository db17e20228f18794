import Foundation
import Testing

@testable import PaceTool
@testable import Pacing
@testable import Records
@testable import Results
@testable import Resuming

@Suite struct ResultTests {
    /// The command for the record `a` takes nine seconds, and any other command takes one.
    func rig(_ options: String) throws -> Rig {
        let rig = try Rig(options)
        rig.launcher.duration = { s($0.hasPrefix("a") ? 9 : 1) }
        return rig
    }

    func timeline(_ rig: Rig) -> String {
        rig.results.writes.map { "\($0.text.dropLast())@\(Int($0.time.seconds))" }.joined(separator: " ")
    }

    @Test func aSlowCommandHoldsUpResultsButNoStarts() throws {
        let rig = try rig("0 -j 2 -k -x 0").play("a\nb\nc\nd\n")
        #expect(rig.milliseconds == [0, 0, 1000, 2000])
        #expect(timeline(rig) == "a@9 b@9 c@9 d@9")
    }

    @Test func withoutTheOrderEachResultGoesWhenItIsFinished() throws {
        #expect(try timeline(rig("0 -j 2 --tag -x 0").play("a\nb\n")) == "b\tb@1 a\ta@9")
    }

    @Test func aRecordCountsAsReleasedOnlyWhenItsResultIsWritten() throws {
        let rig = try rig("0 -j 2 -k -x 0")
        rig.scheduler.at(s(5)) { #expect(rig.ledger.counts.released == 0) }
        #expect(rig.play("a\nb\n").ledger.counts.released == 2)
    }

    @Test func aFailedRecordHoldsNothingUpAndItsLastOutputGoesToStandardError() throws {
        let rig = try rig("0 -j 2 -k --retry 1 -x 0 b")
        rig.launcher.answer = { "\($0)\($1)" }
        rig.play("b\nc\n")
        #expect(timeline(rig) == "c1@3")
        #expect(rig.messages.text.hasPrefix("b2\npace: record 1 failed"))
    }

    @Test func theOutputOfAThrottledAttemptIsNoResult() throws {
        let rig = try rig("-q 0 -j 2 -k --backoff -x 0")
        rig.launcher.answer = { "\($0)\($1)" }
        rig.launcher.respond = { $0 == "b" && $1 == 1 ? "HTTP/1.1 429 No" : "" }
        rig.play("b\nc\n")
        #expect(rig.results.text == "b2\nc1\n" && rig.messages.text == "")
    }

    @Test func atAnEarlyEndTheFinishedResultsAreWrittenInOrder() throws {
        let rig = try rig("0 -j 2 -k -x 0")
        rig.scheduler.at(s(5), rig.interrupt)
        rig.play("b\na\nc\nd\n")
        #expect(rig.results.text == "b\nc\nd\n" && rig.undelivered == "a\n")
    }

    @Test func aResultThatNobodyTakesLeavesItsRecordUnsent() throws {
        let rig = try rig("0 -k -x 0")
        rig.results.room = 0
        rig.scheduler.at(s(5), rig.interrupt)
        rig.play("b\nc\n")
        #expect(rig.released == "b" && rig.ledger.counts.unsent == 2)
    }

    @Test func tooManyWaitingResultsHoldTheInputBack() throws {
        let rig = try rig("0 -j 2 -k --buffer-bytes 1M -x 0")
        rig.launcher.duration = { s($0.hasPrefix("a") ? 9 : 0) }
        rig.put("a\n" + lines(1...9000))
        rig.put("b\n", at: s(1))
        rig.put("c\n", at: s(2))
        rig.close(at: s(2))
        rig.scheduler.at(s(8)) { #expect(rig.ledger.counts.read <= 9002 && rig.feed.wanted == nil) }
        rig.scheduler.run()
        #expect(rig.results.text == "a\n" + lines(1...9000) + "b\nc\n")
    }

    @Test(arguments: [
        ("-k", "", ""), ("-k", "x", "x\n"), ("-k", "x\ny\n", "x\ny\n"), ("-k -d ,", "x\n", "x\n,"),
        ("--tag", "", "r\t\n"), ("--tag", "x\n\ny", "r\tx\nr\t\nr\ty\n"),
        ("-k -t elapsed", "x\ny\n", "1.000000 x\n1.000000 y\n"), ("-k -t elapsed", "", ""),
        ("--tag -t delta", "x\ny", "1.000000 r\tx\n0.000000 r\ty\n"),
    ])
    func theFormOfAResult(options: String, output: String, result: String) throws {
        let rig = try rig("0 \(options) -x 0")
        rig.launcher.answer = { _, _ in output }
        #expect(rig.play("r\n").results.text == result)
    }

    @Test(arguments: [
        ("=1+1", true), ("@x", true), ("-", true), ("+1-2", true), ("-inf", true), ("-5", false), ("+1.5e3", false),
        ("a=b", false), ("", false),
    ])
    func whatASpreadsheetWouldRun(cell: String, isFormula: Bool) {
        #expect(ResultColumn.isFormula(Array(cell.utf8), isWhole: true) == isFormula)
    }

    @Test func resultsWaitForRecordsThatAnEarlierRunLeftUntilALaterRecordIsRead() {
        var stillToDo = PositionSet()
        stillToDo.insert(1..<3)
        var order = InputOrder<Int>(stillToDo: stillToDo)
        order.add(3, at: 3)
        #expect(order.takeReady() == [])
        order.noteRead(2..<3)
        #expect(order.takeReady() == [])
        order.noteSettled(2..<3)
        #expect(order.takeReady() == [3])
    }

    /// The first record takes an hour, and the second has to wait for its key until then.
    @Test func commandsStopWhileTooManyResultsWait() throws {
        let rig = try Rig("-p 0 -k -j 4 --key ^. --jobs-per-key 1 --buffer-bytes 8M -x 0")
        rig.launcher.duration = { $0 == "a1\n" ? s(3600) : .zero }
        let input = "a1\na2\n" + (1...12000).map { "b\($0)\n" }.joined()
        rig.play(input)
        #expect((7000...8200).contains(rig.releases.count { $0.time < s(3600) }))
        #expect(rig.results.text == input && rig.reason == .finished)
    }
}
