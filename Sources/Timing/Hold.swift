import Units

/// What an attempt has shown of the server that it called.
package struct AttemptReport {
    package enum Answer: Equatable {
        case success
        case failure
        /// The server has refused the attempt for coming too soon.
        case refusal(reason: String)
    }

    package let answer: Answer
    package let began: Time
    /// The position of the attempt's first record, for messages.
    package let position: Int
    /// The wait that the server named, or the reset of a quota that the attempt has used up.
    package var namedWait: Time?
    /// An attempt that began before the latest hold says nothing about whether that hold was long enough.
    package var beganAfterLatestHold = true
    /// How many attempts with these records had been refused in a row before this one.
    package var earlierRefusals = 0
    /// How many attempts with these records, this one included, have been refused since any record last succeeded. It
    /// is zero for records that have failed in an earlier run, because those must not stop a job for ever.
    package var refusalsSinceSuccess = 0
    /// Whether the records have no attempt left if this one is refused.
    package var isLastChance = false
    /// Whether other records get through while these are refused.
    package var isRefusedAlone = false
    /// Attempts are numbered from 1 as they begin. These are the numbers of this attempt, and of the last that has begun.
    package var serial = 1
    package var lastSerial = 1
    /// How many other attempts of the same key are still open.
    package var othersOpen = 0
    /// Whether one of those began after the same hold as this attempt, and so may yet show that attempts get through.
    package var hasOpenCompanion = false

    package init(_ answer: Answer, began: Time, position: Int) {
        self.answer = answer
        self.began = began
        self.position = position
    }
}

