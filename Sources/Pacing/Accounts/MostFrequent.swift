/// Tracks the texts that occur most often, in fixed memory. When the table is full, a new text replaces the text with
/// the lowest weight and inherits that weight (the Space-Saving algorithm). Among many texts a reported count may
/// therefore be too low, but it is never too high.
package struct MostFrequent {
    private static let capacity = 256
    private static let longestText = 256

    /// For each text, `own` is the count known to belong to the text, and `weight` adds what the text has inherited.
    private var counts: [[UInt8]: (own: Int, weight: Int)] = [:]

    package var topFive: [(text: [UInt8], count: Int)] {
        counts.map { (text: $0, count: $1.own) }
            .sorted { $0.count != $1.count ? $0.count > $1.count : $0.text.lexicographicallyPrecedes($1.text) }
            .prefix(5).map { $0 }
    }

    mutating func add(_ occurrences: Int, for text: some Collection<UInt8>) {
        let text = Array(text.prefix(Self.longestText))
        var count = counts[text] ?? (0, 0)
        if count.own == 0, counts.count == Self.capacity,
            let least = counts.min(by: { $0.value.weight < $1.value.weight })
        {
            count.weight = least.value.weight
            counts[least.key] = nil
        }
        counts[text] = (count.own + occurrences, count.weight + occurrences)
    }
}
