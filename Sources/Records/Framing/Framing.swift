/// One way to find where records end. It knows nothing of I/O, and looks at each byte only once.
package protocol Framing {
    var syntax: Syntax { get }

    /// Finds the complete records at the start of `pending`.
    /// - Parameter pending: What the call before left over, and whatever has come since.
    mutating func cut(_ pending: Bytes) -> Cut

    /// Finds records that only a silence, or the end of the input, completes.
    mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut

    /// Whether a silence would complete a record.
    var awaitsPause: Bool { get }

    /// The least that the unfinished record will measure, without its delimiter.
    func leastLength(ofUnfinished pending: Bytes) -> Int
    /// What is wrong with the unfinished record, should it end here.
    var complaint: String? { get }
}

extension Framing {
    package mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut {
        Cut(sizes: isEnd && !pending.isEmpty ? [pending.count] : [])
    }

    package var awaitsPause: Bool { false }
    package var complaint: String? { nil }

    package func leastLength(ofUnfinished pending: Bytes) -> Int {
        pending.count - max(syntax.delimiter.count - 1, 0)
    }
}
