import Timing
import Units

/// Says from when a lane's first record wants a turn. That is its arrival, unless it waits for a debounce to end or for
/// a batch to fill.
struct Gathering {
    var debounce: Debounce?
    /// How long a batch waits to fill up, and what a full batch holds.
    var batching: (wait: Time, full: Cost)?
    /// Whether records are made when their turn has come. Each then counts as having been ready all along.
    var isMadeOnDemand = false
    /// Whether the input has ended, so that there is nothing more to wait for.
    var isClosed = false

    /// The claim of a record that is, or would be, first in its lane.
    func claim(_ cost: Cost, arrival: Time) -> Claim {
        Claim(cost, since: isMadeOnDemand ? .zero : arrival)
    }

    /// The claim of a lane's first record.
    func claim(of lane: Lane) -> Claim {
        let first = lane.queue.first
        let cost = first.firstCost
        let arrival = first.arrival
        if let batching, !isClosed, !hasFullBatch(lane) { return claim(cost, arrival: arrival + batching.wait) }
        let hasHadQuiet = debounce == nil || isClosed || lane.quieted > 0
        return claim(cost, arrival: hasHadQuiet ? arrival : endOfQuiet(in: lane))
    }

    /// Whether batches wait to fill up, and this lane's batch is full.
    func hasFullBatch(_ lane: Lane) -> Bool {
        guard let full = batching?.full else { return false }
        return lane.queue.count >= full.records || lane.queue.total.bytes >= full.bytes
    }

    func endOfQuiet(in lane: Lane) -> Time {
        guard let debounce, !isClosed else { return .distantPast }
        return debounce.due(first: lane.arrivals.first, latest: lane.arrivals.latest)
    }

    /// When a lane's own rules let its first record go. A record that they will never allow is due at once, so that it
    /// can be refused.
    func time(of lane: Lane) -> Time {
        let claim = claim(of: lane)
        return lane.schedule.rules.limit(exceededBy: claim.cost) == nil
            ? lane.schedule.earliest(for: claim) : claim.since
    }
}
