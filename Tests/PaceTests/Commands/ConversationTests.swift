import Testing
import Units

@testable import Commands
@testable import Pacing

/// What pace makes of the lines that a worker prints.
@Suite struct ConversationTests {
    /// Reads `text` in pieces of `size`, while requests 1 and 12 are open.
    func read(_ text: String, size: Int = .max, longest: Int = 1000) -> AnswerReader.Harvest {
        var reader = AnswerReader(longestAnswer: longest)
        var all = AnswerReader.Harvest()
        func isOpen(_ seq: Int) -> Bool { [1, 12].contains(seq) && !all.answers.contains { $0.seq == seq } }
        var rest = Array(text.utf8)[...]
        var isOver = false
        while !isOver {
            isOver = rest.isEmpty
            let harvest =
                isOver
                ? reader.finish(isOpen: isOpen) : rest.prefix(size).withUnsafeBytes { reader.take($0, isOpen: isOpen) }
            all.answers += harvest.answers
            all.strays += harvest.strays
            rest = rest.dropFirst(size)
        }
        return all
    }

    func verdict(_ members: String) throws -> Verdict {
        try #require(read(#"{"seq":1\#(members)}"# + "\n").answers.first).verdict
    }

    func ruling(_ members: String) throws -> Judge.Ruling { Judge().ruling(on: try verdict(members), at: .zero) }

