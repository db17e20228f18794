import Records
import Timing
import Units

/// The records that are given to a command, from the first attempt to the last.
struct Errand {
    /// The wait for a further attempt.
    struct Rest {
        enum Kind {
            /// The errand keeps its slot among the commands that may run at once.
            case inSlot
            /// The errand gives its slot up, and keeps only its place among the errands of its key.
            case aside
            /// The errand rests aside, and goes before the other records of its key.
            case throttled
            /// The errand has been throttled again and again, and lets another record of its key go first.
            case yielding
            /// The errand has been throttled while other records get through, so it delays only itself.
            case throttledAlone

            var isThrottled: Bool { self != .inSlot && self != .aside }
        }

        var kind: Kind
        var until: Time
        /// What went wrong with the last attempt.
        let reason: String
    }

    let number: Int
    var parcels: [Parcel]
    /// The lane whose rules a further attempt keeps to.
    let lane: LaneID
    let began: Time
    let passes: Bool
    /// What the rules count for one attempt.
    let turnCost: Cost
    private var notes: Notes
    /// It is `nil` while an attempt runs.
    var rest: Rest?
    var attempts = 0
    var failures = 0
    /// How many attempts in a row have been throttled.
    var throttles = 0
    /// Whether other records have succeeded between this errand's refusals, which shows that the refusals are its own.
    var isRefusedAlone = false
    /// How many other records were throttled too while this errand yielded.
    var othersRefused = 0
    private var attemptBegan = Time.zero
    /// When the rules were charged for the latest attempt.
    private(set) var attemptCharged = Time.zero
    private var attemptSerial = 0
    /// How many holds the lane had had when the latest attempt began.
    private(set) var holdsSeen = 0
    /// How many attempts have been throttled since the lane's last success, and which success that was.
    private var refusals = (count: 0, afterSuccess: 0)

    init(number: Int, of draft: borrowing Draft, notes: Notes) {
        self.number = number
        self.notes = notes
        parcels = draft.parcels
        lane = draft.lane
        began = draft.start
        passes = draft.manner == .passing
        turnCost = draft.turnCost
    }

    var position: Int { parcels[0].position }

    /// What the errand adds to the load of its lane.
    var load: Load {
        guard let rest else { return Load(errands: 1, running: 1) }
        return Load(
            errands: 1, throttled: rest.kind == .throttled ? 1 : 0, bytesAside: rest.kind == .inSlot ? 0 : parcels.size)
    }

    /// - Parameter serial: The number of the attempt among those of all errands.
    mutating func beginAttempt(_ serial: Int, at start: Time, under hold: Hold?) -> Release {
        attempts += 1
        (attemptSerial, attemptBegan, holdsSeen) = (serial, start, hold?.tally.holds ?? 0)
        return Release(number: number, parcels: parcels, start: start, attempt: attempts, notes: notes)
    }

    mutating func noteCharge(at now: Time) {
        attemptCharged = now
        if turnCost.units > 0 { notes.units = (notes.units ?? 0) + turnCost.units }
    }

    mutating func correct(to cost: Cost) -> Correction {
        if cost.units + turnCost.units > 0 || cost.records > 0 {
            notes.units = (notes.units ?? 0) + cost.units - turnCost.units
        }
        return Correction(turn: attemptCharged, change: cost - turnCost)
    }

    /// Describes the attempt that has just ended.
    mutating func report(_ result: AttemptResult, wait: Time?, under hold: Hold?, mostThrottles: Int) -> AttemptReport {
        let tally = hold?.tally ?? Hold.Tally()
        var report = AttemptReport(result.answer, began: attemptBegan, position: position)
        if case .throttled = result {
            let haveOthersSucceeded = refusals.afterSuccess != tally.successes
            refusals = (haveOthersSucceeded ? 1 : refusals.count + 1, tally.successes)
            if haveOthersSucceeded, throttles > 1 { isRefusedAlone = true }
            if !parcels.allSatisfy(\.isSecondTry) { report.refusalsSinceSuccess = refusals.count }
        }
        report.serial = attemptSerial
        report.namedWait = wait
        report.beganAfterLatestHold = holdsSeen == tally.holds
        report.earlierRefusals = throttles
        report.isLastChance = throttles + 1 >= mostThrottles
        report.isRefusedAlone = isRefusedAlone
        return report
    }

    func settlement(as fate: Fate) -> Settlement {
        Settlement(parcels: parcels, fate: fate, release: (number, began, attempts), notes: notes)
    }
}
