/// The rows of a CSV file, as in RFC 4180. A quote counts only where it opens a cell.
package struct RowFraming: Framing {
    package let syntax: Syntax
    /// More than one, while the header has yet to tell which it is.
    var separators: [[UInt8]]
    /// The first byte that has not been looked at, and its line.
    private var offset = 0
    private(set) var line: Int
    /// The line of the quote that is open there.
    private var openQuote: Int?

    /// - Parameter line: The number of the first line, for messages.
    package init(_ syntax: Syntax, separators: [[UInt8]], line: Int = 1) {
        self.syntax = syntax
        self.separators = separators
        self.line = line
    }

    package var complaint: String? { openQuote.map { "the quote that opens in line \($0) does not close" } }

    package mutating func cut(_ pending: Bytes) -> Cut {
        var (sizes, start) = ([Int](), 0)
        while let end = nextEnd(in: pending, rowStart: start) {
            sizes.append(end - start)
            start = end
        }
        offset -= start
        return Cut(sizes: sizes)
    }

    package mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut {
        guard isEnd, !pending.isEmpty else { return Cut(sizes: []) }
        if offset < pending.count { openQuote = nil }
        return Cut(sizes: openQuote == nil ? [pending.count] : [])
    }

    /// Goes on to the end of a row, if that is there.
    mutating func nextEnd(in bytes: Bytes, rowStart: Int) -> Int? {
        let lineEnd = syntax.delimiter[0]
        while let found = bytes.find(.quote, or: lineEnd, from: offset) {
            offset = found + 1
            if bytes[found] == lineEnd {
                line += 1
                if openQuote == nil { return offset }
            } else if openQuote == nil {
                if opensCell(bytes.part(rowStart..<found)) { openQuote = line }
            } else if offset == bytes.count {
                // Only the next byte tells whether this quote closes or is doubled.
                offset = found
                return nil
            } else if bytes[offset] == .quote {
                offset += 1
            } else {
                openQuote = nil
            }
        }
        offset = bytes.count
        return nil
    }

    private func opensCell(_ before: Bytes) -> Bool {
        var end = before.count
        while end > 0, !separators.contains(where: before.part(0..<end).hasSuffix) {
            guard before[end - 1].isBlank else { return false }
            end -= 1
        }
        return true
    }
}
