import Units

/// An object that can be in several heaps at once, and knows its index in each.
protocol HeapMember: AnyObject {
    /// The index in each heap, or -1. Only `LaneHeap` uses this.
    var heapIndices: SIMD8<Int32> { get set }
}

/// A binary heap, least priority first, from which any member can be removed in logarithmic time.
struct LaneHeap<Member: HeapMember, Priority: Comparable> {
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

/// Says who goes next: of the members whose time has come, the one with the least rank, or else the one whose time
/// comes first.
///
/// A member may be filed under a time that is too early, because most changes only put a member off. The time is
/// corrected when the member comes to the front, so a busy member costs no sorting for each change.
struct LaneOrder<Member: HeapMember> {
    private var ready: LaneHeap<Member, Int>
    private var waiting: LaneHeap<Member, Time>

    /// - Parameter firstSlot: The first of the two `heapIndices` that this order uses.
    init(firstSlot: Int) {
        ready = LaneHeap(slot: firstSlot)
        waiting = LaneHeap(slot: firstSlot + 1)
    }

    /// Who goes next, as of the last call of `advance`.
    var first: Member? { ready.first?.member ?? waiting.first?.member }
    var firstReady: Member? { ready.first?.member }

    func isReady(_ member: Member) -> Bool { ready.contains(member) }

    mutating func insert(_ member: Member, notBefore time: Time) {
        waiting.insert(member, priority: time)
    }

    mutating func insertAsReady(_ member: Member, rank: Int) {
        ready.insert(member, priority: rank)
    }

    mutating func remove(_ member: Member) {
        ready.remove(member)
        waiting.remove(member)
    }

    /// Makes the members ready whose time has come.
    @inline(__always)
    mutating func advance(to now: Time, time: (Member) -> Time, rank: (Member) -> Int) {
        while let (filed, member) = waiting.first {
            let actual = time(member)
            if actual == filed, actual > now { return }
            waiting.remove(member)
            if actual > now { insert(member, notBefore: actual) } else { insertAsReady(member, rank: rank(member)) }
        }
    }
}
