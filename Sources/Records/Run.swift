/// Consecutive records that arrived together, in one stretch of memory. Stages pass runs, so that speed costs nothing
/// per record: where each ends is worked out only when somebody needs to know.
package struct Run {
    /// How to find the end of any record but the last.
    enum Layout {
        case terminated(by: UInt8)
        case sized(Int)
        case listed(sizes: ArraySlice<Int>)
    }

    private var block: Block
    private var range: Range<Int>
    private var layout: Layout
    /// Whether the first record opens with a byte-order mark.
    private var hasMark: Bool
    package private(set) var count: Int
    /// The place of the first record in the input, from 1.
    package var position = 0
    /// The number of bytes in all records before this run.
    package var offset = 0
    package var arrival = Duration.zero

    init(block: Block, range: Range<Int>, count: Int, layout: Layout, hasMark: Bool) {
        self.block = block
        self.range = range
        self.count = count
        self.layout = layout
        self.hasMark = hasMark
    }

    /// Records that were made rather than read. Bytes beyond their sizes are left out.
    package init(copying bytes: [UInt8], recordSizes: [Int], syntax: Syntax) {
        let cut = Cut(sizes: recordSizes)
        let block = bytes.withUnsafeBytes { Block(capacity: cut.size, syntax: syntax, opening: $0.part(0..<cut.size)) }
        self.init(block: block, range: 0..<cut.size, count: cut.count, layout: cut.layout, hasMark: false)
    }

    package var size: Int { range.count }
    package var firstSize: Int { size(ofFirst: 1) }
    package var delimiter: [UInt8] { block.syntax.delimiter }
    /// Whether the last record came without its delimiter.
    package var isOpenEnded: Bool { !bytes.hasSuffix(delimiter) }
    /// Valid for as long as the run is kept.
    package var bytes: Bytes { block[range] }

    package func forEachRecord(_ body: (Record) throws -> Void) rethrows {
        let (bytes, syntax) = (bytes, block.syntax)
        var start = 0
        for index in 0..<count {
            let end = index == count - 1 ? bytes.count : end(ofRecord: index, startingAt: start, in: bytes)
            try body(
                Record(
                    bytes: bytes.part(start..<end), position: position + index, hasMark: hasMark && index == 0,
                    syntax: syntax))
            start = end
        }
        withExtendedLifetime(block) {}
    }

    /// Lends out the first record.
    package func withFirstRecord<Result>(_ body: (Record) throws -> Result) rethrows -> Result {
        defer { withExtendedLifetime(block) {} }
        return try body(
            Record(bytes: bytes.part(0..<firstSize), position: position, hasMark: hasMark, syntax: block.syntax))
    }

    /// Splits off as many leading records as fit both limits, which may be none or all.
    package mutating func removeFirst(records: Int, bytes limit: Int) -> Run? {
        var taken = min(records, count)
        guard taken > 0 else { return nil }
        var length = size(ofFirst: taken)
        if length > limit {
            taken = min(wholeRecords(within: limit), taken - 1)
            guard taken > 0 else { return nil }
            length = size(ofFirst: taken)
        }
        var head = self
        head.range = range.prefix(length)
        head.count = taken
        range = range.dropFirst(length)
        count -= taken
        position += taken
        offset += length
        hasMark = false
        if case .listed(let sizes) = layout { layout = .listed(sizes: sizes.dropFirst(taken)) }
        return head
    }

    /// Grows by `next` if that was split off this run's end, and says whether it did.
    package mutating func rejoin(_ next: Run) -> Bool {
        guard block === next.block, range.upperBound == next.range.lowerBound, arrival == next.arrival,
            position + count == next.position, !next.hasMark, !isOpenEnded
        else { return false }
        if case .listed = layout { return false }
        range = range.lowerBound..<next.range.upperBound
        count += next.count
        return true
    }

    /// Lets go of a block that is much larger than the run.
    package mutating func compact() {
        guard size < block.bytes.count / 2 else { return }
        block = Block(capacity: size, syntax: block.syntax, opening: bytes)
        range = 0..<size
        if case .listed(let sizes) = layout { layout = .listed(sizes: Array(sizes.prefix(count))[...]) }
    }

    /// Shortens a run of one record by the beginning of its text.
    package mutating func dropFirstBytes(ofText count: Int) {
        let dropped = count + (hasMark ? Syntax.byteOrderMark.count : 0)
        (range, offset, hasMark) = (range.dropFirst(dropped), offset + dropped, false)
    }

    /// The run with a delimiter after its last record, so that another can follow.
    package func closed() -> Run {
        guard isOpenEnded else { return self }
        var run = self
        run.block = Block(capacity: size + delimiter.count, syntax: block.syntax, opening: bytes)
        run.block.bytes[size...].copyBytes(from: delimiter)
        run.range = 0..<size + delimiter.count
        return run
    }

    private func end(ofRecord index: Int, startingAt start: Int, in bytes: Bytes) -> Int {
        switch layout {
        case .terminated(let byte): bytes.find(byte, from: start)! + 1
        case .sized(let size): start + size
        case .listed(let sizes): start + sizes[sizes.startIndex + index]
        }
    }

    private func size(ofFirst records: Int) -> Int {
        guard records < count else { return size }
        return switch layout {
        case .terminated(let byte): bytes.end(ofOccurrence: records, of: byte)
        case .sized(let size): records * size
        case .listed(let sizes): sizes.prefix(records).reduce(0, +)
        }
    }

    /// How many records end within the first `limit` bytes, which are not all of them.
    private func wholeRecords(within limit: Int) -> Int {
        switch layout {
        case .terminated(let byte):
            return bytes.part(0..<limit).count(of: byte)
        case .sized(let size):
            return limit / size
        case .listed(let sizes):
            var left = limit
            return sizes.prefix { size in
                left -= size
                return left >= 0
            }.count
        }
    }
}
