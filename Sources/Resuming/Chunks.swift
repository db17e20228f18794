/// A long sorted list that is cut into chunks, so that a change shifts only the items of one chunk.
extension Array {
    /// A full chunk is not halved for this, so that a list which only grows wastes no memory.
    mutating func appendToLastChunk<Item>(_ item: Item, holdingAtMost limit: Int) where Element == [Item] {
        if let last = indices.last, self[last].count < limit { return self[last].append(item) }
        var chunk: [Item] = []
        chunk.reserveCapacity(isEmpty ? 1 : limit)
        chunk.append(item)
        append(chunk)
    }

    /// Removes a chunk that has become empty, and halves one that has become too long.
    mutating func balanceChunk<Item>(_ index: Int, holdingAtMost limit: Int) where Element == [Item] {
        let chunk = self[index]
        if chunk.isEmpty { remove(at: index) }
        guard chunk.count > limit else { return }
        replaceSubrange(index...index, with: [[Item](chunk[..<(limit / 2)]), [Item](chunk[(limit / 2)...])])
    }
}
