/// The orders that a lane can stand in at one time.
enum LaneOrder: Int {
    case turn
    case age
    case mark
}

/// A binary heap from which any lane can be removed in logarithmic time, because the lane knows its place.
struct LaneHeap<Priority: Comparable> {
    private var entries: [(priority: Priority, lane: Lane)] = []
    /// Which of the lane's slots holds its place. A lane can be in one heap for each.
    private let slot: Int

    init(for order: LaneOrder) {
        slot = order.rawValue
    }

    func holds(_ lane: Lane) -> Bool { lane.slots[slot] >= 0 }

    var first: (priority: Priority, lane: Lane)? { entries.first }

    mutating func insert(_ lane: Lane, priority: Priority) {
        lane.slots[slot] = Int32(entries.count)
        entries.append((priority, lane))
        siftUp(from: entries.count - 1)
    }

    mutating func remove(_ lane: Lane) {
        let index = Int(lane.slots[slot])
        guard index >= 0 else { return }
        swap(index, entries.count - 1)
        entries.removeLast().lane.slots[slot] = -1
        guard index < entries.count else { return }
        siftUp(from: index)
        siftDown(from: index)
    }

    private mutating func siftUp(from start: Int) {
        var index = start
        while index > 0, entries[index].priority < entries[(index - 1) / 2].priority {
            swap(index, (index - 1) / 2)
            index = (index - 1) / 2
        }
    }

    private mutating func siftDown(from start: Int) {
        var index = start
        while case var child = 2 * index + 1, child < entries.count {
            if child + 1 < entries.count, entries[child + 1].priority < entries[child].priority { child += 1 }
            guard entries[child].priority < entries[index].priority else { return }
            swap(index, child)
            index = child
        }
    }

    private mutating func swap(_ one: Int, _ other: Int) {
        entries.swapAt(one, other)
        entries[one].lane.slots[slot] = Int32(one)
        entries[other].lane.slots[slot] = Int32(other)
    }
}
