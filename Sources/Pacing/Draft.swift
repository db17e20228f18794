import Records
import Timing

/// How a release stands to the pace. All keep to the limits.
enum Manner {
    case paced
    /// It has been ordered to go despite the pace, which then counts from it.
    case hurried
    /// It neither waits for the pace nor uses it.
    case passing
}

/// A release while it is put together, and until the rules have been charged for it. It may draw on many lanes.
struct Draft {
    /// One lane's part.
    struct Entry {
        let lane: Lane
        var claim: Claim
        /// What the lane's rules have left.
        var room: Cost
        var cost = Cost.nothing
    }

    /// When it may begin.
    let start: Duration
    /// The claim of the first record, as the rules over all lanes see it.
    let claim: Claim
    /// Since when the rules have allowed it.
    let allowedSince: Duration
    let manner: Manner
    /// Whether it is a further attempt with records that have had a turn.
    var isRepeat = false
    /// What the output, the count and the rules over all lanes have left.
    var room = Cost.nothing
    var runs: [Run] = []
    var entries: [Entry] = []

    /// What a lane that has joined may still give.
    func room(in lane: Lane) -> Cost? {
        lane.entry.map { entries[Int($0)].room.capped(by: room) }
    }

    mutating func join(_ lane: Lane, claim: Claim, room: Cost) {
        lane.entry = Int32(entries.count)
        entries.append(Entry(lane: lane, claim: claim, room: room))
    }

    mutating func add(_ run: Run, from lane: Lane) {
        count(run.cost, from: lane)
        runs.join(run)
    }

    /// Notes that records have been added to `runs`.
    mutating func count(_ cost: Cost, from lane: Lane) {
        guard let index = lane.entry.map(Int.init) else { preconditionFailure("a lane joins before it gives") }
        entries[index].room -= cost
        entries[index].cost += cost
        room -= cost
    }
}
