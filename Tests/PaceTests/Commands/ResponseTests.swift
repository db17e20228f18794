import Testing
import Units

@testable import Commands
@testable import Pacing

@Suite struct ResponseTests {
    /// 2026-12-25T10:18:50Z.
    let now = s(1_798_193_930)

    func outcome(_ text: String, exit: Int = 0, judge: Judge = Judge()) -> (
        result: AttemptResult, wait: Time?
    ) {
        var verdict = Verdict(status: exit, fault: exit == 0 ? nil : "exit")
        verdict.responses = ResponseLog(text)
        let ruling = judge.ruling(on: verdict, at: now)
        return (ruling.result, ruling.wait)
    }

    func kind(of result: AttemptResult) -> String {
        switch result {
        case .succeeded: "succeeded"
        case .throttled: "throttled"
        case .failed(_, let mayRetry, _): mayRetry ? "retried" : "final"
        }
    }

    @Test(
        arguments: [
            ("Retry-After: 30", 30000), ("retry-after:1.5", 1500), ("Retry-After: 9\nretry-after-ms: 250", 250),
            ("Retry-After: Fri, 25 Dec 2026 10:19:00 GMT", 10000),
            ("Retry-After: Friday, 25-Dec-26 10:19:00 GMT", 10000),
            ("Retry-After: Fri Dec 25 10:19:00 2026", 10000), ("Retry-After: Fri, 25 Dec 2026 10:00:00 GMT", 0),
            ("Date: Sun, 06 Nov 1994 08:49:37 GMT\nRetry-After: Sun, 06 Nov 1994 08:49:39 GMT", 2000),
            ("Retry-After: 3\nRateLimit-Remaining: 0\nRateLimit-Reset: 7", 3000), ("Retry-After: 1e9", nil),
            ("Retry-After: -1", nil), ("x-ms-retry-after-ms: 40", 40), ("retry-after-ms: 5\n\nRetry-After: 2", 2000),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 2764801", nil),
            ("Retry-After: 99999999999999999999", 31_622_400_000),
            ("X-RateLimit-Remaining: 1\nX-RateLimit-Reset: 7", nil),
            ("Retry-After: 1798193940", 10000), ("Retry-After: 1798193930250", 250), ("Retry-After: 1000000000", 0),
            ("X-Retry-After: 4", 4000), ("X-RateLimit-Retry-After: 5", 5000), ("X-RateLimit-Reset: 1798193936", 6000),
            ("Retry-After: 0\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 7", 7000),
            ("Retry-After: 2\nX-Retry-After: 4\nX-RateLimit-Reset: 9", 2000), ("RateLimit: default;a=0;w=30", 30000),
            ("x-app-limit-24hour-remaining: 0\nx-app-limit-24hour-reset: 1798197530", 3_600_000),
        ] as [(String, Int?)])
    func aRefusalNamesItsWait(headers: String, milliseconds: Int?) {
        let outcome = outcome("HTTP/1.1 429 Too Many\r\n" + headers.replacing("\n", with: "\r\n") + "\r\n\r\n")
        #expect(outcome == (.throttled(reason: "the server answered 429"), milliseconds.map(ms)))
    }

    @Test(arguments: ["Retry-After: 0", "X-Retry-After: 4", "X-RateLimit-Reset: 7"], [200, 403, 404])
    func aHeaderThatComesWithEveryAnswerMakesNoRefusal(header: String, status: Int) {
        let outcome = outcome("HTTP/1.1 \(status) Any\r\n\(header)\r\n\r\n")
        #expect(kind(of: outcome.result) == (status == 200 ? "succeeded" : "final") && outcome.wait ?? .zero == .zero)
    }

