/// A view of one record, valid only while its run lends it out.
package struct Record {
    /// Everything, as it came.
    package let bytes: Bytes
    package let position: Int
    let hasMark: Bool
    let syntax: Syntax

    /// The bytes without a byte-order mark.
    package var body: Bytes {
        hasMark ? bytes.part(Syntax.byteOrderMark.count..<bytes.count) : bytes
    }

    /// What patterns, keys, JSON and commands see: the body without its delimiter, or a CR before that.
    package var text: Bytes {
        syntax.text(of: body)
    }
}

extension Syntax {
    func text(of body: Bytes) -> Bytes {
        var end = body.hasSuffix(delimiter) ? body.count - delimiter.count : body.count
        if isTextFile, end > 0, body[end - 1] == .carriageReturn { end -= 1 }
        return body.part(0..<end)
    }
}
