/// The lanes that have waiting records, by the position of their first.
///
/// Only the front of the order is kept exact. A position further back may be too low, because a lane's first record
/// only ever gives way to a later one.
struct AgeOrder {
    private var heap = LaneHeap<Lane, Int>(slot: LaneSlot.age)

    var oldest: Lane? { heap.first?.member }

    /// Takes note of a lane whose records have changed.
    mutating func update(_ lane: Lane) {
        if lane.queue.isEmpty {
            heap.remove(lane)
        } else if !heap.contains(lane) {
            heap.insert(lane, priority: lane.queue.first.position)
        }
        while let (position, front) = heap.first, front.queue.first.position != position {
            heap.remove(front)
            heap.insert(front, priority: front.queue.first.position)
        }
    }
}
