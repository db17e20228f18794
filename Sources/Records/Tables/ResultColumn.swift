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
        return row.dropLast(ending.count) + header.separator + name.utf8 + lineEnd
    }

    /// All that stands before the new cell: the text of a row, and a separator for each cell that the row lacks.
    package func cells(before row: Bytes) -> [UInt8] {
        let count = Cells(separator: header.separator, unquotes: true).values(in: row).count
        return Array(row) + repeatElement(header.separator, count: max(header.names.count - count, 0) + 1).joined()
    }

    package func needsQuotes(_ value: [UInt8]) -> Bool {
        value.contains { $0 == header.separator[0] || $0.isOne(of: "\"\r\n") }
    }

    /// Whether a spreadsheet would run a cell with this value as a formula.
    package static func isFormula(_ value: [UInt8]) -> Bool {
        guard let first = value.first, first.isOne(of: "=+-@") else { return false }
        // Swift also reads "-inf" and hexadecimal digits as numbers, but a spreadsheet does not.
        let hasOnlyDecimalSymbols = value.allSatisfy { $0.isDigit || $0.isOne(of: "+-.eE") }
        return !hasOnlyDecimalSymbols || Double(String(decoding: value, as: UTF8.self)) == nil
    }
}

extension [UInt8] {
    /// The CRLF or the CR that ends this text, and otherwise a newline.
    package var lineEnd: [UInt8] {
        if hasSuffix([.carriageReturn, .newline]) { return [.carriageReturn, .newline] }
        return last == .carriageReturn ? [.carriageReturn] : [.newline]
    }

    package func hasSuffix(_ end: [UInt8]) -> Bool { suffix(end.count).elementsEqual(end) }
}
