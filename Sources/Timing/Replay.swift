/// Turns the times written in a log into offsets from its first record.
package struct Replay: Equatable, Sendable {
    /// Logs are written a little out of order. A larger step back is another clock, or another file.
    package static let longestStepBack = Duration.seconds(60)

    package var speed = 1.0
    package var longestGap: Duration?
    private var latest: Duration?
    /// When the last record is due, counted from the first.
    package private(set) var offset = Duration.zero

    package init() {}

    /// Goes over to another clock, on which the last record was written at `time`.
    package mutating func goOn(from time: Duration?) {
        latest = time
    }

    /// Moves on to a record written at `time`.
    /// - Returns: The size of the step back, if it is one. The schedule starts afresh at a large step back, and at any
    ///   that opens a file.
    package mutating func advance(to time: Duration, opensFile: Bool) -> Duration? {
        let step = time - (latest ?? time)
        guard step >= .zero else {
            if opensFile || .zero - step > Self.longestStepBack { latest = time }
            return .zero - step
        }
        latest = time
        let gap = speed == 1 ? step : scaled(step)
        offset += min(gap, longestGap ?? .longestWait)
        return nil
    }

    /// The standard division of a duration by a fraction takes longer than reading a record's time.
    private func scaled(_ step: Duration) -> Duration {
        let (high, low) = (Int64(step.attoseconds >> 64), UInt64(truncatingIfNeeded: step.attoseconds))
        let attoseconds = (Double(high) * 0x1p64 + Double(low)) / speed
        return attoseconds < 1e15 ? Duration(attoseconds: Int128(Int64(attoseconds.rounded()))) : step / speed
    }
}
