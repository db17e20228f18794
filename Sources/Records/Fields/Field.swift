/// One field of a record: a cell by its number or its column's name, a value in JSON, the record's whole text, or the name
/// of the record's file.
package final class Field: Equatable, CustomStringConvertible {
    /// The ways in which the user can name a field.
    package enum Name: Equatable {
        /// The number of a cell, counted from 1. As in awk, 0 is the whole text.
        case number(Int)
        case path(JSONPath)
        case column(String)
        /// The name of the record's file, unless a column is called `fileName`.
        case file
    }

    package static let fileName = "@file"

    package let name: Name
    /// The field's name as the user typed it, for messages.
    package let description: String
    /// Under --csv, `Table` sets the separator in `cells`, and a named column's `number`, once it has read the header.
    var cells: Cells
    var number = 1
    var isFile: Bool
    private var path: JSONPath?
    private let memo: JSONMemo
    /// The buffer for the latest value that had to be unquoted or unescaped.
    private var decoded = UnsafeMutableRawBufferPointer(start: nil, count: 0)

    package init(_ name: Name, typed: String, cells: Cells, memo: JSONMemo = JSONMemo()) {
        (self.name, self.memo) = (name, memo)
        description = typed
        self.cells = cells
        isFile = name == .file
        if case .number(let number) = name { self.number = number }
        if case .path(let path) = name { self.path = path }
    }

    deinit { decoded.deallocate() }

    package static func == (one: Field, other: Field) -> Bool { one.name == other.name && one.cells == other.cells }

    package var isPath: Bool { path != nil }
    package var isCell: Bool { !isPath && name != .file && number > 0 }

    var columnName: String? {
        if case .column(let column) = name { column } else { name == .file && !isFile ? Self.fileName : nil }
    }

    /// Returns the range of the field in `text`, including any quotes.
    func range(in text: Bytes) -> Range<Int>? {
        guard number > 0 else { return text.indices }
        if let path { return memo.range(of: path, in: text) }
        return isFile ? nil : cells.range(of: number, in: text)
    }

    /// Returns the field's value without quotes or escapes, or `nil` if the field is missing or is JSON's `null`. The
    /// bytes are valid only until the next call, and only as long as the record is valid.
    package func value(in record: Record) -> Bytes? {
        guard !isFile else { return record.file }
        let text = record.text
        guard number > 0 else { return text }
        guard let written = range(in: text).map(text.part) else { return nil }
        guard path != nil else {
            guard written.first?.isOne(of: "\" \t") == true else { return written }
            return cells.unquoted(written).map(storeDecoded) ?? written
        }
        guard written[0] == .quote else { return written[0] == UInt8(ascii: "n") ? nil : written }
        let content = written.part(1..<written.count - 1)
        return content.find(.backslash) == nil ? content : JSONScanner.decode(content).map(storeDecoded)
    }

    /// Returns a JSON value exactly as it is written. Returns `nil` for a string, for `null`, and for a field that is
    /// not a JSON path.
    package func literal(in text: Bytes) -> Bytes? {
        guard path != nil, let written = range(in: text).map(text.part) else { return nil }
        return written[0].isOne(of: "\"n") ? nil : written
    }

    /// Whether the field is a number, array or object that a strict reader of JSON would refuse, such as `01`.
    package func isFlawedLiteral(in text: Bytes) -> Bool {
        literal(in: text).map(JSONSyntax.isExact) == false
    }

    /// Returns the reason why this field cannot be taken from a record, or `nil` if it can. A JSON path requires the
    /// whole text to be JSON.
    package func objection(to record: Record) -> String? {
        var scanner = JSONScanner(record.text)
        if path != nil {
            let isOneJSONValue = scanner.skipValue() && scanner.peek() == nil
            guard isOneJSONValue else { return "it is not JSON, which \(self) needs" }
        }
        return value(in: record) == nil ? "it has no field \(self)" : nil
    }

    private func storeDecoded(_ value: [UInt8]) -> Bytes {
        if value.count > decoded.count {
            exchange(&decoded, with: .allocate(byteCount: value.count, alignment: 1)).deallocate()
        }
        decoded.copyBytes(from: value)
        return Bytes(decoded).part(0..<value.count)
    }
}
