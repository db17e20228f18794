/// Finds the rows of a CSV file, as in RFC 4180. A quote begins quoting only at the start of a cell.
package struct RowFraming: Framing {
    package let syntax: Syntax
    /// The possible separators. There are several until the header shows which one the file uses.
    var separators: [[UInt8]]
    /// The offset of the first byte that has not been examined.
    private var offset = 0
    /// The number of the line that contains `offset`.
    private(set) var line: Int
    /// If `offset` is inside quotes, the number of the line with the opening quote.
    private var openQuoteLine: Int?

    /// - Parameter line: The number of the first line, for messages.
    package init(_ syntax: Syntax, separators: [[UInt8]], line: Int = 1) {
        self.syntax = syntax
        self.separators = separators
        self.line = line
    }

    package var complaint: String? { openQuoteLine.map { "the quote that opens in line \($0) does not close" } }

    package mutating func cut(_ pending: Bytes) -> Cut {
        var sizes: [Int] = []
        var start = 0
        while let end = nextEnd(in: pending, rowStart: start) {
            sizes.append(end - start)
            start = end
        }
        noteRemoval(ofFirst: start)
        return Cut(sizes: sizes)
    }

    /// Notes that the pending bytes will begin so many bytes later.
    mutating func noteRemoval(ofFirst count: Int) { offset -= count }

    package mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut {
        guard isEnd, !pending.isEmpty else { return Cut(sizes: []) }
        if offset < pending.count { openQuoteLine = nil }
        return Cut(sizes: openQuoteLine == nil ? [pending.count] : [])
    }

    /// Continues scanning, and returns the offset after the end of the row. Returns `nil` if the row is not complete
    /// yet.
    mutating func nextEnd(in bytes: Bytes, rowStart: Int) -> Int? {
        let lineEnd = syntax.delimiter[0]
        while let found = bytes.find(.quote, or: lineEnd, from: offset) {
            offset = found + 1
            if bytes[found] == lineEnd {
                line += 1
                if openQuoteLine == nil { return offset }
            } else if openQuoteLine == nil {
                if opensCell(bytes.part(rowStart..<found)) { openQuoteLine = line }
            } else if offset == bytes.count {
                // Only the next byte tells whether this quote closes or is doubled.
                offset = found
                return nil
            } else if bytes[offset] == .quote {
                offset += 1
            } else {
                openQuoteLine = nil
            }
        }
        offset = bytes.count
        return nil
    }

    /// Whether a quote is at the start of a cell, apart from blanks. `before` is the row up to that quote.
    private func opensCell(_ before: Bytes) -> Bool {
        var end = before.count
        while end > 0, !separators.contains(where: before.part(0..<end).hasSuffix) {
            guard before[end - 1].isBlank else { return false }
            end -= 1
        }
        return true
    }
}
