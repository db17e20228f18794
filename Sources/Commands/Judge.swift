import Pacing

/// Tells from how a command ended, and from the response that it reported, what its attempt has come to.
package struct Judge {
    package enum Cause: Hashable, Sendable {
        case exit(Int)
        case timeout
    }

    private static let temporaryFailure = 75

    /// The failures that are worth another try, unless all are.
    package var retriesOn: Set<Cause>?

    package init() {}

    /// - Parameter now: The time since 1970.
    func outcome(of verdict: Verdict, at now: Duration) -> (result: AttemptResult, wait: Duration?) {
        let (status, wait) = (verdict.response?.status ?? 0, verdict.response?.namedWait(at: now))
        let answer = "the server answered \(status)"
        if [429, 503, 529].contains(status) || status == 403 && wait != nil {
            return (.throttled(reason: answer), wait)
        }
        let reset = verdict.response?.quotaReset(at: now)
        if status >= 400 {
            return (
                .failed(reason: answer, mayRetry: [408, 425].contains(status) || status >= 500, wasKilled: false), reset
            )
        }
        guard let fault = verdict.fault else { return (.succeeded, reset) }
        if verdict.response != nil, verdict.status == Self.temporaryFailure, !verdict.hasTimedOut {
            return (.throttled(reason: fault), wait)
        }
        let cause: Cause? = verdict.hasTimedOut ? .timeout : verdict.status.map(Cause.exit)
        return (
            .failed(
                reason: fault, mayRetry: cause.flatMap { retriesOn?.contains($0) } ?? true, wasKilled: verdict.wasKilled
            ), reset
        )
    }
}
