/// The row that names the columns of a CSV file.
package struct Header {
    /// The row as it was read, including its line end and any byte-order mark.
    package let bytes: [UInt8]
    package let separator: [UInt8]
    /// The row without its line end and any byte-order mark.
    let text: [UInt8]
    let names: [String]
    /// Whether the separator cannot be detected from this row alone, so that a `sep=` line has to declare it.
    let needsSeparatorLine: Bool
    /// How the rows under this header are split.
    let cells: Cells

    init(bytes: [UInt8], text: [UInt8], separator: [UInt8], needsSeparatorLine: Bool) {
        var cells = Cells(separator: separator)
        let later = text.withUnsafeBytes(cells.ranges).dropFirst()
        cells.isSpaced = !later.isEmpty && later.allSatisfy { text[$0].first == .space }
        self.bytes = bytes
        self.text = text
        self.separator = separator
        self.needsSeparatorLine = needsSeparatorLine
        self.cells = cells
        names = text.withUnsafeBytes(cells.values).map { String(systemBytes: $0) }
    }

    /// The separator, with the space that belongs to it if there is one.
    var fullSeparator: [UInt8] { separator + (cells.isSpaced ? [.space] : []) }

    /// Whether a row has text beyond the last column, which usually comes from a separator that should have been quoted.
    func isExceeded(by row: Bytes) -> Bool {
        guard cells.range(of: names.count + 1, in: row) != nil else { return false }
        return !cells.values(in: row).dropFirst(names.count).joined().allSatisfy(\.isBlank)
    }

    /// The header for a file that pace will read again, with a `sep=` line before it if one is needed.
    package var selfDescribing: [UInt8] {
        guard needsSeparatorLine else { return bytes }
        return Array("sep=".utf8) + separator + [bytes[bytes.count - 1]] + body
    }

    /// Returns the header row with `columns` inserted before its first column.
    package func bytes(after columns: [String]) -> [UInt8] {
        bytes.dropLast(body.count) + columns.flatMap { $0.utf8 + fullSeparator } + body
    }

    private var body: ArraySlice<UInt8> {
        bytes.dropFirst(bytes.starts(with: Syntax.byteOrderMark) ? Syntax.markSize : 0)
    }

    /// Returns the number, counted from 1, of every column called `name`. Case and surrounding white space are ignored.
    func numbers(of name: String) -> [Int] {
        let wanted = Self.comparable(name)
        return names.indices.filter { Self.comparable(names[$0]) == wanted }.map { $0 + 1 }
    }

    func matches(_ other: Header) -> Bool {
        separator == other.separator && comparableNames == other.comparableNames
    }

    /// A spreadsheet pads the header with empty cells if any row is longer.
    private var comparableNames: [String] { names.map(Self.comparable).reversed().drop(while: \.isEmpty).reversed() }

    private static func comparable(_ name: String) -> String {
        var trimmed = name.drop(while: \.isWhitespace)
        while trimmed.last?.isWhitespace == true { trimmed.removeLast() }
        return trimmed.lowercased()
    }
}
