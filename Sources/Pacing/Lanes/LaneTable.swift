import Records

/// A hash table of lanes by key, with open addressing. A dictionary would read the bytes of every key that it probes,
/// which among many keys is a cache miss each time. This table compares stored hashes first.
struct LaneTable {
    private struct Slot {
        var hash = 0
        var lane: Lane?
    }

    private let seed = Int.random(in: .min ... .max)
    private var slots = ContiguousArray(repeating: Slot(), count: 2)
    private(set) var count = 0

    var lanes: [Lane] { slots.compactMap(\.lane) }
    private var mask: Int { slots.count - 1 }

    subscript(key: Bytes) -> Lane? { slots[index(of: key, hash: key.hash(seed: seed))].lane }

    /// Adds the lane of a new key.
    mutating func insert(_ lane: Lane) {
        count += 1
        if count * 2 > slots.count {
            for slot in exchange(&slots, with: ContiguousArray(repeating: Slot(), count: slots.count * 2)) {
                place(slot)
            }
        }
        place(Slot(hash: lane.key.bytes.hash(seed: seed), lane: lane))
    }

    mutating func remove(_ lane: Lane) {
        var index = index(of: lane.key.bytes, hash: lane.key.bytes.hash(seed: seed))
        slots[index].lane = nil
        count -= 1
        // The lanes in the following slots may have been displaced by the removed lane, so they are placed again.
        while case let next = (index + 1) & mask, slots[next].lane != nil {
            place(exchange(&slots[next], with: Slot()))
            index = next
        }
    }

    private mutating func place(_ slot: Slot) {
        guard slot.lane != nil else { return }
        var index = slot.hash & mask
        while slots[index].lane != nil { index = (index + 1) & mask }
        slots[index] = slot
    }

    /// The index of the slot that holds `key`, or of a free slot if the key is not in the table.
    private func index(of key: Bytes, hash: Int) -> Int {
        var index = hash & mask
        while slots[index].lane != nil, slots[index].hash != hash || slots[index].lane?.key.bytes.equals(key) == false {
            index = (index + 1) & mask
        }
        return index
    }
}
