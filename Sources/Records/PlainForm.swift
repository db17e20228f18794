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
            withText(of: record) { piece.append(bytes: $0) }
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
        guard let separator = table?.header?.separator else { return Self.withBareNewlines(text) }
        var cells = Cells(separator: separator).values(in: text)
        while cells.last?.isEmpty == true { cells.removeLast() }
        let written = cells.map { cell -> [UInt8] in
            let value = cell.withUnsafeBytes(Self.withBareNewlines)
            let needsQuotes = value.withUnsafeBytes {
                $0.find(separator, from: 0) ?? $0.find(.quote, or: .newline, from: 0)
            }
            guard needsQuotes != nil else { return value }
            return [.quote] + value.flatMap { $0 == .quote ? [$0, $0] : [$0] } + [.quote]
        }
        return Array(written.joined(separator: separator))
    }

    /// A record of several lines has line endings inside it too.
    private static func withBareNewlines(_ text: Bytes) -> [UInt8] {
        var plain: [UInt8] = []
        for byte in text {
            while byte == .newline, plain.last == .carriageReturn { plain.removeLast() }
            plain.append(byte)
        }
        return plain
    }
}
