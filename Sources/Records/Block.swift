/// Describes which bytes of a record, such as its delimiter, are not part of the record's text.
public final class Syntax: Sendable {
    public static let lines = Syntax(delimiter: [.newline], isTextFile: true)
    /// For a file that begins with lines that end in CR alone, as a progress bar writes them. An LF ends a line too.
    package static let mixedLines = Syntax(delimiter: [.carriageReturn], isTextFile: true, endsAtNewlineToo: true)
    static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
    package static let markSize = 3

    /// The bytes that end a record. The delimiter is empty when records have a fixed size.
    public let delimiter: [UInt8]
    /// Whether the input is treated as a text file. In a text file, the byte-order mark and all CRs before the LF are not
    /// part of a record's text.
    public let isTextFile: Bool
    let endsAtNewlineToo: Bool
    /// The delimiter, if it is a single byte and nothing else ends a record.
    let terminator: UInt8?

    public init(delimiter: [UInt8], isTextFile: Bool = false, endsAtNewlineToo: Bool = false) {
        self.delimiter = delimiter
        self.isTextFile = isTextFile
        self.endsAtNewlineToo = endsAtNewlineToo
        terminator = delimiter.count == 1 && !endsAtNewlineToo ? delimiter[0] : nil
    }

    /// Whether `body` ends with the delimiter.
    package func isClosed(_ body: Bytes) -> Bool {
        guard let terminator else { return body.hasSuffix(delimiter) || endsAtNewlineToo && body.last == .newline }
        return body.count > 0 && body[body.count - 1] == terminator
    }

    func text(of body: Bytes) -> Bytes {
        var end = isClosed(body) ? body.count - delimiter.count : body.count
        while isTextFile, end > 0, body[end - 1] == .carriageReturn { end -= 1 }
        return body.part(0..<end)
    }

    /// The part of a record by whose digest a state knows the record. It ends before the last CR of the line ending.
    func digestedText(of body: Bytes) -> Bytes {
        let end = isClosed(body) ? body.count - delimiter.count : body.count
        return body.part(0..<max(end - 1, text(of: body).count))
    }
}

/// A piece of memory that several parcels can share. The bytes that a parcel covers never change. The bytes are stored in the
/// object itself, so that a short record that has to wait costs only one small allocation.
public final class Block: ManagedBuffer<(size: Int, syntax: Syntax, file: [UInt8]?), UInt8> {
    static func make(size: Int, syntax: Syntax, file: [UInt8]? = nil, firstBytes: Bytes = .none) -> Block {
        let block = unsafeDowncast(create(minimumCapacity: size) { _ in (size, syntax, file) }, to: Block.self)
        block.bytes.copyMemory(from: firstBytes)
        return block
    }

    /// Makes another block for records of the same input.
    func makeSuccessor(size: Int, firstBytes: Bytes) -> Block {
        .make(size: size, syntax: syntax, file: file, firstBytes: firstBytes)
    }

    var syntax: Syntax { header.syntax }
    var file: [UInt8]? { header.file }

    var bytes: UnsafeMutableRawBufferPointer {
        withUnsafeMutablePointers { UnsafeMutableRawBufferPointer(start: $1, count: $0.pointee.size) }
    }

    subscript(range: Range<Int>) -> Bytes {
        Bytes(rebasing: bytes[range])
    }
}
