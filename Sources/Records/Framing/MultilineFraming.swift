/// Finds records of several lines. A line that `opensRecord` accepts begins a record, and the following lines belong to
/// that record until `opensRecord` accepts another.
package struct MultilineFraming: Framing {
    package let syntax: Syntax
    private let reach: Int
    private let opensRecord: (Bytes) -> Bool
    private var search: DelimiterSearch
    private var lineStart = 0
    /// Whether the unfinished line is already known to belong to the current record.
    private var isLineAssigned = false

    /// - Parameter reach: How many bytes at the start of a line's text `opensRecord` examines.
    package init(_ syntax: Syntax, reach: Int, opensRecord: @escaping (Bytes) -> Bool) {
        self.syntax = syntax
        self.reach = reach
        self.opensRecord = opensRecord
        search = DelimiterSearch(syntax)
    }

    package var awaitsPause: Bool { lineStart > 0 && !isLineAssigned }

    package func leastLength(ofUnfinished pending: Bytes) -> Int {
        (isLineAssigned ? pending.count : lineStart) - syntax.delimiter.count
    }

    package mutating func cut(_ pending: Bytes) -> Cut {
        var sizes: [Int] = []
        var recordStart = 0
        while true {
            let end = search.nextEnd(in: pending)
            let hasEnoughOfLine = end != nil || pending.count - lineStart > reach + syntax.delimiter.count
            if !isLineAssigned, hasEnoughOfLine {
                isLineAssigned = true
                if lineStart > recordStart,
                    opensRecord(syntax.text(of: pending.part(lineStart..<(end ?? pending.count))))
                {
                    sizes.append(lineStart - recordStart)
                    recordStart = lineStart
                }
            }
            guard let end else { return consume(sizes) }
            lineStart = end
            isLineAssigned = false
        }
    }

    package mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut {
        guard isEnd else { return consume(awaitsPause ? [lineStart] : []) }
        let lastLine = pending.part(lineStart..<pending.count)
        let lastLineOpensRecord = awaitsPause && opensRecord(syntax.text(of: lastLine))
        let sizes = lastLineOpensRecord ? [lineStart, lastLine.count] : [pending.count]
        return Cut(sizes: sizes.filter { $0 > 0 })
    }

    private mutating func consume(_ sizes: [Int]) -> Cut {
        let cut = Cut(sizes: sizes)
        lineStart -= cut.size
        search.offset -= cut.size
        return cut
    }
}
