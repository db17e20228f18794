/// Consecutive records that arrived together, in one stretch of memory. Stages pass runs, so that speed costs nothing
/// per record: where each ends is worked out only when somebody needs to know.
package struct Run {
    private var block: Block
    /// Valid for as long as the run is kept.
    package private(set) var bytes: Bytes
    /// The sizes of the records, from `firstIndex` on. Without them each record ends in the terminator or, if there
    /// is none, all have one size.
    private var sizes: [Int]?
    package private(set) var count: Int
    /// The place of the first record in the input, from 1.
    package var position = 0
    /// The number of bytes in all records before this run.
    package var offset = 0
    package var arrival = Duration.zero
    /// What its record says that it costs. Only a run of one record has any.
    package var units = 0
    private var firstIndex: Int32 = 0
    /// How much of the text's beginning the output leaves out. Only a run of one record has any.
    package var hiddenSize: Int16 = 0
    /// Whether its records failed in an earlier run of the job.
    package var isSecondTry = false
    /// Whether the first record opens with a byte-order mark.
    private var hasMark: Bool

    init(_ cut: Cut, in block: Block, from start: Int = 0, hasMark: Bool = false) {
        self.block = block
        self.hasMark = hasMark
        (bytes, sizes, count) = (block[start..<start + cut.size], cut.sizes, cut.count)
    }

    /// Records that were made rather than read. Bytes beyond their sizes are left out.
    package init(copying bytes: [UInt8], recordSizes: [Int], syntax: Syntax) {
        let cut = Cut(sizes: recordSizes)
        self.init(
            cut, in: bytes.withUnsafeBytes { .make(size: cut.size, syntax: syntax, opening: $0.part(0..<cut.size)) })
    }

    /// One record that was made rather than read.
    package init(copying bytes: [UInt8], syntax: Syntax = .lines) {
        self.init(copying: bytes, recordSizes: [bytes.count], syntax: syntax)
    }

    package var size: Int { bytes.count }
    package var positions: Range<Int> { position..<position + count }
    package var firstSize: Int { size(ofFirst: 1) }
    /// The memory that the run keeps from being freed.
    package var pinnedSize: Int { block.bytes.count }
    package var syntax: Syntax { block.syntax }
    package var delimiter: [UInt8] { block.syntax.delimiter }
    /// Whether the last record came without its delimiter.
    package var isOpenEnded: Bool { !block.syntax.isClosed(bytes) }

    package var firstRecord: Record {
        Record(bytes.part(0..<firstSize), position: position, hasMark: hasMark, syntax: block.syntax)
    }

    package func forEachRecord(_ body: (Record) throws -> Void) rethrows {
        var rest = self
        while rest.count > 0 {
            let record = rest.firstRecord
            try body(record)
            rest.skip(records: 1, size: record.bytes.count)
        }
        withExtendedLifetime(block) {}
    }

    /// Splits off as many leading records as fit both limits, which may be none or all.
    package mutating func removeFirst(records: Int, bytes limit: Int = .max) -> Run? {
        var taken = min(records, count)
        guard taken > 0 else { return nil }
        var length = size(ofFirst: taken)
        if length > limit {
            taken = min(wholeRecords(within: max(limit, 0)), taken - 1)
            guard taken > 0 else { return nil }
            length = size(ofFirst: taken)
        }
        return removeFirst(records: taken, ofSize: length)
    }

    /// Splits off leading records whose size is known.
    package mutating func removeFirst(records: Int, ofSize size: Int) -> Run {
        var head = self
        (head.bytes, head.count) = (bytes.part(0..<size), records)
        skip(records: records, size: size)
        return head
    }

    /// Grows by `next` if that was split off this run's end, and says whether it did.
    package mutating func rejoin(_ next: Run) -> Bool {
        guard isContinued(by: next) else { return false }
        bytes = Bytes(start: bytes.baseAddress, count: size + next.size)
        count += next.count
        return true
    }

    /// The same for only the first record of `next`, which loses it.
    package mutating func takeOver(recordOfSize length: Int, from next: inout Run) -> Bool {
        guard isContinued(by: next) else { return false }
        bytes = Bytes(start: bytes.baseAddress, count: size + length)
        count += 1
        next.skip(records: 1, size: length)
        return true
    }

    private func isContinued(by next: Run) -> Bool {
        position + count == next.position && bytes.baseAddress?.advanced(by: size) == next.bytes.baseAddress
            && block === next.block && hiddenSize == 0 && next.hiddenSize == 0 && !next.hasMark
            && arrival == next.arrival && units | next.units == 0 && isSecondTry == next.isSecondTry
            && (sizes == nil ? next.sizes == nil : next.firstIndex == Int(firstIndex) + count)
    }

    /// Lets go of a block that is much larger than the run.
    package mutating func compact() {
        guard size + size / 8 < pinnedSize else { return }
        move(toBlockOfSize: size)
        (sizes, firstIndex) = (count == 1 ? nil : sizes.map { Array($0[Int(firstIndex)...].prefix(count)) }, 0)
    }

    /// The run as the output gets it.
    package var shown: Run {
        guard hiddenSize > 0 else { return self }
        var run = self
        run.bytes = bytes.part(Int(hiddenSize) + (hasMark ? Syntax.markSize : 0)..<size)
        (run.hiddenSize, run.hasMark) = (0, false)
        return run
    }

    /// The run with a delimiter after its last record, so that another can follow.
    package func closed() -> Run {
        guard isOpenEnded else { return self }
        var run = self
        run.move(toBlockOfSize: size + delimiter.count)
        run.block.bytes[size...].copyBytes(from: delimiter)
        return run
    }

    private mutating func move(toBlockOfSize size: Int) {
        block = withExtendedLifetime(block) { .make(size: size, syntax: block.syntax, opening: bytes) }
        bytes = Bytes(block.bytes)
    }

    private mutating func skip(records: Int, size: Int) {
        bytes = bytes.part(size..<bytes.count)
        count -= records
        position += records
        offset += size
        firstIndex &+= Int32(truncatingIfNeeded: records)
        hasMark = false
    }

    private func size(ofFirst records: Int) -> Int {
        guard records < count else { return size }
        if let sizes {
            return records == 1 ? sizes[Int(firstIndex)] : sizes[Int(firstIndex)...].prefix(records).reduce(0, +)
        }
        guard let terminator = block.syntax.terminator else { return size / count * records }
        return bytes.end(ofOccurrence: records, of: terminator)
    }

    /// How many records end within the first `limit` bytes, which are not all of them.
    private func wholeRecords(within limit: Int) -> Int {
        if let sizes {
            var left = limit
            return sizes[Int(firstIndex)...].prefix { size in
                left -= size
                return left >= 0
            }.count
        }
        return block.syntax.terminator.map(bytes.part(0..<limit).count) ?? limit / (size / count)
    }
}

/// Some whole records at the start of a stretch of bytes.
package struct Cut {
    let count: Int
    let size: Int
    /// Needed unless each record ends in the syntax's terminator, or all have one size.
    var sizes: [Int]?
}

extension Cut {
    init(sizes: [Int]) {
        self.init(count: sizes.count, size: sizes.reduce(0, +), sizes: sizes)
    }
}
