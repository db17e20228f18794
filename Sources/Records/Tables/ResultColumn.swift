/// A column that is added after the last column of a table, as --tag does for results.
package struct ResultColumn {
    private let header: Header

    package init(after header: Header) {
        self.header = header
    }

    package var lineEnd: [UInt8] { header.bytes.lineEnd }

    /// Adds the name of the column to a header row. The name is `output`, with a number if that name is taken.
    package func adding(toHeaderRow row: [UInt8]) -> [UInt8] {
        let names = sequence(first: 1) { $0 + 1 }.lazy.map { $0 == 1 ? "output" : "output\($0)" }
        let name = names.first { header.numbers(of: $0).isEmpty } ?? ""
        let ending = row.hasSuffix(lineEnd) ? lineEnd : []
        return row.dropLast(ending.count) + header.fullSeparator + name.utf8 + lineEnd
    }

    /// What stands between the separator and a value without quotes. A quote has to follow the separator directly, or a
    /// spreadsheet would not take it for the beginning of the cell.
    package var padding: [UInt8] { header.cells.isSpaced ? [.space] : [] }

    /// All that stands before the new cell: the text of a row up to its last column, and a separator for each cell that
    /// the row lacks.
    package func cells(before row: Bytes) -> [UInt8] {
        let cells = header.cells.ranges(in: row).prefix(header.names.count)
        let separators = repeatElement(header.separator, count: header.names.count - cells.count + 1)
        return row.prefix(cells.last?.upperBound ?? 0) + Array(separators.joined())
    }

    /// A spreadsheet may split at another separator than the table has, so every usual separator needs quotes.
    package func needsQuotes(_ value: [UInt8]) -> Bool {
        value.contains { $0 == header.separator[0] || $0.isOne(of: ",;\t\"\r\n") }
    }

    /// Whether a spreadsheet may run a cell as a formula.
    /// - Parameter isWhole: Whether `value` is the whole cell, and not only its beginning.
    package static func isFormula(_ value: [UInt8], isWhole: Bool) -> Bool {
        let text = String(decoding: value, as: UTF8.self).unicodeScalars.drop(while: \.properties.isWhitespace)
        guard let first = text.first else { return !isWhole }
        guard "=+-@＝＋－＠".unicodeScalars.contains(first) else { return false }
        // Swift also reads "-inf" and hexadecimal digits as numbers, but a spreadsheet does not.
        let hasOnlyDecimalSymbols = text.allSatisfy("0123456789+-.eE".unicodeScalars.contains)
        return !isWhole || !hasOnlyDecimalSymbols || Double(String(Substring(text))) == nil
    }
}

extension [UInt8] {
    /// The LF with all CRs before it, or the CR, that ends this text, and otherwise a newline.
    package var lineEnd: [UInt8] {
        if last == .newline { return dropLast().reversed().prefix { $0 == .carriageReturn } + [.newline] }
        return last == .carriageReturn ? [.carriageReturn] : [.newline]
    }

    /// What ends the first line of this text, if the text has a whole line.
    package var firstLineEnd: [UInt8]? {
        guard let start = firstIndex(where: { $0 == .newline || $0 == .carriageReturn }) else { return nil }
        let end = self[start...].firstIndex { $0 != .carriageReturn }.flatMap { self[$0] == .newline ? $0 : nil }
        return Array(self[...(end ?? start)]).lineEnd
    }

    /// Whether this is the content of an empty file, as an editor saves it with or without a byte-order mark.
    package var isEmptyText: Bool { isEmpty || self == Syntax.byteOrderMark }

    package func hasSuffix(_ end: [UInt8]) -> Bool { suffix(end.count).elementsEqual(end) }
}
