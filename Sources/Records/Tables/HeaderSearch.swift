/// Finds the header among the first rows of a file, however a spreadsheet saved it.
struct HeaderSearch {
    struct Row {
        let bytes: [UInt8]
        let text: [UInt8]
        /// Where the next row begins, and in which line.
        let end: Int
        let nextLine: Int

        func values(_ separator: [UInt8]) -> [[UInt8]] {
            text.withUnsafeBytes(Cells(separator: separator, unquotes: true).values)
        }

        func filledCells(_ separator: [UInt8]) -> Int { values(separator).count { !$0.allSatisfy(\.isBlank) } }

        func hasFilledCell(_ separator: [UInt8]) -> Bool {
            text.contains { !$0.isBlank && $0 != .quote && !separator.contains($0) } || filledCells(separator) > 0
        }
    }

    static let mostRows = 20
    private static let usualSeparators: [[UInt8]] = [[UInt8(ascii: ",")], [UInt8(ascii: ";")], [.tab]]

    let syntax: Syntax
    /// Whether more bytes could bring no more rows worth looking at.
    private(set) var isComplete: Bool
    /// The rows that are not empty.
    private(set) var rows: [Row] = []
    private(set) var complaint: String?
    private var separators: [[UInt8]]
    private let mark: [UInt8]

    init(_ bytes: Bytes, separator: [UInt8]?, isAtEnd: Bool) {
        mark = bytes.starts(with: Syntax.byteOrderMark) ? Syntax.byteOrderMark : []
        separators = separator.map { [$0] } ?? Self.usualSeparators
        syntax = Self.syntax(of: bytes, after: mark.count, separators: separators, isAtEnd: isAtEnd)
        isComplete = isAtEnd
        let body = bytes.part(mark.count..<bytes.count)
        var (framing, start) = (RowFraming(syntax, separators: separators), 0)
        while rows.count < Self.mostRows + 2, start < body.count {
            var end = framing.nextEnd(in: body, rowStart: start)
            if end == nil, isAtEnd, framing.cutAtPause(body, isEnd: true).count == 1 { end = body.count }
            guard let end else { break }
            let text = Array(syntax.text(of: body.part(start..<end)))
            let row = Row(bytes: Array(body[start..<end]), text: text, end: mark.count + end, nextLine: framing.line)
            if start == 0, let declared = Self.separator(declaredIn: text) {
                separators = [separator ?? declared]
                framing.separators = separators
            } else if separators.allSatisfy(row.hasFilledCell) {
                rows.append(row)
            }
            start = end
        }
        isComplete = isAtEnd || rows.count >= Self.mostRows
        complaint = framing.complaint
    }

    /// Every way in which a row can be split into names, whatever the rows after it look like.
    func possibleReadings(of row: Row) -> [Header] {
        let splitting = separators.filter { row.values($0).count > 1 }
        let usual = Self.usualSeparators.filter { row.values($0).count > 1 }
        return (splitting.isEmpty ? [separators[0]] : splitting).map { separator in
            Header(
                bytes: mark + row.bytes + (row.bytes.last == syntax.delimiter.last ? [] : syntax.delimiter),
                separator: separator, names: row.values(separator).map { String(systemBytes: $0) },
                needsSeparatorLine: (usual.isEmpty ? [Self.usualSeparators[0]] : usual) != [separator])
        }
    }

    /// The ways in which a row can be read as a header. The rows after it may tell which is meant.
    func readings(ofRow index: Int) -> [Header] {
        let possible = possibleReadings(of: rows[index])
        guard possible.count > 1 else { return possible }
        let sample = rows[index...].prefix(6)
        var fitting = possible.filter { header in
            sample.allSatisfy { $0.values(header.separator).count == header.names.count }
        }
        if fitting.count > 1 {
            // Under the wrong separator, quotes end up inside cells.
            fitting.removeAll { header in sample.contains { $0.values(header.separator).joined().contains(.quote) } }
        }
        return fitting.count == 1 ? fitting : possible
    }

    /// Whether the first row has one filled cell, and the next two have more.
    var opensWithTitle: Bool {
        rows.count > 2
            && separators.contains {
                rows[0].filledCells($0) == 1 && rows[1].filledCells($0) > 1 && rows[2].filledCells($0) > 1
            }
    }

    private static func separator(declaredIn text: [UInt8]) -> [UInt8]? {
        let line = text.filter { $0 != .quote }
        return line.count == 5 && String(decoding: line.prefix(4), as: UTF8.self).lowercased() == "sep="
            ? [line[4]] : nil
    }

    /// Rows end in CR if the first does so. Cells may have LFs all the same.
    private static func syntax(of bytes: Bytes, after start: Int, separators: [[UInt8]], isAtEnd: Bool) -> Syntax {
        let (body, returns) = (bytes.part(start..<bytes.count), Syntax(delimiter: [.carriageReturn], isTextFile: true))
        var (byReturn, byNewline) = (
            RowFraming(returns, separators: separators), RowFraming(.lines, separators: separators)
        )
        guard let end = byReturn.nextEnd(in: body, rowStart: 0), end < byNewline.nextEnd(in: body, rowStart: 0) ?? .max
        else { return .lines }
        return body[end...].first { $0 != .carriageReturn }.map { $0 != .newline } ?? isAtEnd ? returns : .lines
    }
}
