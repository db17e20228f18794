import Timing
import Units

/// The errands that rest, in the order in which they come due.
///
/// An errand may be filed under a time that is too early, because each turn of its lane puts it off. The time is
/// corrected when the errand comes to the front, so a turn costs no sorting.
struct RetryOrder {
    private var inSlot = TurnOrder()
    private var aside = TurnOrder()
    private var yieldingByLane: [LaneID: [ErrandID]] = [:]
    private(set) var count = 0
    private(set) var countInSlots = 0

    func yielding(in lane: LaneID) -> [ErrandID] { count == 0 ? [] : yieldingByLane[lane] ?? [] }

    mutating func insert(_ errand: ErrandID, of lane: LaneID, for rest: Errand.Rest, notBefore time: Time, rank: Int) {
        count += 1
        if rest.kind == .inSlot {
            countInSlots += 1
            inSlot.file(errand, notBefore: time, rank: rank)
        } else {
            aside.file(errand, notBefore: time, rank: rank)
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

    /// The first errand that has its slot and, if a slot is free, the first that needs one. Each comes with the time
    /// under which it is filed, which is `now` once that time has come.
    mutating func leaders(at now: Time, hasFreeSlot: Bool) -> [(errand: ErrandID, time: Time)] {
        inSlot.advance(to: now)
        aside.advance(to: now)
        return [inSlot, hasFreeSlot ? aside : TurnOrder()].compactMap { order in
            order.first.map { ($0, order.firstTime ?? now) }
        }
    }
}
