import Timing
import Units

/// The errands that rest, in the order in which they come due.
///
/// An errand may be filed under a time that is too early, because each turn of its lane puts it off. The time is
/// corrected when the errand comes to the front, so a turn costs no sorting. Such a correction holds only until
/// the rules of the lane are loosened, so the errands that have been put off are remembered.
struct RetryOrder {
    private var inSlot = TurnOrder()
    private var aside = TurnOrder()
    private var yieldingByLane: [LaneID: [ErrandID]] = [:]
    private var putOffByLane: [LaneID: Set<ErrandID>] = [:]
    private(set) var count = 0
    private(set) var countInSlots = 0

    func yielding(in lane: LaneID) -> [ErrandID] { count == 0 ? [] : yieldingByLane[lane] ?? [] }

    /// The errands that are filed under a later time than the end of their own rest, in one lane or with `nil` in all.
    func putOff(in lane: LaneID?) -> [ErrandID] {
        lane.map { Array(putOffByLane[$0] ?? []) } ?? putOffByLane.values.flatMap { $0 }
    }

    mutating func insert(_ errand: ErrandID, of lane: LaneID, for rest: Errand.Rest, notBefore time: Time, rank: Int) {
        count += 1
        if rest.kind == .inSlot {
            countInSlots += 1
            inSlot.file(errand, notBefore: time, rank: rank)
        } else {
            aside.file(errand, notBefore: time, rank: rank)
        }
        if rest.kind == .yielding { yieldingByLane[lane, default: []].append(errand) }
        if time > rest.until { putOffByLane[lane, default: []].insert(errand) }
    }

    mutating func remove(_ errand: ErrandID, of lane: LaneID, after rest: Errand.Rest) {
        count -= 1
        inSlot.remove(errand)
        aside.remove(errand)
        if rest.kind == .inSlot { countInSlots -= 1 }
        if putOffByLane[lane]?.remove(errand) != nil, putOffByLane[lane]?.isEmpty == true { putOffByLane[lane] = nil }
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
