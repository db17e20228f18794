/// A binary heap of identifiers, least priority first, from which any member can be removed in logarithmic time.
struct Heap<Priority: Comparable> {
    private var entries: [(priority: Priority, member: Identifier)] = []
    /// For each identifier its index in `entries`, or -1.
    private var places: [Int32] = []

    var first: (priority: Priority, member: Identifier)? { entries.first }

    func contains(_ member: Identifier) -> Bool { place(of: member) != nil }

    /// Adds a member, or gives it a new priority.
    mutating func file(_ member: Identifier, under priority: Priority) {
        if let index = place(of: member) { return place((priority, member), from: index) }
        while places.count <= member.index { places.append(-1) }
        entries.append((priority, member))
        place((priority, member), from: entries.count - 1)
    }

    /// Does nothing if the member is not in the heap.
    @inline(__always)
    mutating func remove(_ member: Identifier) {
        guard let index = place(of: member) else { return }
        places[member.index] = -1
        let last = entries.removeLast()
        if index < entries.count { place(last, from: index) }
    }

    private func place(of member: Identifier) -> Int? {
        !entries.isEmpty && member.index < places.count && places[member.index] >= 0 ? Int(places[member.index]) : nil
    }

    /// Puts an entry where it belongs. The index `start` is free, and the search goes up or down from there.
    private mutating func place(_ entry: (priority: Priority, member: Identifier), from start: Int) {
        var index = start
        while index > 0, case let parent = (index - 1) / 2, entry.priority < entries[parent].priority {
            put(entries[parent], at: index)
            index = parent
        }
        while case var child = 2 * index + 1, child < entries.count {
            if child + 1 < entries.count, entries[child + 1].priority < entries[child].priority { child += 1 }
            guard entries[child].priority < entry.priority else { break }
            put(entries[child], at: index)
            index = child
        }
        put(entry, at: index)
    }

    private mutating func put(_ entry: (priority: Priority, member: Identifier), at index: Int) {
        entries[index] = entry
        places[entry.member.index] = Int32(truncatingIfNeeded: index)
    }
}
