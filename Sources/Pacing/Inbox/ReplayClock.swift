import Units

/// Lets each record of a replay through when it is due, by tying the offsets in the log to the clock.
struct ReplayClock {
    enum Passage: Equatable {
        case notBefore(Time)
        /// The record has gone through, and counts as having done so at this time.
        case through(at: Time)
    }

    /// A delay shorter than this is made up. A longer one is a stall, and shifts the schedule.
    private static let longestCatchUp = Time.milliseconds(100)

    /// The moment at which an offset of zero is due. The first record to come sets it.
    private var origin: Time?
    private var doublings = 0
    private var lastProgress = Time.zero
    private var lastShift = Time.zero
    /// When the latest record went through.
    private(set) var lastPassage = Time.zero

    /// - Parameter isHurried: Whether the record is due now in any case. Later records then follow from there.
    mutating func letThrough(offset: Time, isHurried: Bool, at now: Time) -> Passage {
        if isHurried {
            origin = nil
            lastProgress = now
            lastShift = now
        }
        let origin = self.origin ?? now - scaled(offset)
        self.origin = origin
        let due = origin + scaled(offset)
        guard due <= now else { return .notBefore(due) }
        lastPassage = stall(ofActionAllowedAt: due, at: now) == nil ? due : now
        noteProgress(allowedAt: due, at: now)
        return .through(at: lastPassage)
    }

    /// Notes that something happens now that was allowed at `time`. After a stall the schedule shifts by its length.
    mutating func noteProgress(allowedAt time: Time, at now: Time) {
        if let stall = stall(ofActionAllowedAt: time, at: now) {
            origin = origin.map { $0 + stall }
            lastShift = now
        }
        lastProgress = now
    }

    /// Makes the next record due at once.
    mutating func restart() {
        origin = nil
    }

    /// Goes on from the present place at another speed.
    mutating func changeSpeed(doublings new: Int, at now: Time) {
        origin = origin.map { now - Self.halve(now - $0, times: new - doublings) }
        doublings = new
    }

    private func stall(ofActionAllowedAt time: Time, at now: Time) -> Time? {
        guard now != lastProgress else { return nil }
        let since = max(time, lastShift)
        return now - max(since, lastProgress) > Self.longestCatchUp ? now - since : nil
    }

    private func scaled(_ offset: Time) -> Time {
        doublings == 0 ? offset : Self.halve(offset, times: doublings)
    }

    private static func halve(_ time: Time, times: Int) -> Time {
        times < 0 ? time * (1 << -times) : time / (1 << times)
    }
}
