import Records

/// A set of ids that takes at most 30 bytes for each, also while it grows.
///
/// A `Set` doubles, and holds the old and the new table at once. Here the ids are spread over many small tables, each of
/// which grows by half when it is four fifths full. An id is a digest already, so its bits choose its table and its place.
struct IDSet {
    private struct Table {
        var slots: [RecordID] = []
        var count = 0

        /// Where an id is, or else the free slot that ends the search for it.
        func slot(for id: RecordID) -> Int {
            var index = home(of: id)
            while slots[index] != id, slots[index] != IDSet.free { index = next(after: index) }
            return index
        }

        func home(of id: RecordID) -> Int { Int(id.low.multipliedFullWidth(by: UInt64(slots.count)).high) }
        func next(after index: Int) -> Int { index + 1 == slots.count ? 0 : index + 1 }

        mutating func resize(to size: Int) {
            for id in exchange(&slots, with: Array(repeating: IDSet.free, count: size)) where id != IDSet.free {
                slots[slot(for: id)] = id
            }
        }
    }

    /// How many ids are worth preloading at a time. The addresses of more would not stay in the processor's cache.
    static let preloadCount = 128
    /// No digest will ever be this one.
    private static var free: RecordID { RecordID(high: 0, low: 0) }

    private var tables = [Table](repeating: Table(), count: 256)
    /// What `preload` has read. It is kept only so that the compiler does not remove those reads.
    private var preloaded: UInt64 = 0

    /// - Parameter count: How many ids to make room for at once.
    init(expecting count: Int = 0) {
        guard count > tables.count else { return }
        for index in tables.indices { tables[index].resize(to: count * 3 / 2 / tables.count) }
    }

    /// Brings the places of ids into the processor's cache. These reads overlap, where each search would wait for its own.
    mutating func preload(_ ids: some Sequence<RecordID>) {
        for id in ids {
            let table = Self.table(of: id)
            if !tables[table].slots.isEmpty { preloaded ^= tables[table].slots[tables[table].home(of: id)].low }
        }
    }

    func contains(_ id: RecordID) -> Bool {
        let table = Self.table(of: id)
        return tables[table].count > 0 && tables[table].slots[tables[table].slot(for: id)] == id
    }

    /// Returns whether the id is new.
    @discardableResult
    mutating func insert(_ id: RecordID) -> Bool {
        let table = Self.table(of: id)
        if case let size = tables[table].slots.count, (tables[table].count + 1) * 5 > size * 4 {
            tables[table].resize(to: size * 3 / 2 + 4)
        }
        let slot = tables[table].slot(for: id)
        guard tables[table].slots[slot] != id else { return false }
        tables[table].slots[slot] = id
        tables[table].count += 1
        return true
    }

    mutating func remove(_ id: RecordID) {
        guard contains(id), case let table = Self.table(of: id) else { return }
        var index = tables[table].slot(for: id)
        tables[table].slots[index] = Self.free
        tables[table].count -= 1
        // The search for one of the following ids would now end at the gap, so each is put in anew.
        while true {
            index = tables[table].next(after: index)
            let moved = exchange(&tables[table].slots[index], with: Self.free)
            guard moved != Self.free else { return }
            tables[table].slots[tables[table].slot(for: moved)] = moved
        }
    }

    private static func table(of id: RecordID) -> Int { Int(id.high >> 56) }
}
