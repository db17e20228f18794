/// An object that can be in several heaps at once, and knows its index in each.
protocol HeapMember: AnyObject {
    /// The index in each heap, or -1. Only `Heap` uses this.
    var heapIndices: SIMD8<Int32> { get set }
}

/// A binary heap, least priority first, from which any member can be removed in logarithmic time.
struct Heap<Member: HeapMember, Priority: Comparable> {
    private var entries: [(priority: Priority, member: Member)] = []
    private let slot: Int

    /// - Parameter slot: Which of a member's `heapIndices` belongs to this heap.
    init(slot: Int) {
        self.slot = slot
    }

    var first: (priority: Priority, member: Member)? { entries.first }

    func contains(_ member: Member) -> Bool { member.heapIndices[slot] >= 0 }

    mutating func insert(_ member: Member, priority: Priority) {
        member.heapIndices[slot] = Int32(entries.count)
        entries.append((priority, member))
        siftUp(from: entries.count - 1)
    }

    /// Does nothing if the member is not in the heap.
    mutating func remove(_ member: Member) {
        let index = Int(member.heapIndices[slot])
        guard index >= 0 else { return }
        swap(index, entries.count - 1)
        entries.removeLast().member.heapIndices[slot] = -1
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
        entries[one].member.heapIndices[slot] = Int32(one)
        entries[other].member.heapIndices[slot] = Int32(other)
    }
}
