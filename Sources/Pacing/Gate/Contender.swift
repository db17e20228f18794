import Timing
import Units

typealias LaneID = Identifier
typealias ErrandID = Identifier

/// A record, a batch or a retry that asks the gate for a turn.
struct Contender {
    enum Kind: Equatable {
        /// The first record of the lane's queue.
        case waiting
        /// The first of the lane's records that pass.
        case passing
        /// A further attempt of this errand.
        case retry(ErrandID)
        /// A tick, which is made only when its turn has come.
        case unmade
    }

    let kind: Kind
    let lane: LaneID
    /// The position of the record. A retry and a tick count as later than all records, so that no flush hurries them.
    let position: Int
    let claim: Claim
    let manner: Manner
    /// When the lane's own rules allow the turn.
    let due: Time
    /// When the record was due in a replay, if it counts as having arrived earlier, when it was read.
    var dueInReplay = Time.zero

    init(_ kind: Kind, in lane: LaneID, at position: Int = .max, claim: Claim, _ manner: Manner = .paced, due: Time) {
        self.kind = kind
        self.lane = lane
        self.position = position
        self.claim = claim
        self.manner = manner
        self.due = due
    }

    @inline(__always)
    init(
        _ kind: Kind, in lane: LaneID, at position: Int = .max, claim: Claim, _ manner: Manner = .paced,
        under schedule: borrowing Schedule
    ) {
        self.init(kind, in: lane, at: position, claim: claim, manner, due: Self.due(claim, manner, under: schedule))
    }

    /// A claim that the rules will never allow is due at once, so that it comes to the front and the gate refuses it.
    static func due(_ claim: Claim, _ manner: Manner, under schedule: borrowing Schedule) -> Time {
        schedule.limit(exceededBy: claim.cost) == nil ? schedule.earliest(for: claim, manner) : claim.since
    }
}
