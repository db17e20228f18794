import Records
import Timing
import Units

/// A release while it is put together, and until the rules have been charged for it. It may draw on many lanes.
struct Draft {
    /// One lane's part in the release.
    struct Share {
        let lane: LaneID
        var claim: Claim
        /// What the lane's rules have left.
        var room: Cost
        var cost = Cost.nothing
    }

    let start: Time
    /// The claim of the first record, as the rules over all lanes see it.
    var claim: Claim
    /// Since when the rules have allowed the release.
    let allowedSince: Time
    let manner: Manner
    /// Whether the release is one turn of one lane, rather than all the records that may go.
    let isOneTurn: Bool
    /// Whether the rules count all of its records as one.
    let isBatch: Bool
    /// What the output, the count and the rules over all lanes have left.
    var room: Cost
    /// The first share is that of the contender.
    var shares: [Share]
    /// A retry has no parcels, because its records have had their first turn.
    var parcels: [Parcel] = []

    var lane: LaneID { shares[0].lane }
    /// What the rules over all lanes count for the release.
    var turnCost: Cost { shares.reduce(.nothing) { $0 + turnCost(of: $1) } }

    func turnCost(of share: Share) -> Cost { isBatch ? share.cost.capped(by: .oneRecord) : share.cost }

    /// What the lane with this share may still give.
    func room(inShare index: Int) -> Cost { shares[index].room.capped(by: room) }

    mutating func add(_ parcel: Parcel, toShare index: Int) {
        count(parcel.cost, inShare: index)
        parcels.join(parcel)
    }

    /// Notes that records have been added to `parcels`.
    mutating func count(_ cost: Cost, inShare index: Int) {
        shares[index].room -= cost
        shares[index].cost += cost
        room -= cost
    }

    mutating func forfeitCredit(until time: Time) {
        claim.since = time
        for index in shares.indices { shares[index].claim.since = time }
    }
}
