import Timing
import Units

/// Says from when a record is ready to ask for a turn. That is its arrival, unless it waits for a debounce to end or for
/// a batch to fill.
struct Readiness {
    var debounce: Debounce?
    /// How long a batch waits to fill up, and what a full batch holds.
    var batching: (wait: Time, full: Cost)?
    /// Whether records are made when their turn has come. Each then counts as having been ready all along.
    var isMadeOnDemand = false
    var unitsOfTick = 0
    /// Whether the input has ended, so that there is nothing more to wait for.
    var isClosed = false

    /// The claim of a record that has no other records to wait for.
    func claim(_ cost: Cost, arrival: Time) -> Claim {
        Claim(cost, since: isMadeOnDemand ? .zero : arrival)
    }

    /// The claim of a lane's first record.
    func claim(of lane: borrowing Lane) -> Claim {
        var ready = lane.first.arrival
        if let batching, !isClosed, !hasFullBatch(lane) {
            ready += batching.wait
        } else if debounce != nil, !isClosed, lane.quieted == 0 {
            ready = endOfQuiet(in: lane)
        }
        return claim(lane.first.cost, arrival: ready)
    }

    /// Whether batches wait to fill up, and this lane's batch is full.
    func hasFullBatch(_ lane: borrowing Lane) -> Bool {
        guard let full = batching?.full else { return false }
        return lane.queue.count >= full.records || lane.queue.total.bytes >= full.bytes
    }

    func endOfQuiet(in lane: borrowing Lane) -> Time {
        guard let debounce, !isClosed else { return .distantPast }
        return debounce.due(first: lane.arrivals.first, latest: lane.arrivals.latest)
    }
}