/// The time for which a server has asked to be left alone, or after a refusal is taken to want that.
package struct Hold: Sendable {
    /// How many holds and how many successes there have been. An attempt keeps a copy, to tell what has happened since.
    package struct Tally: Sendable {
        package fileprivate(set) var holds = 0
        package fileprivate(set) var successes = 0

        package init() {}
    }

    /// The wait that one attempt has led to.
    package struct Imposed: Equatable {
        package var length: Time
        /// What to tell the user, if the wait is worth a notice.
        package var reason: String?
        /// Whether the server may be refusing only these records, since no wait that it has named explains the refusal.
        package var maySpareOthers = false
        /// Whether the refusal is put down to the number of open attempts, and so does not count against its records.
        package var isExcused = false
        /// Whether the server is taken to refuse every record, so that the refusal is not that of these records.
        package var isForGood = false
    }

    /// A hold that no refusal has earned is worth a notice from this length on.
    private static let noticeableLength = Time.seconds(10)
    /// After one record has used up its refusals, this many refusals of another show that the server refuses them all.
    private static let refusalsToGiveUp = 3

    package private(set) var until = Time.distantPast
    package private(set) var tally = Tally()
    /// The server's last answer, once the server is taken to refuse for good. Nothing more then goes in this run.
    package private(set) var lastingRefusal: String?
    private var cause: String?
    /// The end of the wait that the server has named. `until` may be later, because pace has guessed a longer one.
    private var namedUntil = Time.distantPast
    /// How many holds have followed each other without an attempt that got through.
    private var streak = 0
    /// Whether a record has used up its refusals, and no attempt has succeeded since.
    private var hasExhaustedRecord = false
    /// Whether an attempt has succeeded since the latest hold began, and whether one did between that hold and the one before.
    private var hasSuccess = (sinceHold: false, beforeHold: false)
    /// Whether the user has been told of the latest hold.
    private var isTold = false

    var opening: Time { lastingRefusal == nil ? until : .never }

    /// What a later run has to know of the hold.
    package var saved: ScheduleHistory.Hold? {
        until > .distantPast ? ScheduleHistory.Hold(until: until, streak: streak, cause: cause) : nil
    }

    mutating func resume(from saved: ScheduleHistory.Hold) {
        (until, streak, cause) = (saved.until, saved.streak, saved.cause)
    }

    mutating func clear(at now: Time) {
        (until, namedUntil) = (min(until, now), min(namedUntil, now))
        (streak, cause, lastingRefusal, hasExhaustedRecord) = (0, nil, nil, false)
    }

    /// Notes an attempt that was not refused. The answer may still say that a quota is used up.
    mutating func noteAnswer(to attempt: AttemptReport, at now: Time) -> Imposed? {
        if attempt.answer == .success {
            tally.successes += 1
            (hasExhaustedRecord, lastingRefusal, hasSuccess.sinceHold) = (false, nil, true)
        }
        if attempt.beganAfterLatestHold { streak = 0 }
        return imposeNamedWait(of: attempt, because: "the server says that its quota is used up", at: now)
    }

    /// Whether a refusal shows that the server refuses every record.
    func isRefusedForGood(after attempt: AttemptReport) -> Bool {
        lastingRefusal != nil || hasExhaustedRecord && attempt.refusalsSinceSuccess >= Self.refusalsToGiveUp
    }

    /// Stops asking. What pace has only guessed is forgotten, so that a run after the trouble has been put right starts
    /// at once.
    mutating func giveUp(after attempt: AttemptReport, because reason: String, at now: Time) -> Imposed {
        lastingRefusal = reason
        namedUntil = max(namedUntil, now + (attempt.namedWait ?? .zero))
        (until, streak) = (namedUntil, 0)
        return Imposed(length: until - now, isForGood: true)
    }

    /// - Parameters:
    ///   - finding: What the refusal has shown about the number of open attempts.
    ///   - isRateLowered: Whether an adaptive rate answers the refusal, so that no wait has to be guessed.
    ///   - guess: The length of the first, second or a later hold in a row.
    mutating func noteRefusal(
        of attempt: AttemptReport, because reason: String, finding: AdaptiveJobs.Finding, isRateLowered: Bool,
        guess: (Int) -> Time, at now: Time
    ) -> Imposed? {
        let cause = "record \(attempt.position): \(reason)"
        let isExcused = finding == .tooMany || finding == .riseUndone
        if attempt.isLastChance, attempt.refusalsSinceSuccess > 0, !isExcused { hasExhaustedRecord = true }
        if attempt.isRefusedAlone, !isExcused {
            // The record's own delay covers a short named wait. A longer one may well be meant for all records.
            let isCovered = attempt.namedWait ?? .zero <= guess(attempt.earlierRefusals + 1)
            return isCovered ? nil : imposeNamedWait(of: attempt, because: cause, at: now)
        }
        let isNewHold = attempt.beganAfterLatestHold
        if isNewHold {
            tally.holds += 1
            (hasSuccess, isTold) = ((sinceHold: false, beforeHold: hasSuccess.sinceHold), false)
        }
        var imposed = Imposed(length: .zero, maySpareOthers: true, isExcused: isExcused)
        if attempt.namedWait != nil || !isRateLowered && finding != .riseUndone {
            let othersGetThrough = finding != .nothing || hasSuccess.beforeHold || hasSuccess.sinceHold
            let first = attempt.namedWait ?? guess(1)
            let isTrusted = attempt.namedWait != nil && attempt.earlierRefusals == 0
            if isNewHold, !isTrusted || first >= guess(streak + 1) { streak += 1 }
            streak = othersGetThrough ? 1 : max(streak, 1)
            // A second refusal in a row shows that a short named wait cannot be trusted.
            let length = othersGetThrough || isTrusted ? first : max(first, guess(streak))
            // The hold grows only with the last refusal of those that began together.
            imposed.length = attempt.hasOpenCompanion ? first : length
            imposed.maySpareOthers = othersGetThrough || length != attempt.namedWait
            let isNews = !isTold || now + length > until + .seconds(1)
            if isNews, imposed.length == length, !isExcused || length >= Self.noticeableLength {
                (imposed.reason, isTold) = (cause, true)
            }
        }
        extend(by: imposed.length, after: attempt, because: cause, at: now)
        return imposed
    }

    private mutating func imposeNamedWait(of attempt: AttemptReport, because cause: String, at now: Time) -> Imposed? {
        guard let wait = attempt.namedWait else { return nil }
        extend(by: wait, after: attempt, because: cause, at: now)
        return Imposed(length: wait, reason: wait < Self.noticeableLength ? nil : cause)
    }

    private mutating func extend(by length: Time, after attempt: AttemptReport, because cause: String, at now: Time) {
        if let wait = attempt.namedWait { namedUntil = max(namedUntil, now + wait) }
        if now + length > until { (until, self.cause) = (now + length, cause) }
    }
}
