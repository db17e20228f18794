import Platform
import Timing
import Units

/// What the clocks of a store read for one account.
struct StoreTime: Equatable {
    /// The time on the account's own clock, which is the time of day only in Redis.
    let now: Microseconds
    let wall: Microseconds
}

/// When the next periods of a calendar end. A store knows no time zones, so a caller works this out when the store asks.
/// All times are times of day by the store's clock.
struct PeriodEnds: Equatable {
    /// With periods of a second, this many outlast a slow trip to the store.
    private static let count = 4

    /// The time from which `ends` are the next ones.
    let start: Microseconds
    let ends: [Microseconds]

    /// Whether the end is known of every period in which a turn can now be granted.
    func serve(at wall: Microseconds) -> Bool { start <= wall && wall + SharedState.longestLead < ends.last ?? 0 }

    /// - Parameter time: It and the result are on the clock of an account.
    func end(after time: Microseconds, on clock: StoreTime) -> Microseconds {
        let offset = clock.now - clock.wall
        return (ends.first { $0 > time - offset } ?? time - offset) + offset
    }
}

extension PeriodEnds {
    /// Fails if this machine does not know the rule's zone.
    init?(of rule: SharedRule, from start: Microseconds) {
        guard let name = rule.zone, let zone = Zone.stored(as: name),
            let periods = Periods(rule.quota.period, in: zone, named: name)
        else { return nil }
        self.start = start
        ends = sequence(first: Time.microseconds(start), next: periods.end).dropFirst().prefix(Self.count).map(
            Microseconds.init)
    }
}
