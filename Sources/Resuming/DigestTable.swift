import Pacing

/// The digests of some records, by their positions. A digest takes 16 bytes here, and up to 90 in a dictionary that is
/// growing.
struct DigestTable: Equatable {
    struct Row: Equatable {
        let position: Int
        var digest: Int
    }

    private static let rowsInAChunk = 256

    /// All rows are in ascending order, and no chunk is empty.
    private var chunks: [[Row]] = []

    var isEmpty: Bool { chunks.isEmpty }

    static func == (one: DigestTable, other: DigestTable) -> Bool {
        one.chunks.joined().elementsEqual(other.chunks.joined())
    }

    subscript(position: Int) -> Int? {
        guard let (chunk, index) = firstRow(from: position), chunks[chunk][index].position == position else {
            return nil
        }
        return chunks[chunk][index].digest
    }

    mutating func set(_ digest: Int, at position: Int) {
        let row = Row(position: position, digest: digest)
        guard let (chunk, index) = firstRow(from: position) else {
            return chunks.appendToLastChunk(row, holdingAtMost: Self.rowsInAChunk)
        }
        if chunks[chunk][index].position == position {
            chunks[chunk][index] = row
        } else {
            chunks[chunk].insert(row, at: index)
        }
        chunks.balanceChunk(chunk, holdingAtMost: Self.rowsInAChunk)
    }

    mutating func remove(_ positions: Range<Int>) {
        while let (chunk, index) = firstRow(from: positions.lowerBound),
            positions.contains(chunks[chunk][index].position)
        {
            chunks[chunk].removeSubrange(index..<chunks[chunk].countOfLeading { $0.position < positions.upperBound })
            chunks.balanceChunk(chunk, holdingAtMost: Self.rowsInAChunk)
        }
    }

    private func firstRow(from position: Int) -> (chunk: Int, index: Int)? {
        let chunk = chunks.countOfLeading { $0[$0.count - 1].position < position }
        return chunk < chunks.count ? (chunk, chunks[chunk].countOfLeading { $0.position < position }) : nil
    }
}
