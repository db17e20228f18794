import Pacing
import Units

/// Works out how many records a run has really dealt with in a second, since the user last changed its speed.
struct AchievedRate {
    private let ledger: Ledger
    private var lastChange: (time: Time, count: Int)?

    init(of ledger: Ledger) { self.ledger = ledger }

    private var count: Int { ledger.counts.released + ledger.counts.dropped + ledger.counts.failed }

    var hasRestarted: Bool { lastChange != nil }

    mutating func restart(at now: Time) { lastChange = (now, count) }

    /// A rougher rate, for as long as `perSecond` has none.
    func sinceStart(at now: Time) -> Double { Double(count) / max(now.seconds, 1e-6) }

    /// It is `nil` until a record has been dealt with that had to wait for its turn.
    func perSecond(at now: Time) -> Double? {
        guard let start = lastChange ?? ledger.firstRelease, case let count = Double(count - start.count), count > 0
        else {
            return nil
        }
        let (untilLast, untilNow) = ((ledger.lastRelease - start.time).seconds, max((now - start.time).seconds, 1e-6))
        // The wait since the last release counts only once it is longer than one record takes.
        return untilLast > 0 ? min(count / untilLast, (count + 1) / untilNow) : count / untilNow
    }
}
