/// A set of record positions that stays quick to change when it holds hundreds of thousands of separate ranges.
///
/// A single `RangeSet` shifts all later ranges whenever one is removed. Here the ranges are kept in short chunks, so a
/// change shifts only the ranges of one chunk.
package struct PositionSet: Equatable {
    private static let mostRangesInAChunk = 512

    /// The chunks are in ascending order, and none is empty.
    private var chunks: [RangeSet<Int>] = []

    package var isEmpty: Bool { chunks.isEmpty }
    var count: Int { ranges.reduce(0) { $0 + $1.count } }
    var first: Int? { chunks.first?.ranges.first?.lowerBound }
    var last: Int? { chunks.last?.ranges.last.map { $0.upperBound - 1 } }

    /// The fewest ranges that make up the set, in ascending order.
    package var ranges: [Range<Int>] {
        var merged = RangeSet<Int>()
        for range in chunks.lazy.flatMap(\.ranges) { merged.insert(contentsOf: range) }
        return Array(merged.ranges)
    }

    package static func == (one: PositionSet, other: PositionSet) -> Bool { one.ranges == other.ranges }

    package func contains(_ position: Int) -> Bool {
        let index = indexOfFirstChunk(reaching: position)
        return index < chunks.count && chunks[index].contains(position)
    }

    mutating func insert(_ positions: Range<Int>) {
        guard !positions.isEmpty else { return }
        remove(positions)
        guard !chunks.isEmpty else { return chunks.append(RangeSet(positions)) }
        let index = min(indexOfFirstChunk(reaching: positions.lowerBound), chunks.count - 1)
        chunks[index].insert(contentsOf: positions)
        guard chunks[index].ranges.count > Self.mostRangesInAChunk else { return }
        let ranges = chunks[index].ranges
        let half = ranges.count / 2
        chunks.replaceSubrange(index...index, with: [RangeSet(ranges.prefix(half)), RangeSet(ranges.dropFirst(half))])
    }

    mutating func remove(_ positions: Range<Int>) {
        var index = indexOfFirstChunk(reaching: positions.lowerBound)
        while index < chunks.count, chunks[index].ranges[0].lowerBound < positions.upperBound {
            chunks[index].remove(contentsOf: positions)
            if chunks[index].isEmpty {
                chunks.remove(at: index)
            } else {
                index += 1
            }
        }
    }

    /// Finds the first chunk that holds `position` or a later one. If there is none, the answer is `chunks.count`.
    private func indexOfFirstChunk(reaching position: Int) -> Int {
        var candidates = chunks.indices
        while !candidates.isEmpty {
            let middle = candidates.lowerBound + candidates.count / 2
            let reaches = chunks[middle].ranges.last.map { $0.upperBound > position } == true
            candidates = reaches ? candidates.lowerBound..<middle : middle + 1..<candidates.upperBound
        }
        return candidates.lowerBound
    }
}
