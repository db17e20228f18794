import Units

/// Says who goes next: of the members whose time has come, the one with the least rank, or else the one whose time
/// comes first.
///
/// A member may be filed under a time that is too early, because most changes only put a member off. The time is
/// corrected when the member comes to the front, so a busy member costs no sorting for each change.
struct TurnOrder<Member: HeapMember> {
    private var ready: Heap<Member, Int>
    private var waiting: Heap<Member, Time>

    /// - Parameter firstSlot: The first of the two `heapIndices` that this order uses.
    init(firstSlot: Int) {
        ready = Heap(slot: firstSlot)
        waiting = Heap(slot: firstSlot + 1)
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
