import Foundation
import Testing

@testable import CommandLine
@testable import Pacing

@Suite struct HintTests {
    @Test(arguments: [
        ("1s f -x echo {.host}", "add --fields"),
        ("-P 4 urls -x a", "4 is a pace of 4 seconds; to run 4 commands at once, use -j 4"),
        ("--limit 5/s --jitter 1s", "give a pace, such as 5/s"), ("0 --burst 5", "give a pace"),
        ("1MB/s", "use -L"), ("5", "write 5/s"), ("1s --batch 2 --batch-wait 1s -b 0", "raise -b"),
        ("--batch 2 --debounce 1s -b 0 -o drop-newest", "raise -b"),
    ])
    func aWrongGuessGetsOneHint(line: String, advice: String) throws {
        let hints = try settings(line).reports.hints
        #expect(hints.count == 1 && hints[0].contains(advice), "\(hints)")
    }

    @Test(arguments: [
        "1s f --fields -x echo {.host}", "1s f -x echo {} {\"a\":1} {name}", "1s f -x xargs -P 4", "-P 0 f -x a",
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
}
