/// Ties the offsets of a replay to the clock.
struct Timeline {
    /// A delay shorter than this is made up. A longer one is a stall, and shifts the schedule.
    private static let longestCatchUp = Duration.milliseconds(100)

    /// The moment at which an offset of zero is due.
    private var origin: Duration?
    private var doublings = 0
    private var lastProgress = Duration.zero
    private var lastShift = Duration.zero
    /// When the latest record to have come due was.
    private(set) var lastDue = Duration.zero

    /// When a record is due. The first to ask is due now.
    mutating func due(_ offset: Duration, at now: Duration) -> Duration {
        if origin == nil { origin = now - scaled(offset) }
        return (origin ?? now) + scaled(offset)
    }

    /// Lets a record that is due come, and returns when it counts as having done so.
    mutating func pass(due: Duration, at now: Duration) -> Duration {
        lastDue = keepUp(with: due, at: now) ? now : due
        return lastDue
    }

    /// Makes a record due now that was not, and those after it follow from there.
    mutating func jump(to offset: Duration, at now: Duration) {
        (origin, lastDue, lastProgress, lastShift) = (now - scaled(offset), now, now, now)
    }

    /// Notes that something is happening now that was allowed to at `time`, and says whether that is a stall.
    @discardableResult
    mutating func keepUp(with time: Duration, at now: Duration) -> Bool {
        guard now != lastProgress else { return false }
        defer { lastProgress = now }
        let since = max(time, lastShift)
        guard now - max(since, lastProgress) > Self.longestCatchUp else { return false }
        (origin, lastShift) = (origin.map { $0 + now - since }, now)
        return true
    }

    /// Has the next record be due at once.
    mutating func restart() {
        origin = nil
    }

    /// Goes on from the present place at another speed.
    mutating func changeSpeed(doublings new: Int, at now: Duration) {
        origin = origin.map { now - Self.halve(now - $0, times: new - doublings) }
        doublings = new
    }

    private func scaled(_ offset: Duration) -> Duration {
        doublings == 0 ? offset : Self.halve(offset, times: doublings)
    }

    private static func halve(_ time: Duration, times: Int) -> Duration {
        Duration(attoseconds: time.attoseconds >> times)
    }
}
