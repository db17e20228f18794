import Pacing
import Units

/// Decides the result of an attempt from how the command ended and from the responses that the command reported.
package struct Judge {
    package enum Cause: Hashable, Sendable {
        case exit(Int)
        case timeout
    }

    struct Ruling: Equatable {
        let result: AttemptResult
        /// How long the server has asked pace to wait before the next request.
        let wait: Time?
        /// A quota reset, as the server wrote it, that was ignored because it is implausibly far in the future.
        var ignoredReset: String?
        /// The status of a redirect that was not followed, and counts as a success all the same.
        var acceptedRedirect: Int?
    }

    /// The exit codes and HTTP statuses that mean throttling. Exit codes end at 255 and HTTP errors begin at 400, so
    /// one set can hold both.
    private static let signsOfThrottling: Set = [75, 429, 503, 529]
    private static let redirects = [301, 302, 303, 307, 308]
    private static let challenges = [401, 407]

    /// The failures that are retried. `nil` means that every failure is retried.
    package var retriesOn: Set<Cause>?
    /// The exit codes and HTTP statuses that the user has named as throttling.
    package var furtherSignsOfThrottling: Set<Int> = []
    /// Whether a command gets a batch as separate arguments, and so may make a request for each record.
    package var expectsResponsePerRecord = false
    /// Whether the command is known to follow redirects, so that only the last response can be an unfollowed one.
    package var followsRedirects = false
    /// Whether the output of a command is kept as its result.
    package var collectsResults = false
    /// What to tell the user if a command fails, and no command has written anything to descriptor 3.
    package var hintAtSilentFailure: String?

    package init() {}

    /// Whether the user has named an exit code as a sign of throttling.
    package var knowsThrottlingByExitCode: Bool { furtherSignsOfThrottling.contains { $0 < 256 } }

    /// - Parameter now: The time since 1970.
    func ruling(on verdict: Verdict, at now: Time) -> Ruling {
        if let wait = verdict.retryAfter, let reason = verdict.fault {
            return Ruling(result: .throttled(reason: reason), wait: wait)
        }
        guard let log = verdict.responses else { return Ruling(result: resultOfExit(verdict), wait: nil) }
        let answers = responsesThatCount(in: log).map {
            (status: $0.status ?? 0, waits: NamedWaits(in: $0, at: now))
        }
        let refusals = answers.filter { isRefusal($0.status, $0.waits) }
        let exitsThrottled = !verdict.hasTimedOut && verdict.status.map(isSignOfThrottling) == true
        let ignoredReset = answers.lazy.compactMap(\.waits.ignoredReset).first

        if let reason = refusals.first.map({ Self.answer($0.status, in: verdict) })
            ?? (exitsThrottled ? verdict.fault : nil)
        {
            let waits = refusals.map(\.waits.afterRefusal) + [answers.last?.waits.afterRefusal]
            return Ruling(
                result: .throttled(reason: reason), wait: waits.compactMap { $0 }.max(), ignoredReset: ignoredReset)
        }
        let statuses = answers.map(\.status)
        let result = result(of: verdict, statuses: statuses)
        // With other statuses, such as 202, Retry-After says when to ask for that one result.
        let waits = answers.map { $0.status == 200 ? $0.waits.retryAfter : nil } + [answers.last?.waits.quotaReset]
        return Ruling(
            result: result, wait: waits.compactMap { $0 }.max(), ignoredReset: ignoredReset,
            acceptedRedirect: result == .succeeded ? statuses.first(where: Self.redirects.contains) : nil)
    }

    /// The responses that decide the result. The last response is always among them, and is the last element.
    private func responsesThatCount(in log: ResponseLog) -> [Response] {
        guard expectsResponsePerRecord else { return [log.last] }
        let earlier = log.earlier.sorted { $0.key < $1.key }.filter { status, _ in
            if Self.redirects.contains(status) { return !followsRedirects }
            return status >= 400 && !Self.challenges.contains(status)
        }
        return earlier.map(\.value) + [log.last]
    }

    private func isSignOfThrottling(_ number: Int) -> Bool {
        Self.signsOfThrottling.contains(number) || furtherSignsOfThrottling.contains(number)
    }

    private func isRefusal(_ status: Int, _ waits: NamedWaits) -> Bool {
        guard status >= 400 else { return false }
        return isSignOfThrottling(status) || waits.retryAfter ?? .zero > .zero
            || status == 403 && waits.quotaReset != nil
    }

    private func result(of verdict: Verdict, statuses: [Int]) -> AttemptResult {
        if let status = statuses.first(where: { $0 == 408 || $0 == 425 || $0 >= 500 }) {
            return .failed(reason: Self.answer(status, in: verdict), mayRetry: true, wasKilled: false)
        }
        if let status = statuses.first(where: { $0 >= 400 }) {
            return .failed(reason: Self.answer(status, in: verdict), mayRetry: false, wasKilled: false)
        }
        if verdict.fault == nil, let reason = statuses.lazy.compactMap(objection).first {
            return .failed(reason: reason, mayRetry: false, wasKilled: false)
        }
        return resultOfExit(verdict)
    }

    /// Why a redirect that was not followed is a failure, if it is one. A form answers a POST with 302 or 303, but an
    /// expired login brings a 302 too.
    private func objection(toRedirect status: Int) -> String? {
        let consequence: String
        switch status {
        case 301, 307, 308: consequence = "the request was not carried out"
        case 302 where collectsResults: consequence = "its body is not the result, and a POST may have been carried out"
        default: return nil
        }
        return "\(Self.answer(status)), so \(consequence); \(Self.adviceOnRedirects)"
    }

    static let adviceOnRedirects = "correct the URL, or give curl -L when fetching pages"

    private func resultOfExit(_ verdict: Verdict) -> AttemptResult {
        guard let fault = verdict.fault else { return .succeeded }
        let cause: Cause? = verdict.hasTimedOut ? .timeout : verdict.status.map(Cause.exit)
        let mayRetry = cause.flatMap { retriesOn?.contains($0) } ?? true
        return .failed(reason: fault, mayRetry: mayRetry, wasKilled: verdict.wasKilled)
    }

    private static func answer(_ status: Int) -> String { "the server answered \(status)" }

    private static func answer(_ status: Int, in verdict: Verdict) -> String {
        answer(status) + (verdict.explanation.map { ": \($0)" } ?? "")
    }
}
