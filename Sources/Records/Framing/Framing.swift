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
}

extension Framing {
    package mutating func cutAtPause(_ pending: Bytes, isEnd: Bool) -> Cut {
        Cut(sizes: isEnd && !pending.isEmpty ? [pending.count] : [])
    }

    package var awaitsPause: Bool { false }

    package func leastLength(ofUnfinished pending: Bytes) -> Int {
        pending.count - max(syntax.delimiter.count - 1, 0)
    }
}

/// Some whole records at the start of a stretch of bytes.
package struct Cut {
    let count: Int
    let size: Int
    /// Needed unless each record ends in the syntax's terminator, or all have one size.
    var sizes: [Int]?
}

extension Cut {
    init(sizes: [Int]) {
        self.init(count: sizes.count, size: sizes.reduce(0, +), sizes: sizes)
    }
}
