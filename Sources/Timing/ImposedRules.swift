import Units

/// The rules of a schedule that others set while the run goes on: a server's hold, the rate and the number of open
/// attempts that the server seems to allow, and the turn that a store has named. Like the limits, nothing may loosen them.
package struct ImposedRules: Sendable {
    /// When a store expects the next turn of a key, and the end of any hold that other processes have put on the key.
    package struct StoreDenial: Sendable {
        package let nextTurn: Time
        package let heldUntil: Time?

        package init(nextTurn: Time, heldUntil: Time?) {
            self.nextTurn = nextTurn
            self.heldUntil = heldUntil
        }
    }

    package private(set) var hold = Hold()
    package internal(set) var storeDenial: StoreDenial?
    /// It is `nil` without --adapt.
    private var adaptiveRate: AdaptiveRate?
    private var adaptiveJobs = AdaptiveJobs()

    init(adapts: Bool) {
        adaptiveRate = adapts ? AdaptiveRate() : nil
    }

    /// The attempts a second that --adapt has arrived at.
    package var adaptedRate: Double? { adaptiveRate?.rate }
    /// How many attempts may be open, if refusals have shown a limit. Rises may have taken the number above -j.
    package var adaptedJobs: Int? { adaptiveJobs.number }
    /// The end of the hold, whether this process or another one was asked for it.
    package var heldUntil: Time { max(hold.opening, storeDenial?.heldUntil ?? .distantPast) }

    /// Nothing goes before this time.
    var opening: Time {
        let adapted = max(adaptiveRate?.opening ?? .distantPast, adaptiveJobs.opening)
        return max(hold.opening, storeDenial?.nextTurn ?? .distantPast, adapted)
    }

    mutating func noteTurn(at now: Time) { adaptiveRate?.noteTurn(at: now) }
    mutating func noteOpenAttempts(_ count: Int, at now: Time) { adaptiveJobs.noteOpen(count, at: now) }

    /// - Parameter ceiling: The attempts a second that the pace allows, if the pace counts attempts.
    mutating func note(_ attempt: AttemptReport, under backoff: Backoff, ceiling: Double?, at now: Time) -> Hold
        .Imposed?
    {
        guard case .refusal(let reason) = attempt.answer else {
            adaptiveRate?.noteSuccess(
                ofAttemptBegunAt: attempt.began, isAfterRefusals: attempt.beganAfterLatestHold, ceiling: ceiling,
                at: now)
            adaptiveJobs.noteAcceptance(of: attempt, at: now)
            return hold.noteAnswer(to: attempt, at: now)
        }
        if backoff.mayGiveUp, hold.isRefusedForGood(after: attempt) {
            if adaptiveRate != nil { adaptiveRate = AdaptiveRate() }
            return hold.giveUp(after: attempt, because: reason, at: now)
        }
        let firstHold = attempt.namedWait.flatMap { $0 > .zero ? $0 : nil } ?? backoff.delay(afterFailure: 1)
        let hadNumber = adaptedJobs != nil
        let finding = adaptiveJobs.noteRefusal(of: attempt, hold: firstHold, at: now)
        if !hadNumber, adaptedJobs != nil, adaptiveRate != nil {
            // The refusals so far have turned out to say nothing of the rate.
            adaptiveRate = AdaptiveRate()
        } else if attempt.beganAfterLatestHold, !attempt.isRefusedAlone, finding != .riseUndone {
            adaptiveRate?.noteRefusal(ofAttemptBegunAt: attempt.began, at: now)
        }
        return hold.noteRefusal(
            of: attempt, because: reason, finding: finding, isRateLowered: adaptiveRate?.isShutOut == false,
            guess: backoff.delay, at: now)
    }

    mutating func clearHold(at now: Time) -> Hold {
        hold.clear(at: now)
        storeDenial = nil
        return hold
    }

    mutating func resume(from history: ScheduleHistory) {
        if let saved = history.hold { hold.resume(from: saved) }
        guard adaptiveRate != nil, let rate = history.adaptedRate else { return }
        adaptiveRate = AdaptiveRate(rate: rate)
        if let turn = history.turns.last { noteTurn(at: turn.ended) }
    }
}

/// How long pace waits after a failure or a refusal, where the server names no wait.
package struct Backoff: Sendable {
    private static let longestDelay = Time.seconds(300)

    private let firstDelay: Time
    /// Whether a later run can get the records again, so that this one need not go on asking a server that refuses all.
    fileprivate let mayGiveUp: Bool

    package init(firstDelay: Time, mayGiveUp: Bool = false) {
        self.firstDelay = firstDelay
        self.mayGiveUp = mayGiveUp
    }

    /// The delay doubles with each failure in a row.
    package func delay(afterFailure number: Int) -> Time {
        min(firstDelay * (1 << min(number - 1, 40)), max(Self.longestDelay, firstDelay))
    }
}
