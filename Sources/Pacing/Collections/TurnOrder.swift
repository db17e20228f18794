import Units

/// Says who goes next: of the members whose time has come, the one with the least rank, or else the one whose time
/// comes first.
struct TurnOrder {
    private struct Place: Comparable {
        let time: Time
        let rank: Int

        static func < (one: Place, other: Place) -> Bool { (one.time, one.rank) < (other.time, other.rank) }
    }

    private var ready = Heap<Int>()
    private var waiting = Heap<Place>()

    /// Who goes next, as of the last call of `advance`.
    var first: Identifier? { ready.first?.member ?? waiting.first?.member }
    var firstReady: Identifier? { ready.first?.member }
    /// The time under which the first member is filed, unless that member is ready.
    var firstTime: Time? { ready.first == nil ? waiting.first?.priority.time : nil }

    mutating func file(_ member: Identifier, notBefore time: Time, rank: Int) {
        ready.remove(member)
        waiting.file(member, under: Place(time: time, rank: rank))
    }

    mutating func fileAsReady(_ member: Identifier, rank: Int) {
        waiting.remove(member)
        ready.file(member, under: rank)
    }

    @inline(__always)
    mutating func remove(_ member: Identifier) {
        ready.remove(member)
        waiting.remove(member)
    }

    /// Makes the members ready whose time has come.
    @inline(__always)
    mutating func advance(to now: Time) {
        while let (place, member) = waiting.first, place.time <= now { fileAsReady(member, rank: place.rank) }
    }
}
