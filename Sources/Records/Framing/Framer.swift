/// Collects the bytes of one input and turns them into runs, without copying those that it can leave in place.
package struct Framer {
    private var framing: any Framing
    private let longestRecord: Int
    private var block: Block
    /// Earlier blocks, to be used again once no run needs them. Allocating for each read would fragment the heap.
    private var spares: [Block] = []
    private var pendingRange = 0..<0
    private var isAtStart = true
    package private(set) var recordCount = 0
    /// Whether the record after the last one framed is too long, or never ends. Nothing more is framed then.
    package private(set) var isStuck = false

    package init(_ framing: any Framing, longestRecord: Int) {
        self.framing = framing
        self.longestRecord = longestRecord
        block = Block.make(size: 0, syntax: framing.syntax)
    }

    /// The bytes that belong to no run yet. Valid until the framer changes.
    package var pending: Bytes { block[pendingRange] }
    package var syntax: Syntax { block.syntax }
    package var awaitsPause: Bool { framing.awaitsPause }

    package var complaint: String? { framing.complaint }

    /// Lets `read` put up to `size` bytes in place, and say how many it did.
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

    /// The records that the bytes so far complete.
    package mutating func frame() -> Run? {
        guard !isStuck else { return nil }
        let run = take(framing.cut(pending))
        if framing.leastLength(ofUnfinished: pending) > longestRecord { isStuck = true }
        return run
    }

    /// The records that a silence, or the end of the input, completes.
    package mutating func frameAtPause(isEnd: Bool) -> Run? {
        guard !isStuck else { return nil }
        defer { if isEnd, !pendingRange.isEmpty { isStuck = true } }
        return take(framing.cutAtPause(pending, isEnd: isEnd))
    }

    /// Gives up framing, and hands over the bytes that belong to no run as if they were one record.
    package mutating func takeUnfinished() -> Run? {
        defer { (pendingRange, isStuck) = (pendingRange.dropFirst(pendingRange.count), true) }
        guard !pendingRange.isEmpty else { return nil }
        return Run(Cut(sizes: [pendingRange.count]), in: block, from: pendingRange.lowerBound)
    }

    private mutating func take(_ cut: Cut) -> Run? {
        guard cut.count > 0 else { return nil }
        let hasMark =
            isAtStart && block.syntax.isTextFile && pending.part(0..<cut.size).starts(with: Syntax.byteOrderMark)
        var run = Run(cut, in: block, from: pendingRange.lowerBound, hasMark: hasMark)
        guard let accepted = run.removeFirst(records: acceptableRecords(in: run)) else { return nil }
        isAtStart = false
        recordCount += accepted.count
        pendingRange = pendingRange.dropFirst(accepted.size)
        return accepted
    }

    private mutating func acceptableRecords(in run: Run) -> Int {
        guard run.size > longestRecord else { return run.count }
        var count = 0
        let delimiter = run.delimiter
        run.forEachRecord { record in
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
            // Going back to the start keeps the cache warm, but a long record must not be moved for every read.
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
            let fresh = Block.make(size: capacity(for: needed), syntax: block.syntax, opening: pending)
            spares = pendingRange.count < size && block.bytes.count >= needed ? spares.suffix(1) + [block] : []
            block = fresh
        }
        pendingRange = 0..<pendingRange.count
    }

    /// Doubling keeps the copying linear for a long record; memory that is never touched costs nothing.
    private func capacity(for needed: Int) -> Int {
        needed + 4096 + pendingRange.count * (pendingRange.count * 4 >= longestRecord ? 3 : 1)
    }
}
