import Units

/// Consecutive records that arrived together and lie in one stretch of memory. The stages of the pipeline pass parcels
/// rather than single records, so that a fast stream needs no work for each record. The end of each record is located
/// only when a stage asks for it.
public struct Parcel {
    private var block: Block
    /// The bytes of all the records. They stay valid for as long as the parcel is kept.
    public private(set) var bytes: Bytes
    /// The sizes of the records. The size of this parcel's first record is at `firstIndex`. If `sizes` is `nil`, each
    /// record ends in the syntax's terminator or, if the syntax has no terminator, all records have the same size.
    private var sizes: [Int]?
    public private(set) var count: Int
    /// The number of the parcel's first record in the input, counted from 1.
    public var position = 0
    /// The number of bytes in all records before this parcel.
    public var offset = 0
    public var arrival = Time.zero
    /// The cost in units that the record's cost field states. Only a parcel of one record has a cost.
    public var units = 0
    private var firstIndex: Int32 = 0
    /// How many bytes at the start of the text the output leaves out, as under --cut-time. Only a parcel of one record
    /// hides any bytes.
    public var hiddenSize: Int16 = 0
    /// Whether these records failed when the job was run before.
    public var isSecondTry = false
    /// Whether the first record opens with a byte-order mark.
    private var hasMark: Bool

    init(_ cut: Cut, in block: Block, from start: Int = 0, hasMark: Bool = false) {
        self.block = block
        self.hasMark = hasMark
        bytes = block[start..<start + cut.size]
        sizes = cut.sizes
        count = cut.count
    }

    /// Makes a parcel of records that pace generates or has stored. Any bytes beyond the sum of `recordSizes` are left out.
    /// - Parameter file: The name of the file that stored records were read from.
    public init(copying bytes: [UInt8], recordSizes: [Int], syntax: Syntax, file: [UInt8]? = nil) {
        let cut = Cut(sizes: recordSizes)
        let block = bytes.withUnsafeBytes {
            Block.make(size: cut.size, syntax: syntax, file: file, firstBytes: $0.part(0..<cut.size))
        }
        self.init(cut, in: block, hasMark: syntax.isTextFile && bytes.starts(with: Syntax.byteOrderMark))
    }

    /// Makes a parcel of one record that pace generates rather than reads.
    public init(copying bytes: [UInt8], syntax: Syntax = .lines) {
        self.init(copying: bytes, recordSizes: [bytes.count], syntax: syntax)
    }

    public var size: Int { bytes.count }
    public var positions: Range<Int> { position..<position + count }
    public var firstSize: Int { size(ofFirst: 1) }
    /// The number of bytes of memory that the parcel keeps from being freed.
    public var pinnedSize: Int { block.bytes.count }
    public var syntax: Syntax { block.syntax }
    /// The name of the file that the records were read from, as the user gave it. Standard input has no name.
    public var file: [UInt8]? { block.file }
    public var delimiter: [UInt8] { block.syntax.delimiter }
    /// Whether the last record came without its delimiter.
    public var isOpenEnded: Bool { !block.syntax.isClosed(bytes) }

    public var firstRecord: Record {
        Record(bytes.part(0..<firstSize), position: position, hasMark: hasMark, in: block)
    }

    public func forEachRecord(_ body: (Record) throws -> Void) rethrows {
        guard count != 1 else { return try withExtendedLifetime(block) { try body(firstRecord) } }
        var rest = self
        while rest.count > 0 {
            let record = rest.firstRecord
            try body(record)
            rest.skip(records: 1, size: record.bytes.count)
        }
        withExtendedLifetime(block) {}
    }