    @Test(
        arguments: [
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 7", 7000),
            ("x-rate-limit-remaining: 0.0\nx-rate-limit-reset: 1798193990", 60000),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798193930500", 500),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798193990\nX-RateLimit-Reset-After: 1.25", 1250),
            ("Date: Fri, 25 Dec 2026 10:19:45 GMT\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798193990", 5000),
            (
                "x-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: 6m0s\nx-ratelimit-remaining-requests: 0\nx-ratelimit-reset-requests: 12ms",
                360_000
            ),
            (
                "x-ratelimit-remaining-tokens: 5\nx-ratelimit-reset-tokens: 6m0s\nx-ratelimit-remaining-requests: 0\nx-ratelimit-reset-requests: 12ms",
                12
            ),
            ("a-ratelimit-requests-remaining: 0\na-ratelimit-requests-reset: 2026-12-25T11:19:00+01:00", 10000),
            ("X-RateLimit-Remaining: 0, 900\nX-RateLimit-Reset: 1, 1419704", 1000),
            (#"RateLimit: "day";r=5;t=900, "burst";r=0;t=30"#, 30000),
            ("RateLimit: limit=10, remaining=0, reset=4", 4000),
            ("X-RateLimit-Limit: 50, 0\nX-RateLimit-Remaining: 49, 0\nX-RateLimit-Reset: 1, 1574023", nil),
            ("X-RateLimit-Limit: 50, 0\nX-RateLimit-Remaining: 0, 0\nX-RateLimit-Reset: 1, 1574023", 1000),
            ("x-ratelimit-limit-tokens: 0\nx-ratelimit-remaining-tokens: 0\nx-ratelimit-reset-tokens: 6m0s", nil),
            ("RateLimit: limit=0, remaining=0, reset=4", nil),
            (
                "RateLimit-Policy: \"a\";q=0\nRateLimit-Policy: \"b\";q=5\nRateLimit: \"a\";r=0;t=30, \"b\";r=0;t=2",
                2000
            ),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798193932000000", 2000),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798193932000000000", 2000),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 2764800", 2_764_800_000),
            ("X-RateLimit-Remaining: 0, 0\nX-RateLimit-Reset: 3, 2764801", 3000),
            ("Retry-After: 5", 5000), ("Age: 3\nRetry-After: 5", nil),
            ("Age: 3\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 7", nil),
            ("Age: 0\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 7", 7000),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 2026-12-25T10:20Z", 70000),
            ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 2026-12-25T11:20+01:00", 70000),
            ("X-Remaining: 0\nX-Reset: 7", nil), ("X-RateLimit-Remaining: 0", nil),
        ] as [(String, Int?)])
    func aQuotaThatIsUsedUpHoldsAfterASuccessToo(headers: String, milliseconds: Int?) {
        #expect(outcome("HTTP/2 200 \n" + headers) == (.succeeded, milliseconds.map(ms)))
    }

    @Test(arguments: [
        ("HTTP/2 503", 0, "throttled"), ("HTTP/2 529", 22, "throttled"),
        ("HTTP/2 403\nRetry-After: 1", 22, "throttled"),
        ("", 75, "throttled"), ("HTTP/2 403", 0, "final"), ("HTTP/2 404", 7, "final"), ("HTTP/2 404", 75, "throttled"),
        ("HTTP/2 408", 0, "retried"), ("HTTP/2 425", 22, "retried"), ("HTTP/2 500", 22, "retried"),
        ("HTTP/2 200", 7, "retried"),
        ("HTTP/2 200", 22, "final"), ("HTTP/2 429\n\nHTTP/2 200\n\n", 0, "succeeded"),
        ("\0\u{1B}rubbish: HTTP/", 0, "succeeded"),
        ("HTTP/2 403\n\nRetry-After: 1", 0, "throttled"), ("HTTP/2 413\nRetry-After: 1", 22, "throttled"),
        ("HTTP/2 502\nx-ms-retry-after-ms: 1", 0, "throttled"), ("HTTP/2 302\nRetry-After: 1", 0, "succeeded"),
        ("HTTP/2 404\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 7", 0, "final"),
        ("HTTP/2 301", 0, "final"), ("HTTP/2 303", 0, "succeeded"), ("HTTP/2 307", 0, "final"),
        ("HTTP/2 308", 7, "retried"), ("HTTP/2 308\n\nHTTP/2 200", 0, "succeeded"),
    ])
    func statusAndExitCodeDecide(text: String, exit: Int, expected: String) {
        var judge = Judge()
        judge.retriesOn = [.exit(7)]
        #expect(kind(of: outcome(text, exit: exit, judge: judge).result) == expected)
    }

    @Test(arguments: [
        ([429, 200], "throttled"), ([404, 200], "final"), ([404, 500], "retried"), ([404, 429], "throttled"),
        ([401, 200, 407, 200], "succeeded"), ([200, 401], "final"), ([200, 307, 200], "final"), ([301, 200], "final"),
        ([302, 303, 200], "succeeded"),
        ([307, 200], "final"), ([100, 308, 100, 200], "final"),
    ])
    func everyResponseCountsWhereTwoRecordsAreArguments(statuses: [Int], expected: String) {
        var judge = Judge()
        judge.expectsResponsePerRecord = true
        let text = statuses.map { "HTTP/1.1 \($0)\r\n\r\n" }.joined()
        #expect(kind(of: outcome(text, judge: judge).result) == expected)
    }

    @Test func aResetThatIsIgnoredIsToldOnce() throws {
        let rig = try Rig("-p 0 --backoff -x 0")
        rig.launcher.respond = { _, _ in "HTTP/2 200\nRateLimit: q;r=0;t=9000000" }
        #expect(rig.play("a\nb\n").milliseconds == [0, 0])
        #expect(rig.messages.text.matches(of: /more than 32d away/).count == 1)
    }

    @Test(arguments: [
        ("curl -fsSL", true), ("/usr/bin/curl --location", true), ("curl -fsS", false), ("curl -oLog", false),
        ("curl -H -L", false), ("curl -L --no-location", false), ("wget -L", false), ("timeout 5 curl -L", true),
    ])
    func aRedirectInABatchIsFollowedOnlyByCurlWithL(command: String, isFollowed: Bool) throws {
        let judge = try #require(try settings("0 --backoff --batch 2 -x \(command) -D /dev/fd/3 {}").command?.judge)
        let result = outcome("HTTP/2 307\n\nHTTP/2 200\n\nHTTP/2 200\n\n", judge: judge).result
        #expect(kind(of: result) == (isFollowed ? "succeeded" : "final"))
    }

    @Test(arguments: [(302, "-k", 2), (303, "-k", 0), (302, "", 0), (301, "", 2)])
    func a302FailsOnlyWhenItsBodyWouldBeTheResult(status: Int, options: String, failed: Int) throws {
        let rig = try Rig("-p 0 --backoff \(options) -x 0")
        rig.launcher.respond = { _, _ in "HTTP/2 \(status)" }
        #expect(rig.play("a\nb\n").ledger.counts.failed == failed)
        #expect(rig.messages.text.matches(of: /correct the URL, or give curl -L/).count == max(failed, 1))
        #expect(rig.messages.text.contains("a POST may have been") == (status == 302 && failed > 0))
    }

    @Test(arguments: [
        ("--backoff -x curl -s --url {}", true), ("--adapt -x curl {}", true), ("--backoff-on 418 -x curl {}", true),
        ("--backoff-on 22 -x curl -f {}", false), ("--backoff -x curl -sD/dev/fd/3 {}", false),
        ("--backoff -x curl -sK conf {}", false), ("--backoff -x ./send curl {}", false),
        ("--backoff -x env A=1 curl {}", true),
    ])
    func backingOffIsRefusedIfCurlTellsNothing(options: String, isRefused: Bool) {
        let failure = Result { try settings("1s " + options) }
        #expect("\(failure)".contains("add -D /dev/fd/3") == isRefused)
    }

    @Test func onlyA200WithRetryAfterBeginsAHold() {
        #expect(outcome("HTTP/2 202\nRetry-After: 3600") == (.succeeded, nil))
    }
}
