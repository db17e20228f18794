import Units

/// Says who goes next: of the members whose time has come, the one with the least rank, or else the one whose time
/// comes first.
///
/// A member may be filed under a time that is too early, because most changes only put a member off. The time is
/// corrected when the member comes to the front, so a busy member costs no sorting for each change.
struct TurnOrder {
    private var ready = Heap<Int>()
    private var waiting = Heap<Time>()

    /// Who goes next, as of the last call of `advance`.
    var first: Identifier? { ready.first?.member ?? waiting.first?.member }
    var firstReady: Identifier? { ready.first?.member }

    func isReady(_ member: Identifier) -> Bool { ready.contains(member) }

    mutating func file(_ member: Identifier, notBefore time: Time) {
        ready.remove(member)
        waiting.file(member, under: time)
    }

    mutating func fileAsReady(_ member: Identifier, rank: Int) {
        waiting.remove(member)
        ready.file(member, under: rank)
    }

    mutating func remove(_ member: Identifier) {
        ready.remove(member)
        waiting.remove(member)
    }

    /// Makes the members ready whose time has come.
    @inline(__always)
    mutating func advance(to now: Time, time: (Identifier) -> Time, rank: (Identifier) -> Int) {
        while let (filed, member) = waiting.first {
            let actual = time(member)
            if actual == filed, actual > now { return }
            if actual > now { file(member, notBefore: actual) } else { fileAsReady(member, rank: rank(member)) }
        }
    }
}
