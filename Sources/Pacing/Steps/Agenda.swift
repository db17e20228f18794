import Records

/// Collects what the parts of the pacer decide: the steps to take now, and the wait that follows them.
struct Agenda {
    /// Which lanes have had drops, and how many records were dropped whose keys had no lane.
    struct DropTally {
        var lanes: [Lane] = []
        var withoutLane = 0
    }

    private static let mostTalliedLanes = 1024

    var wait = Wait()
    private var steps = Deque<Step>()
    /// Records that are dropped in a row, for one cause, make one step.
    private var dropped: [Parcel] = []
    private var cause = DropCause.overflow
    private let talliesDrops: Bool
    private var tally = DropTally()

    init(talliesDrops: Bool) {
        self.talliesDrops = talliesDrops
    }

    var hasSteps: Bool { !steps.isEmpty || !dropped.isEmpty }

    /// The tally keeps its lanes in memory, even those of forgotten keys, so it has to be taken before it grows long.
    var isTallyFull: Bool { tally.lanes.count >= Self.mostTalliedLanes }

    mutating func add(_ step: Step) {
        closeDrops()
        steps.append(step)
    }

    mutating func settle(_ parcels: [Parcel], as fate: Fate) {
        if !parcels.isEmpty { add(.settle(Settlement(parcels: parcels, fate: fate))) }
    }

    mutating func drop(_ parcel: Parcel, from lane: Lane?, for cause: DropCause) {
        drop(from: lane, for: cause) {
            $0.join(parcel)
            return parcel.count
        }
    }

    /// Lets `append` put records behind those that have just been dropped, and return how many it has put there.
    mutating func drop(from lane: Lane?, for cause: DropCause, by append: (inout [Parcel]) -> Int) {
        if cause != self.cause { closeDrops() }
        self.cause = cause
        let count = append(&dropped)
        guard talliesDrops, count > 0 else { return }
        guard let lane else {
            tally.withoutLane += count
            return
        }
        lane.drops.untold += count
        if !lane.drops.isInTally { tally.lanes.append(lane) }
        lane.drops.isInTally = true
    }

    mutating func takeStep() -> Step? {
        closeDrops()
        return steps.popFirst()
    }

    mutating func takeDropTally() -> DropTally {
        for lane in tally.lanes { lane.drops.isInTally = false }
        return exchange(&tally, with: DropTally())
    }

    private mutating func closeDrops() {
        guard !dropped.isEmpty else { return }
        steps.append(.settle(Settlement(parcels: exchange(&dropped, with: []), fate: .dropped(cause))))
    }
}
