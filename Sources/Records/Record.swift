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

    init(_ bytes: Bytes, position: Int, hasMark: Bool, syntax: Syntax) {
        self.bytes = bytes
        self.position = position
        body = hasMark ? bytes.part(Syntax.markSize..<bytes.count) : bytes
        text = syntax.text(of: body)
    }
}
