/// Collects the bytes of one input and turns them into parcels. The bytes are left where they were read whenever possible,
/// to avoid copying.
package struct Framer {
    private var framing: any Framing
    private let freshFraming: any Framing
    private let longestRecord: Int
    private var block: Block
    /// Earlier blocks, which are reused once no parcel refers to them. Allocating a block for each read would fragment the
    /// heap.
    private var spares: [Block] = []
    private var pendingRange = 0..<0
    private var isAtStart = true
    package private(set) var recordCount = 0
    /// Whether framing has stopped because the next record is too long or never ends. A stuck framer returns no more
    /// records.
    package private(set) var isStuck = false

    /// - Parameter file: The name of the file that the bytes come from, if it has a name.
    package init(_ framing: any Framing, longestRecord: Int, file: [UInt8]? = nil) {
        self.framing = framing
        freshFraming = framing
        self.longestRecord = longestRecord
        block = Block.make(size: 0, syntax: framing.syntax, file: file)
    }

    /// The bytes that belong to no parcel yet. They are valid until the framer next changes.
    package var pending: Bytes { block[pendingRange] }
    package var syntax: Syntax { block.syntax }
    package var awaitsPause: Bool { framing.awaitsPause }

    package var complaint: String? { framing.complaint }

    /// Calls `read` with room for `size` more bytes. `read` returns the number of bytes that it stored.
    package mutating func fill(upTo size: Int, by read: (UnsafeMutableRawBufferPointer) throws -> Int) rethrows {
        makeRoom(for: size)
        let end = pendingRange.upperBound
        let count = try read(UnsafeMutableRawBufferPointer(rebasing: block.bytes[end..<end + size]))
        pendingRange = pendingRange.lowerBound..<end + count
    }

    package mutating func append(_ bytes: [UInt8]) {
        fill(upTo: bytes.count) { space in
            space.copyBytes(from: bytes)
            return bytes.count
        }
    }

    /// Returns the pending records that are complete, or `nil` if there are none.
    package mutating func frame() -> Parcel? {
        guard !isStuck else { return nil }
        let parcel = take(framing.cut(pending))
        if framing.leastLength(ofUnfinished: pending) > longestRecord { isStuck = true }
        return parcel
    }

    /// Returns the records that count as complete only because the input has paused or ended.
    package mutating func frameAtPause(isEnd: Bool) -> Parcel? {
        guard !isStuck else { return nil }
        defer { if isEnd, !pendingRange.isEmpty { isStuck = true } }
        return take(framing.cutAtPause(pending, isEnd: isEnd))
    }

    /// Stops framing for good, and returns the pending bytes as if they were one record.
    package mutating func takeUnfinished() -> Parcel? {
        defer {
            pendingRange = pendingRange.dropFirst(pendingRange.count)
            isStuck = true
        }
        guard !pendingRange.isEmpty else { return nil }
        return Parcel(Cut(sizes: [pendingRange.count]), in: block, from: pendingRange.lowerBound)
    }

    /// Discards the first pending bytes, and frames the others as if a record began with them.
    package mutating func restart(dropping count: Int) {
        pendingRange = pendingRange.dropFirst(count)
        (framing, isStuck, isAtStart) = (freshFraming, false, false)
    }

    private mutating func take(_ cut: Cut) -> Parcel? {
        guard cut.count > 0 else { return nil }
        let hasMark =
            isAtStart && block.syntax.isTextFile && pending.part(0..<cut.size).starts(with: Syntax.byteOrderMark)
        var parcel = Parcel(cut, in: block, from: pendingRange.lowerBound, hasMark: hasMark)
        guard let accepted = parcel.removeFirst(records: acceptableRecords(in: parcel)) else { return nil }
        isAtStart = false
        recordCount += accepted.count
        pendingRange = pendingRange.dropFirst(accepted.size)
        return accepted
    }

    /// Counts the records before the first one that is too long. If a record is too long, the framer becomes stuck.
    private mutating func acceptableRecords(in parcel: Parcel) -> Int {
        guard parcel.size > longestRecord else { return parcel.count }
        var count = 0
        let delimiter = parcel.delimiter
        parcel.forEachRecord { record in
            let length = record.bytes.count - (record.bytes.hasSuffix(delimiter) ? delimiter.count : 0)
            if length > longestRecord { isStuck = true }
            if !isStuck { count += 1 }
        }
        return count
    }

    private mutating func makeRoom(for size: Int) {
        let needed = pendingRange.count + size
        let fitsInPlace = pendingRange.upperBound + size <= block.bytes.count
        if isKnownUniquelyReferenced(&block), needed <= block.bytes.count {
            // Moving the pending bytes to the start of the block keeps the cache warm. A long record is moved only when
            // room runs out, because moving it for every read would be slow.
            guard pendingRange.lowerBound > 0, !fitsInPlace || pendingRange.count < size else { return }
            block.bytes.copyMemory(from: pending)
        } else if fitsInPlace {
            return
        } else if let index = spares.indices.first(where: { isKnownUniquelyReferenced(&spares[$0]) }),
            needed <= spares[index].bytes.count
        {
            spares[index].bytes.copyMemory(from: pending)
            swap(&block, &spares[index])
        } else {
            let fresh = block.makeSuccessor(size: capacity(for: needed), firstBytes: pending)
            let isBlockReusable = pendingRange.count < size && block.bytes.count >= needed
            spares = isBlockReusable ? spares.suffix(1) + [block] : []
            block = fresh
        }
        pendingRange = 0..<pendingRange.count
    }

    /// Returns the size for a new block. The size at least doubles the pending bytes, so that the total copying for a
    /// long record stays linear. Spare room costs nothing until it is written to.
    private func capacity(for needed: Int) -> Int {
        needed + 4096 + pendingRange.count * (pendingRange.count * 4 >= longestRecord ? 3 : 1)
    }
}
