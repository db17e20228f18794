/// The lanes that have waiting records, by the position of their first.
///
/// Only the front of the order is kept exact. A position further back may be too low, because a lane's first record
/// only ever gives way to a later one.
struct AgeOrder {
    private var heap = Heap<Int>()

    var oldest: LaneID? { heap.first?.member }

    /// Takes note of a lane whose records have changed.
    mutating func update(_ lane: LaneID, among lanes: borrowing Slab<Lane>) {
        if lanes[lane].queue.isEmpty {
            heap.remove(lane)
        } else if !heap.contains(lane) {
            heap.file(lane, under: lanes[lane].first.position)
        }
        while let (position, front) = heap.first, lanes[front].first.position != position {
            heap.file(front, under: lanes[front].first.position)
        }
    }
}
