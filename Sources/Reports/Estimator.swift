import Pacing
import Timing
import Units

/// Estimates how long the rules will take to let the rest of the input through.
struct Estimator {
    private let batch: Cost?
    /// Whether the timing depends on when records arrive, or on a pace that moves.
    private let isUnpredictable: Bool
    private let hasKeys: Bool
    private let hasKeyLimits: Bool

    init(_ plan: Plan) {
        // The pieces of a copy are not as large as its batch, and only their bytes count.
        batch = plan.copiesBytes ? nil : plan.batch
        isUnpredictable = plan.debounce != nil || plan.replay != nil || plan.hasMovingPace
        hasKeys = plan.hasKeys
        hasKeyLimits = !plan.keyLimits.isEmpty
    }

    /// Returns `nil` where the answer depends on records that have not been read.
    func time(for work: Cost, under pacer: borrowing Pacer, from now: Time) -> Time? {
        guard !isUnpredictable else { return nil }
        var longest = pacer.withCommonSchedule { $0.estimate(turns(for: work), from: now) }
        let status = pacer.status
        let keysHaveRules = hasKeyLimits || status.pace?.quota.period ?? .zero > .zero
        guard hasKeys, keysHaveRules else { return longest }
        guard let rest = status.rest, status.turnsLeft >= turns(for: rest).records else { return nil }
        pacer.forEachKey { schedule, waiting in
            longest = max(longest, schedule.estimate(turns(for: waiting), from: now))
        }
        return longest
    }

    /// Returns `work` with its number of records replaced by the number of turns that they take, since a batch takes
    /// one turn.
    private func turns(for work: Cost) -> Cost {
        guard let batch, work.records > 0 else { return work }
        let batches = max((work.records - 1) / batch.records, (work.bytes - 1) / batch.bytes) + 1
        return work.capped(by: Cost(records: batches))
    }
}
