/// Records in a form that stays the same when their file is saved again by an editor or a spreadsheet.
///
/// In a text file every line ends in a bare newline, and there is no byte-order mark. In a table a cell has quotes only if
/// it needs them, and a row has no empty cells at its end. Other records stay as they are.
package struct PlainForm {
    private let table: Table?

    package init(table: Table?) { self.table = table }

    /// Passes the records of a parcel to `take`, each with its delimiter, in one piece or in several.
    package func write(_ parcel: Parcel, to take: (Bytes) -> Void) {
        defer { withExtendedLifetime(parcel) {} }
        let first = parcel.firstRecord
        let ending = parcel.syntax.isTextFile ? [.newline] : parcel.delimiter
        // Most input is plain already, and is not taken apart.
        if !parcel.syntax.isTextFile || first.body.count == first.bytes.count && isPlain(parcel.bytes),
            !parcel.isOpenEnded
        {
            return take(parcel.bytes)
        }
        var piece: [UInt8] = []
        piece.reserveCapacity(parcel.size + ending.count)
        parcel.forEachRecord { record in
            if record.isFromTextFile { append(record.text, to: &piece) } else { piece.append(bytes: record.text) }
            piece += ending
        }
        piece.withUnsafeBytes(take)
    }

    /// Lends out the plain form of a record's text.
    package func withText<Answer>(of record: Record, _ body: (Bytes) -> Answer) -> Answer {
        !record.isFromTextFile || isPlain(record.text) ? body(record.text) : plain(record.text).withUnsafeBytes(body)
    }

    /// The header of the table, with a newline, or nothing if there is no table.
    package var header: [UInt8] { table?.header.map { $0.text.withUnsafeBytes(plain) + [.newline] } ?? [] }

    private func isPlain(_ bytes: Bytes) -> Bool {
        guard bytes.find(.carriageReturn) == nil else { return false }
        guard let separator = table?.header?.separator else { return true }
        return bytes.find(.quote) == nil && !bytes.hasSuffix(separator) && !endsRowWithEmptyCell(bytes, separator)
    }

    private func endsRowWithEmptyCell(_ bytes: Bytes, _ separator: [UInt8]) -> Bool {
        var start = 0
        while let end = bytes.find(.newline, from: start) {
            if bytes.part(start..<end).hasSuffix(separator) { return true }
            start = end + 1
        }
        return false
    }

    private func plain(_ text: Bytes) -> [UInt8] {
        var plain: [UInt8] = []
        plain.reserveCapacity(text.count)
        append(text, to: &plain)
        return plain
    }

    private func append(_ text: Bytes, to plain: inout [UInt8]) {
        guard let separator = table?.header?.separator else { return Self.appendWithBareNewlines(text, to: &plain) }
        var separatorsOwed = 0
        var isFirst = true
        Cells(separator: separator).forEachValue(in: text) { value in
            // The separators before a cell are written only when it turns out that the row has more text.
            if !exchange(&isFirst, with: false) { separatorsOwed += 1 }
            guard !value.isEmpty else { return }
            for _ in 0..<exchange(&separatorsOwed, with: 0) { plain += separator }
            guard value.find(.quote, or: .newline, from: 0) ?? value.find(separator, from: 0) != nil else {
                return plain.append(bytes: value)
            }
            plain.append(.quote)
            var start = 0
            while let quote = value.find(.quote, from: start) {
                Self.appendWithBareNewlines(value.part(start..<quote + 1), to: &plain)
                plain.append(.quote)
                start = quote + 1
            }
            Self.appendWithBareNewlines(value.part(start..<value.count), to: &plain)
            plain.append(.quote)
        }
    }

    /// A record of several lines has line endings inside it too.
    private static func appendWithBareNewlines(_ text: Bytes, to plain: inout [UInt8]) {
        var start = 0
        while let newline = text.find(.newline, from: start) {
            var end = newline
            while end > start, text[end - 1] == .carriageReturn { end -= 1 }
            plain.append(bytes: text.part(start..<end))
            plain.append(.newline)
            start = newline + 1
        }
        plain.append(bytes: text.part(start..<text.count))
    }
}
