import Messages
import Pacing
import Records
import Resuming
import Units

/// Tells the user why a run has ended, what is left, and how to go on.
struct EndingReport {
    let console: any Messenger
    let counts: Ledger.Counts
    let state: JobState?
    /// What the counts count: records, or under -L bytes.
    var noun = "record"
    /// Where the unsent records have been saved, as the end of a sentence.
    var whereabouts = ""
    /// Whether some input has neither been read nor been saved.
    var hasUnreadInput = false

    /// Tells of a run that the signal has ended.
    func tellOfInterruption() {
        if let rest { console.notice("interrupted; \(rest)") }
    }

    func tellOfStop() {
        if let rest { console.notice("stopped; \(rest)") }
    }

    func tellOfRest() {
        if let rest { console.notice(rest) }
    }

    /// Tells of a run that ends rather than wait for its next release.
    func tell(ofWaitUntil time: Time, because cause: CauseOfWait, at now: Time, calendar: any TimeOfDay) {
        let length = (time - now).rough
        var way = ""
        let reason: String
        switch cause {
        case .hold:
            reason = "all remaining records are held for \(length), because of what a server has answered"
            way = state.map { "; if the hold is a mistake, run 'pace ctl --state \($0.path) clear-holds'" } ?? ""
        case .limit(let limit, let isPerKey):
            let outlook = limit.periods == nil ? "allows the next record" : "is reset"
            reason = "\(isPerKey ? "--key-limit" : "--limit") \(limit.spelled) is used up, and \(outlook) in \(length)"
        case .store: reason = "the turns of the shared name are used up for \(length)"
        case .roomForKey: reason = "--buffer-bytes has no room for another key for \(length)"
        case .timetable: reason = "--at: the timetable is off for \(length)"
        case .pace, .replay: reason = "the pace allows no record for \(length)"
        }
        console.report(Failure("\(reason); run pace again at \(calendar.spelled(time))\(way)", status: .tryLater))
    }

    /// Warns that the advice to run pace again is worth little, since nothing remembers this run.
    func tellOfForgottenCount() {
        console.notice("without --state or --share, the next run will start the count and the input anew")
    }

    func tellOfLastingRefusal(_ reason: String) {
        console.report(
            Failure(
                "stopping, because one record after another is refused (\(reason)); check the account and its quota, "
                    + "and then run pace again", status: .tryLater))
    }

    func tellOfFailedRecords() {
        guard let state, state.committer.failure == nil, counts.failed > 0, state.failedCount > 0 else { return }
        let (records, list) = (
            state.failedCount.counting("failed record"), "'pace ctl --state \(state.path) failed' lists such records"
        )
        console.notice(
            state.hasIDs
                ? "a later run will try \(records) again if its input has the same id; \(list)"
                : "the next run will try \(records) again; \(list), and --undelivered sets them aside for good")
    }

    private var rest: String? {
        var facts: [String] = []
        if counts.unsent > 0 { facts.append("\(counts.unsent.counting(noun)) unsent\(whereabouts)") }
        if hasUnreadInput { facts.append("the rest of the input was not read") }
        guard !facts.isEmpty else { return nil }
        return facts.joined(separator: ", and ") + (state?.wayOn.map { "; \($0)" } ?? "")
    }
}
