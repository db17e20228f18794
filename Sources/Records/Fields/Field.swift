/// One field of a record's text: a cell by its number or its column's name, or a value in JSON.
package final class Field: Equatable, CustomStringConvertible {
    package enum Name: Equatable {
        /// From 1.
        case number(Int)
        case path(JSONPath)
        case column(String)
    }

    package let name: Name
    /// As it was typed.
    package let description: String
    /// Under --csv these two are known once the header is.
    var cells: Cells
    var number = 1
    private var path: JSONPath?
    /// Holds a value that had to be decoded.
    private var decoded = UnsafeMutableRawBufferPointer(start: nil, count: 0)

    package init(_ name: Name, typed: String, cells: Cells) {
        (self.name, description, self.cells) = (name, typed, cells)
        if case .number(let number) = name { self.number = number }
        if case .path(let path) = name { self.path = path }
    }

    deinit { decoded.deallocate() }

    package static func == (one: Field, other: Field) -> Bool { one.name == other.name && one.cells == other.cells }

    /// The place of the field as it is written.
    func range(in text: Bytes) -> Range<Int>? {
        path == nil ? cells.range(of: number, in: text) : path?.range(in: text)
    }

    /// The field without its quoting. It is valid until the next call, and for no longer than the text.
    package func value(in text: Bytes) -> Bytes? {
        guard let written = range(in: text).map(text.part) else { return nil }
        guard path != nil else {
            guard cells.unquotes, written.first?.isOne(of: "\" \t") == true else { return written }
            return cells.unquoted(written).map(keep) ?? written
        }
        guard written[0] == .quote else { return written[0] == UInt8(ascii: "n") ? nil : written }
        let content = written.part(1..<written.count - 1)
        return content.find(.backslash) == nil ? content : JSONScanner.decode(content).map(keep)
    }

    /// A value in JSON as it is written, unless it is a string.
    package func literal(in text: Bytes) -> Bytes? {
        guard path != nil, let written = range(in: text).map(text.part) else { return nil }
        return written[0].isOne(of: "\"n") ? nil : written
    }

    /// Whether the field is a number, array or object that a strict reader of JSON would refuse, such as `01`.
    package func isFlawedLiteral(in text: Bytes) -> Bool {
        literal(in: text).map(JSONSyntax.isExact) == false
    }

    /// Why nothing should be done with this field of a text, if so. For a path all of the text must be JSON.
    package func objection(to text: Bytes) -> String? {
        var scanner = JSONScanner(text)
        if path != nil, !scanner.skipValue() || scanner.peek() != nil { return "it is not JSON, which \(self) needs" }
        return value(in: text) == nil ? "it has no field \(self)" : nil
    }

    private func keep(_ value: [UInt8]) -> Bytes {
        if value.count > decoded.count {
            exchange(&decoded, with: .allocate(byteCount: value.count, alignment: 1)).deallocate()
        }
        decoded.copyBytes(from: value)
        return Bytes(decoded).part(0..<value.count)
    }
}
