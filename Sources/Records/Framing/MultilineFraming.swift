/// Records of several lines: a line that `opensRecord` accepts begins one, and the lines after it belong to it.
package struct MultilineFraming: Framing {
    package let syntax: Syntax
    private let reach: Int
    private let opensRecord: (Bytes) -> Bool
    private var search: DelimiterSearch
    private var lineStart = 0
    /// Whether the unfinished line is known to belong to the open record.
    private var isLineJudged = false

    /// - Parameter reach: How much of a line's text `opensRecord` looks at.
    package init(_ syntax: Syntax, reach: Int, opensRecord: @escaping (Bytes) -> Bool) {
        self.syntax = syntax
        self.reach = reach
        self.opensRecord = opensRecord
        search = DelimiterSearch(syntax.delimiter)
    }

    package var awaitsPause: Bool { lineStart > 0 && !isLineJudged }

    package func leastLength(ofUnfinished pending: Bytes) -> Int {
        (isLineJudged ? pending.count : lineStart) - syntax.delimiter.count
    }

    package mutating func cut(_ pending: Bytes) -> Cut {
        var sizes: [Int] = []
        var recordStart = 0
        while true {
            let end = search.nextEnd(in: pending)
            if !isLineJudged, end != nil || pending.count - lineStart > reach + syntax.delimiter.count {
                isLineJudged = true
                if lineStart > recordStart,
                    opensRecord(syntax.text(of: pending.part(lineStart..<(end ?? pending.count))))
                {
                    sizes.append(lineStart - recordStart)
                    recordStart = lineStart
                }
            }
            guard let end else { return consume(sizes) }
            (lineStart, isLineJudged) = (end, false)
        }
    }

    package mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut {
        guard isEnd else { return consume(awaitsPause ? [lineStart] : []) }
        let lastLine = pending.part(lineStart..<pending.count)
        let sizes =
            awaitsPause && opensRecord(syntax.text(of: lastLine)) ? [lineStart, lastLine.count] : [pending.count]
        return Cut(sizes: sizes.filter { $0 > 0 })
    }

    private mutating func consume(_ sizes: [Int]) -> Cut {
        let cut = Cut(sizes: sizes)
        lineStart -= cut.size
        search.offset -= cut.size
        return cut
    }
}
