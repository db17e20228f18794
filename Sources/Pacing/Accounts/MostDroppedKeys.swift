/// Tracks the keys that have lost the most records, in fixed memory. When the table is full, a new key replaces the key
/// with the lowest weight and inherits that weight (the Space-Saving algorithm). Among many keys a reported count may
/// therefore be too low, but it is never too high.
package struct MostDroppedKeys {
    private static let capacity = 256
    private static let longestKey = 256

    /// For each key, `own` is the number of drops known to belong to the key, and `weight` adds what the key has
    /// inherited.
    private var counts: [[UInt8]: (own: Int, weight: Int)] = [:]

    package var topFive: [(key: [UInt8], drops: Int)] {
        counts.map { (key: $0, drops: $1.own) }
            .sorted { $0.drops != $1.drops ? $0.drops > $1.drops : $0.key.lexicographicallyPrecedes($1.key) }.prefix(5)
            .map { $0 }
    }

    mutating func add(_ drops: Int, for key: some Collection<UInt8>) {
        let key = Array(key.prefix(Self.longestKey))
        var count = counts[key] ?? (0, 0)
        if count.own == 0, counts.count == Self.capacity,
            let least = counts.min(by: { $0.value.weight < $1.value.weight })
        {
            count.weight = least.value.weight
            counts[least.key] = nil
        }
        counts[key] = (count.own + drops, count.weight + drops)
    }
}
