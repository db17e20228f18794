/// Turns the times written in a log into offsets from its first record.
package struct Replay: Equatable, Sendable {
    /// Logs are often written a little out of order. A step back larger than this means another clock or another file.
    package static let longestStepBack = Duration.seconds(60)

    package var speed = 1.0
    package var longestGap: Duration?
    private var latest: Duration?
    /// When the last record is due, counted from the first.
    package private(set) var offset = Duration.zero

    package init() {}

    /// Switches to another clock, on which the last record was written at `time`.
    package mutating func goOn(from time: Duration?) {
        latest = time
    }

    /// Moves on to a record written at `time`. The schedule starts afresh at a large step back, and at any step back
    /// that opens a file.
    /// - Returns: How far the time stepped back, or `nil` if it did not.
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

    /// Divides `step` by the speed. The standard library's division is avoided for short results, because it takes
    /// longer than parsing a record's time.
    private func scaled(_ step: Duration) -> Duration {
        let high = Int64(step.attoseconds >> 64)
        let low = UInt64(truncatingIfNeeded: step.attoseconds)
        let attoseconds = (Double(high) * 0x1p64 + Double(low)) / speed
        return attoseconds < 1e15 ? Duration(attoseconds: Int128(Int64(attoseconds.rounded()))) : step / speed
    }
}
