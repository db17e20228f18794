import Records
import Timing

/// Judges a time that is far from the rest of its log, by the records that follow it.
struct StrayTime {
    let time: Duration
    /// The time that the log had reached before.
    let place: Duration

    init?(_ time: Duration, after place: Duration?) {
        guard let place, max(time - place, place - time) > Replay.longestStepBack else { return nil }
        self.time = time
        self.place = place
    }

    /// Whether the log goes on as if the record had no time.
    /// - Parameter following: The times of the next records, as far as those have been read.
    func isConfirmed(by following: [Duration]) -> Bool {
        guard time > place else {
            return zip([time] + following, following).contains { Replay.isReturn(to: place, at: $1, by: $1 - $0) }
        }
        guard let next = following.first, next >= place - Replay.longestStepBack, StrayTime(next, after: time) != nil,
            next < time
        else { return false }
        // If the log then returns to this time, it is the next record that strays.
        return following.dropFirst().first.map { StrayTime($0, after: time) != nil } ?? true
    }
}