    /// Removes and returns as many leading records as fit both limits, which may be all the records. Returns `nil` if
    /// no record fits.
    public mutating func removeFirst(records: Int, bytes limit: Int = .max) -> Parcel? {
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

    /// Removes and returns leading records whose total size the caller already knows.
    public mutating func removeFirst(records: Int, ofSize size: Int) -> Parcel {
        var head = self
        head.bytes = bytes.part(0..<size)
        head.count = records
        skip(records: records, size: size)
        return head
    }

    /// Appends `next` if `next` was split off the end of this parcel. Returns whether `next` was appended.
    public mutating func rejoin(_ next: Parcel) -> Bool {
        guard isContinued(by: next) else { return false }
        bytes = Bytes(start: bytes.baseAddress, count: size + next.size)
        count += next.count
        return true
    }

    /// Moves the first record of `next` to the end of this parcel, if `next` was split off the end of this parcel. Returns
    /// whether the record was moved.
    public mutating func takeOver(recordOfSize length: Int, from next: inout Parcel) -> Bool {
        guard isContinued(by: next) else { return false }
        bytes = Bytes(start: bytes.baseAddress, count: size + length)
        count += 1
        next.skip(records: 1, size: length)
        return true
    }

    /// Whether `next` follows this parcel directly, in the input and in memory, and one parcel can describe the records of
    /// both.
    private func isContinued(by next: Parcel) -> Bool {
        let isNextInInput = position + count == next.position
        let isNextInMemory = bytes.baseAddress?.advanced(by: size) == next.bytes.baseAddress
        guard isNextInInput, isNextInMemory, block === next.block else { return false }
        guard hiddenSize == 0, next.hiddenSize == 0, !next.hasMark, units | next.units == 0 else { return false }
        guard arrival == next.arrival, isSecondTry == next.isSecondTry else { return false }
        return sizes == nil ? next.sizes == nil : next.firstIndex == Int(firstIndex) + count
    }

    /// Copies the parcel into a block of its own if its present block is more than an eighth larger than the parcel. A
    /// waiting parcel then does not keep a large block alive.
    public mutating func compact() {
        guard size + size / 8 < pinnedSize else { return }
        move(toBlockOfSize: size)
        sizes = count == 1 ? nil : sizes.map { Array($0[Int(firstIndex)...].prefix(count)) }
        firstIndex = 0
    }

    /// The parcel without its `hiddenSize` leading bytes, as the output writes it.
    public var shown: Parcel {
        guard hiddenSize > 0 else { return self }
        var parcel = self
        let start = Int(hiddenSize) + (hasMark ? Syntax.markSize : 0)
        parcel.bytes = bytes.part(start..<size)
        parcel.hiddenSize = 0
        parcel.hasMark = false
        return parcel
    }

    /// Returns the parcel with a delimiter after its last record, so that another record can follow.
    public func closed() -> Parcel {
        guard isOpenEnded else { return self }
        var parcel = self
        parcel.move(toBlockOfSize: size + delimiter.count)
        parcel.block.bytes[size...].copyBytes(from: delimiter)
        return parcel
    }

    private mutating func move(toBlockOfSize size: Int) {
        block = withExtendedLifetime(block) { block.makeSuccessor(size: size, firstBytes: bytes) }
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

    /// Counts the records that end within the first `limit` bytes. `limit` must be less than the size of the parcel.
    private func wholeRecords(within limit: Int) -> Int {
        if let sizes {
            var left = limit
            return sizes[Int(firstIndex)...].prefix { size in
                left -= size
                return left >= 0
            }.count
        }
        guard let terminator = block.syntax.terminator else { return limit / (size / count) }
        return bytes.part(0..<limit).count(of: terminator)
    }
}

extension [Parcel] {
    /// The name of the file that the records come from, if they all come from one.
    public var commonFile: [UInt8]? { dropFirst().allSatisfy { $0.file == self[0].file } ? first?.file : nil }
}

/// The number and total size of the complete records that a framing found at the start of some bytes.
package struct Cut {
    let count: Int
    let size: Int
    /// The size of each record. This may be `nil` if each record ends in the syntax's terminator, or if all records
    /// have the same size.
    var sizes: [Int]?
}

extension Cut {
    init(sizes: [Int]) {
        self.init(count: sizes.count, size: sizes.reduce(0, +), sizes: sizes)
    }
}
