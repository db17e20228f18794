import Units

/// Turns the times written in a log into offsets from its first record.
package struct Replay: Equatable, Sendable {
    /// Logs are often written a little out of order. A step back larger than this means another clock or another file.
    package static let longestStepBack = Duration.seconds(60)

    /// A time that steps back is a stray one if the log returns to its place within this many records.
    package static let longestDetour = 10

    /// Where the log was before it stepped back, and how many more records may bring it back there.
    private struct Detour: Equatable {
        let time: Duration
        let offset: Time
        var recordsLeft = Replay.longestDetour
    }

    package var speed = 1.0
    package var longestGap: Time?
    /// The latest time of the log since the schedule last started afresh.
    package private(set) var latest: Duration?
    private var detour: Detour?
    /// When the last record is due, counted from the first.
    package private(set) var offset = Time.zero
    /// The fraction of a nanosecond that rounding has left out of `offset`.
    private var remainder = 0.0

    package init() {}

    /// Switches to another clock, on which the last record was written at `time`.
    package mutating func goOn(from time: Duration?) {
        latest = time
        detour = nil
    }

    /// Moves on to a record written at `time`. The schedule starts afresh at a large step back, and at any step back
    /// that opens a file.
    /// - Returns: How far the time stepped back, or `nil` if it did not.
    package mutating func advance(to time: Duration, opensFile: Bool) -> Duration? {
        let step = time - (latest ?? time)
        if opensFile || detour?.recordsLeft == 0 { detour = nil }
        detour?.recordsLeft -= 1
        guard step >= .zero else {
            let isLarge = .zero - step > Self.longestStepBack
            if isLarge, !opensFile, detour == nil { detour = latest.map { Detour(time: $0, offset: offset) } }
            if opensFile || isLarge { latest = time }
            return .zero - step
        }
        if let start = detour, Self.isReturn(to: start.time, at: time, by: step) {
            detour = nil
            latest = max(time, start.time)
            offset = max(offset, start.offset + gap(for: max(time - start.time, .zero)))
        } else {
            latest = time
            offset = offset + gap(for: step)
        }
        return nil
    }

    /// Whether a record at `time`, which is `step` after the record before it, jumps back to where the log once was.
    package static func isReturn(to place: Duration, at time: Duration, by step: Duration) -> Bool {
        step > longestStepBack && time >= place - longestStepBack
    }

    /// Divides `step` by the speed. The standard library's division would take longer than parsing a record's time.
    private mutating func gap(for step: Duration) -> Time {
        let high = Int64(step.attoseconds >> 64)
        let low = UInt64(truncatingIfNeeded: step.attoseconds)
        let nanoseconds = (Double(high) * 0x1p64 + Double(low)) / 1e9 / speed + remainder
        let gap = Time.nanoseconds(1) * nanoseconds
        remainder = gap == .never ? 0 : nanoseconds - Double(gap.nanoseconds)
        return min(gap, longestGap ?? gap)
    }
}
