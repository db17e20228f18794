import Units

/// Says when a run ends rather than wait for its next release, so that cron can start the job again later.
struct Patience {
    /// How things stand, apart from the record that is next in line.
    struct Outlook {
        var isInputLive = false
        /// Whether more records can be taken in, of which one might go before those that wait.
        var mayFindOtherRecords = false
        /// When a timetable next changes the pace, and when a ramp ends the run.
        var nextChange: Time?
        var stopTime: Time?
    }

    enum Verdict: Equatable {
        case wait(lookAgain: Time?)
        case end(Ending)
    }

    /// Without --wait-at-most, a job that reads files waits for anything but a hold that is longer than this.
    private static let longestHold = Time.seconds(2 * 3600)
    /// Live input has no end to read up to, so it gets this long to bring a record that can go in time.
    private static let timeForOtherRecords = Time.milliseconds(500)

    private let longestWait: Time?
    /// Since when all records have been too far from their turns.
    private var stalledSince: Time?

    init(longestWait: Time?) { self.longestWait = longestWait }

    /// Notes that a record has gone, or may go in time.
    mutating func noteProgress() { stalledSince = nil }

    /// Whether the wait could be too long. This is quick, and `verdict` need not be asked otherwise.
    func isTried(by opening: Gate.Opening, at now: Time) -> Bool {
        longestWait.map { opening.expected - now > $0 } ?? (opening.heldUntil - now > Self.longestHold)
    }

    /// No command may be running, because a command can give units back.
    mutating func verdict(on opening: Gate.Opening, _ outlook: Outlook, at now: Time) -> Verdict {
        guard let longestWait else {
            let mayEnd = !outlook.isInputLive && !outlook.mayFindOtherRecords
            return mayEnd
                ? .end(.postponed(until: opening.heldUntil, because: .hold(until: opening.heldUntil)))
                : .wait(lookAgain: nil)
        }
        let time = opening.cause == .pace ? min(opening.expected, outlook.nextChange ?? .never) : opening.expected
        guard opening.isDueToRules, min(time, outlook.stopTime ?? time) - now > longestWait else {
            noteProgress()
            return .wait(lookAgain: nil)
        }
        if outlook.mayFindOtherRecords {
            guard outlook.isInputLive else { return .wait(lookAgain: nil) }
            let deadline = (stalledSince ?? now) + Self.timeForOtherRecords
            stalledSince = stalledSince ?? now
            guard deadline <= now else { return .wait(lookAgain: deadline) }
        }
        return .end(
            time < outlook.stopTime ?? .never || outlook.stopTime == nil
                ? .postponed(until: time, because: opening.cause) : .stopped)
    }
}
