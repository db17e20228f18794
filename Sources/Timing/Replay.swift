/// Turns the times written in a log into offsets from its first record.
package struct Replay: Equatable, Sendable {
    /// Logs are often written a little out of order. A step back larger than this means another clock or another file.
    package static let longestStepBack = Duration.seconds(60)

    /// A time that steps back is a stray one if the log returns to its place within this many records.
    package static let longestDetour = 10

    /// Where the log was before it stepped back, and how many more records may bring it back there.
    private struct Detour: Equatable {
        let time: Duration
        let offset: Duration
        var recordsLeft = Replay.longestDetour
    }

    package var speed = 1.0
    package var longestGap: Duration?
    /// The latest time of the log since the schedule last started afresh.
    package private(set) var latest: Duration?
    private var detour: Detour?
    /// When the last record is due, counted from the first.
    package private(set) var offset = Duration.zero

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
            offset += gap(for: step)
        }
        return nil
    }

    /// Whether a record at `time`, which is `step` after the record before it, jumps back to where the log once was.
    package static func isReturn(to place: Duration, at time: Duration, by step: Duration) -> Bool {
        step > longestStepBack && time >= place - longestStepBack
    }

    private func gap(for step: Duration) -> Duration {
        min(speed == 1 ? step : scaled(step), longestGap ?? .longestWait)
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
