/// Finds the end of a record that is too long to be held, in bytes that are discarded as they come.
package struct LongRecordSkip {
    package private(set) var isComplete = false
    /// Whether the record is a row with a line end inside quotes. That is more likely a quote that was never closed than a
    /// long cell, so the end of such a row is not looked for.
    package private(set) var hasQuotedLineEnd = false
    private let syntax: Syntax
    private let reach: Int
    private let opensRecord: ((Bytes) -> Bool)?
    private var isInsideLine = true
    private var rows: RowFraming?

    /// - Parameters:
    ///   - rows: The framing, if the record is a row of a table.
    ///   - opensRecord: Recognises the first line of a record by its first `reach` bytes, if a record can have several
    ///     lines.
    package init(_ syntax: Syntax, rows: RowFraming?, reach: Int, opensRecord: ((Bytes) -> Bool)?) {
        (self.syntax, self.rows, self.reach, self.opensRecord) = (syntax, rows, reach, opensRecord)
    }

    /// Returns how many of the pending bytes belong to the record. The others have to be passed again.
    /// - Parameters:
    ///   - isPaused: Whether the input is silent, which ends a record of several lines after a whole line.
    ///   - isAtEnd: Whether no more bytes will come.
    package mutating func consume(_ pending: Bytes, isPaused: Bool, isAtEnd: Bool) -> Int {
        if let rows { return consume(pending, as: rows, isAtEnd: isAtEnd) }
        var offset = 0
        while !isComplete {
            let end = pending.find(syntax.delimiter, from: offset).map { $0 + syntax.delimiter.count }
            if isInsideLine {
                guard let end else {
                    isComplete = isAtEnd
                    return isAtEnd ? pending.count : max(pending.count - syntax.delimiter.count + 1, offset)
                }
                (offset, isInsideLine, isComplete) = (end, false, opensRecord == nil)
            } else if end != nil || pending.count - offset > reach || isAtEnd && offset < pending.count {
                isComplete = opensRecord?(syntax.text(of: pending.part(offset..<(end ?? pending.count)))) == true
                isInsideLine = true
            } else {
                isComplete = isPaused || isAtEnd
                break
            }
        }
        return offset
    }

    private mutating func consume(_ pending: Bytes, as earlier: RowFraming, isAtEnd: Bool) -> Int {
        var rows = earlier
        defer { self.rows = rows }
        let end = rows.nextEnd(in: pending, rowStart: 0)
        hasQuotedLineEnd = rows.line > earlier.line + (end == nil ? 0 : 1)
        guard !hasQuotedLineEnd else { return 0 }
        isComplete = end != nil || isAtEnd
        if isComplete { return end ?? pending.count }
        // The last bytes stay, because they decide whether a quote after them opens a cell.
        let count = max(pending.count - reach, 0)
        rows.noteRemoval(ofFirst: count)
        return count
    }
}
