/// The keys that have lost most records, in fixed memory. A key that comes when all places are taken inherits that of
/// the least (the Space-Saving algorithm), so among many keys a count may be too low, and is never too high.
package struct MostDroppedKeys {
    private static let places = 256
    private static let longestKey = 256

    /// What is known to be the key's own, and that plus what it has inherited.
    private var counts: [[UInt8]: (own: Int, weight: Int)] = [:]

    package var topFive: [(key: [UInt8], drops: Int)] {
        counts.map { (key: $0, drops: $1.own) }
            .sorted { $0.drops != $1.drops ? $0.drops > $1.drops : $0.key.lexicographicallyPrecedes($1.key) }.prefix(5)
            .map { $0 }
    }

    mutating func add(_ drops: Int, for key: some Collection<UInt8>) {
        let key = Array(key.prefix(Self.longestKey))
        var count = counts[key] ?? (0, 0)
        if count.own == 0, counts.count == Self.places,
            let least = counts.min(by: { $0.value.weight < $1.value.weight })
        {
            (count.weight, counts[least.key]) = (least.value.weight, nil)
        }
        counts[key] = (count.own + drops, count.weight + drops)
    }
}
