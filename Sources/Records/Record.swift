/// A view of one record, valid for as long as its parcel is kept.
public struct Record {
    /// All bytes of the record, exactly as they were read.
    public let bytes: Bytes
    /// The bytes without a byte-order mark.
    public let body: Bytes
    /// The body without its delimiter and, in a text file, without a CR before the delimiter. Patterns, keys, JSON
    /// output and commands all use this text.
    public let text: Bytes
    public let position: Int
    /// A strong reference would have to be counted for each record.
    private let block: Unmanaged<Block>

    init(_ bytes: Bytes, position: Int, hasMark: Bool, in block: Block) {
        self.block = .passUnretained(block)
        self.bytes = bytes
        self.position = position
        body = hasMark ? bytes.part(Syntax.markSize..<bytes.count) : bytes
        text = block.syntax.text(of: body)
    }

    var isFromTextFile: Bool { block.takeUnretainedValue().syntax.isTextFile }
    package var digestedText: Bytes { block.takeUnretainedValue().syntax.digestedText(of: body) }

    /// The name of the file that the record was read from. Standard input has no name.
    public var file: Bytes? { block.takeUnretainedValue().file?.withUnsafeBytes { $0 } }
}
