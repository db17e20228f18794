/// A view of one record, valid for as long as its run is kept.
package struct Record {
    /// Everything, as it came.
    package let bytes: Bytes
    /// The bytes without a byte-order mark.
    package let body: Bytes
    /// What patterns, keys, JSON and commands see: the body without its delimiter, or a CR before that.
    package let text: Bytes
    package let position: Int

    init(_ bytes: Bytes, position: Int, hasMark: Bool, syntax: Syntax) {
        self.bytes = bytes
        self.position = position
        body = hasMark ? bytes.part(Syntax.markSize..<bytes.count) : bytes
        text = syntax.text(of: body)
    }
}
