import Records

/// A hash table of lanes by key, with open addressing. A dictionary would read the bytes of every key that it probes,
/// which among many keys is a cache miss each time. This table compares stored hashes first.
struct LaneTable {
    private struct Entry {
        var hash: UInt32 = 0
        var lane: LaneID?
    }

    private let seed = Int.random(in: .min ... .max)
    private var entries = ContiguousArray(repeating: Entry(), count: 2)
    private(set) var count = 0

    func lane(for key: Bytes, among lanes: borrowing Slab<Lane>) -> LaneID? {
        let hash = hash(of: key)
        var index = start(of: hash)
        while let lane = entries[index].lane {
            if entries[index].hash == hash, lanes[lane].key.bytes.equals(key) { return lane }
            index = self.index(after: index)
        }
        return nil
    }

    /// Adds the lane of a new key.
    mutating func insert(_ lane: LaneID, for key: Bytes) {
        count += 1
        if count * 2 > entries.count {
            for entry in exchange(&entries, with: ContiguousArray(repeating: Entry(), count: entries.count * 2)) {
                place(entry)
            }
        }
        place(Entry(hash: hash(of: key), lane: lane))
    }

    mutating func remove(_ lane: LaneID, for key: Bytes) {
        var index = start(of: hash(of: key))
        while entries[index].lane != lane { index = self.index(after: index) }
        entries[index].lane = nil
        count -= 1
        // The following lanes may have been displaced by the removed lane, so they are placed again.
        while case let next = self.index(after: index), entries[next].lane != nil {
            place(exchange(&entries[next], with: Entry()))
            index = next
        }
    }

    private mutating func place(_ entry: Entry) {
        guard entry.lane != nil else { return }
        var index = start(of: entry.hash)
        while entries[index].lane != nil { index = self.index(after: index) }
        entries[index] = entry
    }

    private func hash(of key: Bytes) -> UInt32 { UInt32(truncatingIfNeeded: key.hash(seed: seed)) }
    private func start(of hash: UInt32) -> Int { Int(hash) & (entries.count - 1) }
    private func index(after index: Int) -> Int { (index + 1) & (entries.count - 1) }
}
