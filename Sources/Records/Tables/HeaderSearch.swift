/// Splits the start of a CSV file into rows, and lists the ways in which each row could be the header. It allows for
/// the separators, line ends and title rows that spreadsheets write.
struct HeaderSearch {
    /// One row near the start of the file.
    struct Row {
        let bytes: [UInt8]
        let text: [UInt8]
        /// The offset in the file at which the next row begins.
        let end: Int
        /// The number of the line in which the next row begins.
        let nextLine: Int

        func values(_ separator: [UInt8]) -> [[UInt8]] {
            text.withUnsafeBytes(Cells(separator: separator).values)
        }

        func filledCells(_ separator: [UInt8]) -> Int { values(separator).count { !$0.allSatisfy(\.isBlank) } }

        /// Whether the row is a title as a spreadsheet saves it: three or more cells, with text only in the first.
        func isPaddedTitle(_ separator: [UInt8]) -> Bool {
            let cells = values(separator)
            return cells.count > 2 && cells.dropFirst().joined().allSatisfy(\.isBlank)
        }

        func hasFilledCell(_ separator: [UInt8]) -> Bool {
            text.contains { !$0.isBlank && $0 != .quote && !separator.contains($0) } || filledCells(separator) > 0
        }
    }

    static let mostRows = 20
    private static let mostTitles = 3
    private static let usualSeparators: [[UInt8]] = [[UInt8(ascii: ",")], [UInt8(ascii: ";")], [.tab]]

    let syntax: Syntax
    /// Whether the search has seen the whole file or enough rows, so that reading more would not help.
    private(set) var isComplete: Bool
    /// The rows that are not empty.
    private(set) var rows: [Row] = []
    private(set) var complaint: String?
    private var separators: [[UInt8]]
    private let byteOrderMark: [UInt8]

    init(_ bytes: Bytes, separator: [UInt8]?, isAtEnd: Bool) {
        byteOrderMark = bytes.starts(with: Syntax.byteOrderMark) ? Syntax.byteOrderMark : []
        separators = separator.map { [$0] } ?? Self.usualSeparators
        syntax = Self.syntax(of: bytes, after: byteOrderMark.count, separators: separators, isAtEnd: isAtEnd)
        isComplete = isAtEnd
        let body = bytes.part(byteOrderMark.count..<bytes.count)
        var framing = RowFraming(syntax, separators: separators)
        var start = 0
        while rows.count < Self.mostRows + 2, start < body.count {
            var end = framing.nextEnd(in: body, rowStart: start)
            if end == nil, isAtEnd, framing.cutAtPause(body, isEnd: true).count == 1 { end = body.count }
            guard let end else { break }
            let text = Array(syntax.text(of: body.part(start..<end)))
            let row = Row(
                bytes: Array(body[start..<end]), text: text, end: byteOrderMark.count + end, nextLine: framing.line)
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

    /// Returns every way in which `row` can be split into column names, without regard to the rows after it.
    func possibleReadings(of row: Row) -> [Header] {
        let splitting = separators.filter { row.values($0).count > 1 }
        let usual = Self.usualSeparators.filter { row.values($0).count > 1 }
        let candidates = splitting.isEmpty ? [separators[0]] : splitting
        let detectable = usual.isEmpty ? [Self.usualSeparators[0]] : usual
        let missingLineEnd = row.bytes.last == syntax.delimiter.last ? [] : syntax.delimiter
        return candidates.map { separator in
            Header(
                bytes: byteOrderMark + row.bytes + missingLineEnd,
                text: row.text, separator: separator,
                needsSeparatorLine: detectable != [separator])
        }
    }

    /// Returns the ways in which the row at `index` can be read as a header. If the rows after it fit exactly one of
    /// those ways, only that way is returned.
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

    /// How many padded titles stand above the header, or `nil` if more rows are needed to tell. Several such rows may also
    /// be a table of one column with a stray remark, so they count only above a row that is filled throughout.
    var titleCount: Int? {
        guard let first = rows.first, let separator = separators.first(where: first.isPaddedTitle) else { return 0 }
        let count = rows.prefix { $0.isPaddedTitle(separator) }.count
        guard count <= Self.mostTitles else { return 0 }
        guard count < rows.count else { return isComplete ? 0 : nil }
        let filled = rows[count].filledCells(separator)
        return filled > 1 && (count == 1 || filled == rows[count].values(separator).count) ? count : 0
    }

    /// Whether the first row looks like a title: it has one filled cell, and the next two rows each have more. A row is
    /// no title if a separator divides it into several cells, and each of those rows into as many.
    var opensWithTitle: Bool {
        rows.count > 2
            && !separators.contains { separator in
                let counts = rows.prefix(3).map { $0.filledCells(separator) }
                return counts[0] > 1 && counts.allSatisfy { $0 == counts[0] }
            }
            && separators.contains {
                rows[0].filledCells($0) == 1 && rows[1].filledCells($0) > 1 && rows[2].filledCells($0) > 1
            }
    }

    private static func separator(declaredIn text: [UInt8]) -> [UInt8]? {
        let line = text.filter { $0 != .quote }
        guard line.count == 5, String(decoding: line.prefix(4), as: UTF8.self).lowercased() == "sep=" else {
            return nil
        }
        return [line[4]]
    }

    /// Decides how the file's rows end. If the first row ends in a CR alone, every row does, although a cell may still
    /// contain an LF.
    private static func syntax(of bytes: Bytes, after start: Int, separators: [[UInt8]], isAtEnd: Bool) -> Syntax {
        let body = bytes.part(start..<bytes.count)
        let carriageReturns = Syntax(delimiter: [.carriageReturn], isTextFile: true)
        var byReturn = RowFraming(carriageReturns, separators: separators)
        var byNewline = RowFraming(.lines, separators: separators)
        guard let end = byReturn.nextEnd(in: body, rowStart: 0), end < byNewline.nextEnd(in: body, rowStart: 0) ?? .max
        else { return .lines }
        guard let following = body[end...].first(where: { $0 != .carriageReturn }) else {
            // An LF may still follow, unless the input has ended.
            return isAtEnd ? carriageReturns : .lines
        }
        return following == .newline ? .lines : carriageReturns
    }
}
