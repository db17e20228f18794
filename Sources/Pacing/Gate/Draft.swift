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

    /// The shares of a release. Most releases have only one, which needs no allocation here.
    struct Shares: RandomAccessCollection {
        private var ofContender: Share
        private var others: [Share] = []

        init(_ share: Share) { ofContender = share }

        var startIndex: Int { 0 }
        var endIndex: Int { others.count + 1 }

        subscript(index: Int) -> Share {
            get { index == 0 ? ofContender : others[index - 1] }
            set { if index == 0 { ofContender = newValue } else { others[index - 1] = newValue } }
        }

        mutating func append(_ share: Share) { others.append(share) }

        @inline(__always)
        mutating func change(at index: Int, _ change: (inout Share) -> Void) {
            if index == 0 { change(&ofContender) } else { change(&others[index - 1]) }
        }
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
    var shares: Shares
    /// A retry has no parcels, because its records have had their first turn.
    var parcels: [Parcel] = []

    var lane: LaneID { shares[0].lane }
    /// What the rules over all lanes count for the release.
    var turnCost: Cost { shares.indices.reduce(.nothing) { $0 + turnCost(of: shares[$1]) } }

    func turnCost(of share: Share) -> Cost { isBatch ? share.cost.capped(by: .oneRecord) : share.cost }

    /// What the lane with this share may still give.
    @inline(__always)
    func room(inShare index: Int) -> Cost { shares[index].room.capped(by: room) }

    mutating func add(_ parcel: consuming Parcel, toShare index: Int) {
        count(parcel.cost, inShare: index)
        parcels.join(parcel)
    }

    /// Notes that records have been added to `parcels`.
    @inline(__always)
    mutating func count(_ cost: Cost, inShare index: Int) {
        shares.change(at: index) { [isBatch] share in
            share.room -= cost
            share.cost += cost
            // Even a record that costs nothing has to wait for the units of those before it.
            if share.room.units <= 0, !isBatch { share.room.records = 0 }
        }
        room -= cost
    }

    mutating func forfeitCredit(until time: Time) {
        claim.since = time
        for index in shares.indices { shares[index].claim.since = time }
    }
}
