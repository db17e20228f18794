import Records
import Timing
import Units

/// How a release stands to the pace. Every release keeps to the limits.
enum Manner {
    case paced
    /// The release has been ordered to go despite the pace, and the pace counts from it.
    case hurried
    /// The release neither waits for the pace nor uses it.
    case passing

    func earliest(for claim: Claim, in schedule: borrowing Schedule) -> Time {
        self == .paced ? schedule.earliest(for: claim) : schedule.earliestUnderLimits(for: claim)
    }
}

/// Who is next in line for a turn.
struct Contender {
    enum Kind {
        /// The first record of the lane's queue.
        case waiting
        /// The first of the lane's records that pass.
        case passing
        /// A further attempt of the job with this number.
        case retry(job: Int)
        /// A tick, which is made only when its turn has come.
        case unmade
    }

    let kind: Kind
    let lane: Lane
    let claim: Claim
    let manner: Manner
    /// When the lane's own rules allow the turn.
    let time: Time

    init(_ kind: Kind, in lane: Lane, claim: Claim, manner: Manner) {
        self.kind = kind
        self.lane = lane
        self.claim = claim
        self.manner = manner
        time = manner.earliest(for: claim, in: lane.schedule)
    }

    /// Chooses `preferred`, unless `other` can go sooner.
    static func choose(_ preferred: Contender?, over other: Contender?, at now: Time) -> Contender? {
        guard let preferred, let other else { return preferred ?? other }
        return max(other.time, now) < preferred.time ? other : preferred
    }
}

/// A release while it is put together, and until the rules have been charged for it. It may draw on many lanes.
struct Draft {
    /// One lane's part in the release.
    struct Entry {
        let lane: Lane
        let claim: Claim
        /// What the lane's rules have left.
        var room: Cost
        var cost = Cost.nothing
    }

    let start: Time
    /// The claim of the first record, as the rules over all lanes see it.
    let claim: Claim
    /// Since when the rules have allowed the release.
    let allowedSince: Time
    /// A further lane that joins earns no credit for the time before this, which the limits over all lanes have cost.
    let creditOfLanesFrom: Time
    let manner: Manner
    /// Whether the release is one turn of one lane, rather than all the records that may go.
    let isOneTurn: Bool
    /// Whether the rules count all of its records as one.
    let isBatch: Bool
    /// What the output, the count and the rules over all lanes have left.
    var room: Cost
    /// The first entry is that of the contender.
    var entries: [Entry]
    /// A further attempt has no runs, because its records have had their first turn.
    var parcels: [Parcel] = []

    /// What a lane may still give, if it has joined.
    func room(in lane: Lane) -> Cost? {
        lane.indexInDraft.map { entries[Int($0)].room.capped(by: room) }
    }

    mutating func add(_ parcel: Parcel, from lane: Lane) {
        count(parcel.cost, from: lane)
        parcels.join(parcel)
    }

    /// Notes that records have been added to `parcels`.
    mutating func count(_ cost: Cost, from lane: Lane) {
        guard let index = lane.indexInDraft.map(Int.init) else { preconditionFailure("a lane joins before it gives") }
        entries[index].room -= cost
        entries[index].cost += cost
        room -= cost
    }

    /// What the rules count for an entry.
    func turnCost(of entry: Entry) -> Cost { isBatch ? entry.cost.capped(by: .oneRecord) : entry.cost }

    var turnCost: Cost { entries.reduce(.nothing) { $0 + turnCost(of: $1) } }

    /// Counts the release in one schedule.
    /// - Parameter wasDelayed: Whether the write had to wait for its reader. The rules must not make up for that wait.
    func charge(_ cost: Cost, on claim: Claim, to schedule: inout Schedule, wasDelayed: Bool, at now: Time) {
        let charge = Charge(Claim(claim.cost, since: wasDelayed ? now : claim.since), cost: cost, ended: now)
        switch manner {
        case .paced: schedule.spend(charge)
        case .hurried: schedule.spendOutOfTurn(charge)
        case .passing: schedule.spendUnderLimits(charge)
        }
    }
}
