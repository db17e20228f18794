import Messages

/// Decides when to stop starting workers, because one after another ends before it has read a request.
struct FalseStarts {
    private static let mostInARow = 3

    private var countInARow = 0
    private(set) var hasHadGoodStart = false
    /// Why no further worker is started.
    private(set) var failure: Failure?

    mutating func noteFalseStart(because reason: String) {
        countInARow += 1
        guard countInARow == Self.mostInARow else { return }
        failure = Failure("\(countInARow) workers in a row have ended before reading a request: \(reason)")
    }

    /// Notes that the command cannot be run at all.
    mutating func giveUp(because failure: Failure) { self.failure = failure }

    mutating func noteGoodStart() { (countInARow, hasHadGoodStart, failure) = (0, true, nil) }
}
