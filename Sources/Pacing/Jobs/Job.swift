import Records
import Timing
import Units

/// A release from its first attempt to its last: one write, or one command with its retries.
final class Job: HeapMember {
    enum State {
        case running
        case resting(Rest)
        case over
    }

    /// The wait for a further attempt.
    struct Rest {
        enum Kind {
            /// The job keeps its place among those that may run at once.
            case inPlace
            /// The job gives that place up, and keeps only its place among the jobs of its key.
            case aside
            /// The job rests aside, and goes before the other records of its key.
            case throttled
            /// The job has been throttled again and again, and lets another record of its key go first.
            case yielding
            /// The job has been throttled while other records get through, so it delays only itself.
            case throttledAlone

            var isThrottled: Bool { self != .inPlace && self != .aside }
        }

        var kind: Kind
        var until: Time
        /// What went wrong with the last attempt.
        let reason: String
    }

    let number: Int
    var parcels: [Parcel]
    /// The lane whose rules a further attempt keeps to.
    let lane: Lane
    let began: Time
    let passes: Bool
    /// What the rules count for one attempt.
    let turnCost: Cost
    let notes: Notes
    var state = State.over
    /// The turn of the attempt under way, until the rules have been charged for it.
    var turn: Draft?
    var attempts = 0
    var attemptBegan = Time.zero
    var failures = 0
    /// How many attempts in a row have been throttled.
    var throttles = 0
    /// How many attempts have been throttled since the lane's last success, and which success that was.
    var refusals = (count: 0, afterSuccess: 0)
    /// How many holds the lane had had when the latest attempt began.
    var holdsSeen = 0
    /// Whether another record succeeded while this job yielded, which shows that the refusals are this job's own.
    var isRefusedAlone = false
    /// How many other records were throttled too while this job yielded.
    var othersRefused = 0
    var heapIndices = SIMD8<Int32>(repeating: -1)

    init(number: Int, of draft: Draft, notes: Notes) {
        self.number = number
        self.notes = notes
        parcels = draft.parcels
        lane = draft.shares[0].lane
        began = draft.start
        passes = draft.manner == .passing
        turnCost = draft.turnCost(of: draft.shares[0])
    }

    var rest: Rest? { if case .resting(let rest) = state { rest } else { nil } }

    /// Whether all the records have failed in an earlier run. They must not keep the job from ever getting past them.
    var isSecondTry: Bool { parcels.allSatisfy(\.isSecondTry) }

    /// Describes the attempt that has just ended.
    /// - Parameter tally: The holds and successes of the lane so far.
    func report(_ result: AttemptResult, wait: Time?, tally: Hold.Tally, mostThrottles: Int) -> AttemptReport {
        var report = AttemptReport(result.answer, began: attemptBegan, position: parcels[0].position)
        if case .throttled = result, !isSecondTry {
            refusals = (refusals.afterSuccess == tally.successes ? refusals.count + 1 : 1, tally.successes)
            report.refusalsSinceSuccess = refusals.count
        }
        report.namedWait = wait
        report.beganAfterLatestHold = holdsSeen == tally.holds
        report.earlierRefusals = throttles
        report.isLastChance = throttles + 1 >= mostThrottles
        report.isRefusedAlone = isRefusedAlone
        return report
    }

    /// What the job adds to the load of its lane.
    var load: Load {
        switch state {
        case .over: Load()
        case .running: Load(jobs: 1, running: 1)
        case .resting(let rest) where rest.kind == .inPlace: Load(jobs: 1)
        case .resting(let rest): Load(jobs: 1, throttled: rest.kind == .throttled ? 1 : 0, bytesAside: parcels.size)
        }
    }

    func contender(isStepping: Bool) -> Contender {
        let paced: Manner = isStepping ? .hurried : .paced
        let claim = Claim(turnCost, since: rest?.until ?? .zero)
        return Contender(.retry(job: number), in: lane, claim: claim, passes ? .passing : paced, under: lane.schedule)
    }

    func settlement(of parcels: [Parcel], as fate: Fate) -> Settlement {
        Settlement(parcels: parcels, fate: fate, release: (number, began, attempts), notes: notes)
    }
}
