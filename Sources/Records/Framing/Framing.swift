/// One way to find where records end. A framing does no I/O, and examines each byte only once.
package protocol Framing {
    var syntax: Syntax { get }

    /// Finds the complete records at the start of `pending`.
    /// - Parameter pending: The bytes that the previous call left over, followed by the bytes that have arrived since.
    mutating func cut(_ pending: Bytes) -> Cut

    /// Finds the records that count as complete only because the input has paused or, if `isEnd` is set, has ended.
    mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut

    /// Whether a pause in the input would complete a record.
    var awaitsPause: Bool { get }

    /// Returns the shortest length that the unfinished record can turn out to have, not counting its delimiter.
    func leastLength(ofUnfinished pending: Bytes) -> Int
    /// What would be wrong with the unfinished record if the input ended now, or `nil` if nothing would.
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
