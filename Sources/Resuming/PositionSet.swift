import Pacing

/// A set of record positions that stays quick to change when it holds hundreds of thousands of separate ranges.
///
/// One sorted array would shift all later ranges whenever one is removed. Here the ranges are kept in short chunks, so
/// a change shifts only the ranges of one chunk.
package struct PositionSet: Equatable {
    private static let mostRangesInAChunk = 256

    /// All ranges are in ascending order, and no chunk is empty. Two ranges may touch.
    private var chunks: [[Range<Int>]] = []

    package init() {}

    package var isEmpty: Bool { chunks.isEmpty }
    package var count: Int { chunks.joined().reduce(0) { $0 + $1.count } }
    package var first: Int? { chunks.first?.first?.lowerBound }
    var last: Int? { chunks.last?.last.map { $0.upperBound - 1 } }

    /// The fewest ranges that make up the set, in ascending order.
    package var ranges: [Range<Int>] {
        var merged: [Range<Int>] = []
        for range in chunks.joined() {
            if let previous = merged.last, previous.upperBound == range.lowerBound {
                merged[merged.count - 1] = previous.lowerBound..<range.upperBound
            } else {
                merged.append(range)
            }
        }
        return merged
    }

    package static func == (one: PositionSet, other: PositionSet) -> Bool { one.ranges == other.ranges }

    package func contains(_ position: Int) -> Bool {
        firstRange(reaching: position).map { chunks[$0.chunk][$0.index].contains(position) } == true
    }

    /// Ranges that make up the set, in ascending order and without taking any memory.
    /// - Parameter limit: The most positions in one range.
    func pieces(ofAtMost limit: Int) -> some Sequence<Range<Int>> {
        chunks.joined().lazy.flatMap { range in
            stride(from: range.lowerBound, to: range.upperBound, by: limit).lazy.map {
                ($0..<range.upperBound).prefix(limit)
            }
        }
    }

    func first(after position: Int) -> Int? {
        firstRange(reaching: position + 1).map { max(chunks[$0.chunk][$0.index].lowerBound, position + 1) }
    }

    /// The parts of `bounds` that are in the set, in ascending order.
    func ranges(in bounds: Range<Int>) -> [Range<Int>] {
        var found: [Range<Int>] = []
        while let (chunk, index) = firstRange(reaching: found.last?.upperBound ?? bounds.lowerBound),
            case let range = chunks[chunk][index].clamped(to: bounds), !range.isEmpty,
            found.last?.upperBound != bounds.upperBound
        {
            found.append(range)
        }
        return found
    }

    package mutating func insert(_ positions: Range<Int>) {
        guard !positions.isEmpty else { return }
        remove(positions)
        guard let lastChunk = chunks.indices.last else { return chunks.append([positions]) }
        let (chunk, index) = firstRange(reaching: positions.lowerBound) ?? (lastChunk, chunks[lastChunk].count)
        if index > 0, case let previous = chunks[chunk][index - 1], previous.upperBound == positions.lowerBound {
            chunks[chunk][index - 1] = previous.lowerBound..<positions.upperBound
        } else if index == chunks[chunk].count {
            chunks.appendToLastChunk(positions, holdingAtMost: Self.mostRangesInAChunk)
        } else {
            chunks[chunk].insert(positions, at: index)
            chunks.balanceChunk(chunk, holdingAtMost: Self.mostRangesInAChunk)
        }
    }

    package mutating func remove(_ positions: Range<Int>) {
        while let (chunk, index) = firstRange(reaching: positions.lowerBound),
            case let range = chunks[chunk][index], range.overlaps(positions)
        {
            let cut = positions.clamped(to: range)
            let (before, after) = (range.lowerBound..<cut.lowerBound, cut.upperBound..<range.upperBound)
            switch (before.isEmpty, after.isEmpty) {
            case (true, true): chunks[chunk].remove(at: index)
            case (true, false): chunks[chunk][index] = after
            case (false, true): chunks[chunk][index] = before
            case (false, false): chunks[chunk].replaceSubrange(index...index, with: [before, after])
            }
            chunks.balanceChunk(chunk, holdingAtMost: Self.mostRangesInAChunk)
        }
    }

    /// Finds the first range that holds `position` or a later one.
    private func firstRange(reaching position: Int) -> (chunk: Int, index: Int)? {
        let chunk = chunks.countOfLeading { $0[$0.count - 1].upperBound <= position }
        guard chunk < chunks.count else { return nil }
        return (chunk, chunks[chunk].countOfLeading { $0.upperBound <= position })
    }
}