    @Test(arguments: [
        ("", ""), (#","output":"a\n\u00e9\ud83d\ude00""#, "a\né😀"),
        (#","output":{"a": [1,null]}"#, #"{"a": [1,null]}"#),
        (#","output":"a","error":"","http_status":0,"headers":[],"retry_after":0"#, "a"),
        (#","output":false"#, "false"), (#","output":null,"error":null,"status":null,"cost":null,"other":{}"#, ""),
        (#","status":0,"attempt":1,"record":"a""#, ""), (#","http_status":200,"headers":{},"output":1.50"#, "1.50"),
    ])
    func aSuccessHasItsOutput(members: String, output: String) throws {
        #expect(try ruling(members) == .init(result: .succeeded, wait: nil))
        #expect(try verdict(members).output == Array(output.utf8))
    }

    @Test func anObjectAsAnErrorDoesNotHideARefusal() throws {
        let result = try ruling(#","error":{"type":"rate"},"http_status":429"#).result
        #expect(result == .throttled(reason: #"the server answered 429: {"type":"rate"}"#))
    }

    @Test(
        arguments: [
            #"{"output":NaN,"seq":1}"#, #"{"output":[1,-Infinity],"seq":1}"#, #"{"seq":1,"score":NaN}"#,
            #"{"score":-Infinity,"seq":1}"#,
        ], [1, .max])
    func aWordThatIsNoJSONFailsItsAttempt(line: String, size: Int) {
        let answers = read(line + "\n", size: size).answers
        #expect(answers.map(\.seq) == [1] && answers[0].verdict.fault == "the worker's answer is not valid JSON")
    }

    @Test(arguments: [1, .max]) func aByteOrderMarkIsIgnored(size: Int) {
        let output = String(repeating: "a", count: 5000)
        let harvest = read("\u{FEFF}" + #"{"seq":1,"output":"\#(output)"}"# + "\n", size: size, longest: 9000)
        #expect(harvest.answers.map(\.verdict.output) == [Array(output.utf8)] && harvest.strays.isEmpty)
    }

    @Test(arguments: [
        (#","error":"no""#, 1, "no", true), (#","error":"no","status":0"#, 1, "no", true),
        (#","error":"no","status":3.0"#, 3, "no", true),
        (#","status":4"#, 4, "the worker answered with status 4", true),
        (#","error":{"code": 7}"#, 1, #"{"code": 7}"#, true),
        (#","http_status":500"#, 0, "the server answered 500", true),
        (#","http_status":404,"error":"no such model""#, 1, "the server answered 404: no such model", false),
        (#","output":NaN"#, 1, "the worker's answer is not valid JSON", true),
    ])
    func aFailureHasItsStatusAndReason(members: String, status: Int, reason: String, mayRetry: Bool) throws {
        #expect(try ruling(members).result == .failed(reason: reason, mayRetry: mayRetry, wasKilled: false))
        #expect(try verdict(members).status == status)
    }

    @Test(arguments: [
        (#","status":75"#, nil), (#","retry_after":1.5"#, 1500), (#","retry_after":0,"status":3"#, 0),
        (#","http_status":429"#, nil), (#","headers":{"Retry-After":"2"},"http_status":429"#, 2000),
        (#","http_status":503,"headers":{"retry-after":[3],"x":null}"#, 3000),
        (#","status":75,"headers":{"Retry-After":4}"#, 4000),
    ])
    func aThrottledAttemptHasItsWait(members: String, milliseconds: Int?) throws {
        let ruling = try ruling(members)
        guard case .throttled = ruling.result else { throw CancellationError() }
        #expect(ruling.wait == milliseconds.map(Time.milliseconds))
    }

    @Test func aSuccessMayUseUpAQuotaAndHaveACost() throws {
        let members = #","cost":7,"http_status":200,"headers":{"X-RateLimit-Remaining":"0","X-RateLimit-Reset":"9"}"#
        #expect(try ruling(members) == .init(result: .succeeded, wait: s(9)))
        #expect(try verdict(members).responses?.cost == Array("7".utf8))
    }

    @Test(arguments: [
        ("seq", #""1""#), ("error", "true"), ("error", "7"), ("status", #""0""#), ("status", "404"), ("status", "1.5"),
        ("retry_after", #""5""#), ("retry_after", "-1"), ("http_status", #""200""#), ("http_status", "1"),
        ("headers", "[1]"), ("headers", #"{"a":{}}"#), ("cost", #""7""#), ("output", #""\x""#),
    ])
    func aMemberOfTheWrongTypeIsNamed(name: String, value: String) throws {
        let verdict = try verdict(#","\#(name)":\#(value)"#)
        #expect(verdict.status == 1 && verdict.fault?.hasPrefix(#""\#(name)" in the worker's answer must be"#) == true)
    }

    @Test(arguments: [
        "", "ready", "{}", "[1]", "{'seq': 1}", #"{"seq":2}"#, #"{"seq":null}"#, #"{"a":{"seq":1}}"#, #"got {"seq":1}"#,
        #"{"seq":1} begins"#, #"{"seq":1,"id":"x","attempt":1,"record":"a"}"#, #"{"seq":1,"attempt":1,"output":null}"#,
    ])
    func anyOtherLineIsPassedOn(line: String) {
        let harvest = read(line + "\n")
        #expect(harvest.answers.isEmpty && harvest.strays == Array((line + "\n").utf8))
    }

    @Test(arguments: [1, 7, Int.max]) func onlyTheFirstAnswerCountsHoweverTheTextIsCut(size: Int) {
        let long = String(repeating: "x", count: 9000)
        let harvest = read("hello\n {\"seq\": 12}\r\n{\"seq\":12}\n\(long)\n{\"seq\":1}", size: size)
        #expect(harvest.answers.map(\.seq) == [12, 1])
        #expect(harvest.strays == Array("hello\n{\"seq\":12}\n\(long)\n".utf8))
    }

    @Test func halfAnAnswerAtTheEndIsNone() {
        #expect(read(#"{"seq":1,"output":"ab"#).answers.isEmpty)
    }

    @Test(
        arguments: [
            #"{"seq":12,"output":"TEXT"}"#, #"{"output":["TEXT",{"seq":1}],"seq":12}"#, #"{"log":"\"TEXT\\","seq":12}"#,
        ], [1, 50, Int.max])
    func anAnswerThatIsTooLongFailsItsOwnAttempt(line: String, size: Int) {
        let text = line.replacing("TEXT", with: String(repeating: "x}", count: 60)) + "\n{\"seq\":1}\n"
        let harvest = read(text, size: size, longest: 100)
        #expect(harvest.answers.map(\.seq) == [12, 1] && harvest.answers.map(\.verdict.status) == [1, 0])
        #expect(harvest.answers[0].verdict.fault?.contains("--max-record") == true && harvest.strays.isEmpty)
    }

    @Test func aLongRequestThatIsPrintedAgainFailsNothing() {
        let harvest = read(
            #"{"seq":1,"attempt":1,"record":"\#(String(repeating: "x", count: 9000))"}"# + "\n", size: 50)
        #expect(harvest.answers.isEmpty && harvest.strays.count < 5000 && harvest.strays.last == .newline)
    }
}
