import Timing
import Units

/// The errands that rest, in the order in which they come due.
struct RetryOrder {
    private var inSlot = TurnOrder()
    private var aside = TurnOrder()
    private var yieldingByLane: [LaneID: [ErrandID]] = [:]
    private(set) var count = 0
    private(set) var countInSlots = 0

    func yielding(in lane: LaneID) -> [ErrandID] { count == 0 ? [] : yieldingByLane[lane] ?? [] }

    mutating func insert(_ errand: ErrandID, of lane: LaneID, for rest: Errand.Rest) {
        count += 1
        if rest.kind == .inSlot {
            countInSlots += 1
            inSlot.file(errand, notBefore: rest.until)
        } else {
            aside.file(errand, notBefore: rest.until)
        }
        if rest.kind == .yielding { yieldingByLane[lane, default: []].append(errand) }
    }

    mutating func remove(_ errand: ErrandID, of lane: LaneID, after rest: Errand.Rest) {
        count -= 1
        inSlot.remove(errand)
        aside.remove(errand)
        if rest.kind == .inSlot { countInSlots -= 1 }
        guard rest.kind == .yielding else { return }
        let others = yieldingByLane[lane, default: []].filter { $0 != errand }
        yieldingByLane[lane] = others.isEmpty ? nil : others
    }

    /// Brings the order up to date, and returns the first errands that have come due.
    mutating func advance(to now: Time, time: (ErrandID) -> Time, rank: (ErrandID) -> Int) -> [ErrandID] {
        inSlot.advance(to: now, time: time, rank: rank)
        aside.advance(to: now, time: time, rank: rank)
        return [inSlot.firstReady, aside.firstReady].compactMap { $0 }
    }

    /// The first errand that has its slot and, if a slot is free, the first that needs one.
    func leaders(hasFreeSlot: Bool) -> [ErrandID] { [inSlot.first, hasFreeSlot ? aside.first : nil].compactMap { $0 } }
}
