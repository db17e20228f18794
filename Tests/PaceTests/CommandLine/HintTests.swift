import Foundation
import Messages
import Testing

@testable import CommandLine
@testable import Pacing

@Suite struct HintTests {
    @Test(arguments: [
        ("1s f -x echo {2}", "add --fields"), ("1s f -x echo {} -j 4", "put it before -x"),
        ("1s f -x ./send --state=s", "--state=s is passed to send"), ("1s urls.txt -x curl -s", "add --url {}"),
        ("1s f -x convert {} {.}.png", #"sh -c 'convert ... "${1%.*}"' sh {}"#), ("1s f -x cp {} {/}", "${1##*/}"),
        ("--limit 5/s --jitter 1s", "give a pace, such as 5/s"), ("0 --burst 5", "give a pace"),
        ("1MB/s", "use -L"), ("5", "write 5/s"), ("1s --batch 2 --batch-wait 1s -b 0", "raise -b"),
        ("--batch 2 --debounce 1s -b 0 -o drop-newest", "raise -b"),
    ])
    func aWrongGuessGetsOneHint(line: String, advice: String) throws {
        let hints = try settings(line).reports.hints
        #expect(hints.count == 1 && hints[0].contains(advice), "\(hints)")
    }

    @Test(arguments: [
        ("-x 0 {.id}", #"{"id":1}"#, "add --fields", true), ("-x 0 {.id}", "a", "add --fields", false),
        ("-x 0 x={:url}", "a", "{:url} is passed", true), ("-x 0 {:json}", "a", "{:json} is passed", true),
        ("-x 0 {id:url}", "name;ID", "add --csv", false),
        ("--fields -x 0 {id}", #"{"id":1}"#, "record, write {.id}", false),
        ("--json -x 0 {id}", #"{"id":1}"#, "add --fields and write {.id}; --json is about the output", false),
        ("--key-field .di", #"{"id":1}"#, "has the field .di, so they are all paced together", true),
        ("--key-field .id --key-field .b", #"{"id":1}"#, "has the field .b; check", true),
        ("--key x", "a", "has a key", false),
    ])
    func theFirstRecordsShowAMistake(options: String, record: String, advice: String, isNotice: Bool) throws {
        let counts = try [true, false].map { isWatched in
            try Rig("1s " + options, isWatched: isWatched).play(record + "\n").messages.writes.count {
                $0.text.contains(advice)
            }
        }
        #expect(counts == [1, isNotice ? 1 : 0])
    }

    @Test(arguments: ["-x 0 {name}", "--fields -x 0 {.id} {:json}", "-x 0 ${id}", "--key-field .id"])
    func aHealthyFirstRecordBringsNoAdvice(options: String) throws {
        let messages = try Rig("1s " + options, isWatched: true).play(#"{"id":1}"# + "\n").messages.writes
        #expect(!messages.contains { $0.text.contains("as it stands") || $0.text.contains("none of the first") })
    }

    @Test(arguments: [
        "1s f --fields -x echo {.host}", "1s f -x echo {} {\"a\":1} {name}", "1s f -x xargs -P 4", "-P 0 f -x a",
        "1s f.jsonl -x jq {id}", "1s f -x make -j 4", "1s f -x curl --data-binary @- http://h",
        "1s --tick -x curl http://h",
        "1s f.json -x curl -w %{http_code} {}", "1s f --workers 1 -x ./w {.}",
        "5/s --jitter 1s", "1s --burst 5", "-L 1M", "-p 1MB/s",
    ])
    func aRightCommandGetsNone(line: String) throws {
        #expect(try settings(line).reports.hints == [])
    }

    @Test(arguments: [("100/m", true, 1), ("100/m", false, 0), ("1s", true, 0), ("--limit 100/m", true, 0)])
    func droppingAtARateOffersALimit(pace: String, isWatched: Bool, hints: Int) throws {
        let rig = try Rig("-p --drop " + pace, isWatched: isWatched).play(lines(1...500))
        #expect(rig.messages.text.matches(of: /use --limit 100\/m --drop/).count == hints)
    }

    @Test(arguments: [("--backoff", "", 1), ("--backoff", "HTTP/1.1 404 No", 0), ("--backoff-on 9", "", 0)])
    func aFailureThatSaysNothingExplainsDescriptorThree(option: String, response: String, hints: Int) throws {
        let rig = try Rig("-p 0 \(option) -x 1 ab", isWatched: true)
        rig.launcher.respond = { _, _ in response }
        rig.play("a\nb\n")
        #expect(rig.messages.text.matches(of: /curl -D \/dev\/fd\/3, or .* exit 75/).count == hints)
    }

    @Test(needs("script"), onLinux("this form of script")) func aCommandThatWaitsForTypingOffersTicks() async throws {
        let run = try await sh(
            "script -qec 'pace 5s -x date' /dev/null; script -qec 'pace 5s -x date < /dev/null' /dev/null")
        #expect(run.out.matches(of: /add --tick/).count == 1)
    }

    @Test func aLoopIsAFileNamedSeveralTimes() {
        #expect(
            throws: Failure.usage(
                "--loop is not an option; to play a file again, name it several times, as in: pace 1s FILE FILE FILE")
        ) {
            try invocation("1s --loop f")
        }
    }

    @Test(arguments: [["5", "5", "5"], ["9", "2", "7"]])
    func aReplayOffersNoFieldThatDoesNotMoveForward(months: [String]) throws {
        let text = months.enumerated().map { "step \($0 * 3) of build_2026-0\($1)-01T10:00:00Z.log\n" }.joined()
        let message = try #require(Rig("-p --replay").play(text).ending?.failure?.message)
        let offers = message.components(separatedBy: "--time-format: ").dropFirst().joined()
        #expect(offers.contains("--time-format 'step") || offers.contains("--time-field 2"), "\(message)")
        #expect(!offers.contains("2026") && !offers.contains("10:00"), "\(message)")
    }

    @Test func aNumberAfterProgressThatBecomesThePaceBringsANotice() throws {
        let reports = try settings("-P 4 urls -x a").reports
        #expect(reports.notice?.hasSuffix("use -j 4") == true && reports.hints.isEmpty)
        #expect(try settings("4 -P urls -x a -P 4").reports.notice == nil)
    }
}
