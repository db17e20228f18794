import Units

/// What a limit counts, and over which periods. Limits that differ only in how much they allow have the same counter.
package struct Counter: Hashable, Sendable {
    package let measure: Cost.Measure
    package let period: Time
    /// For a limit that follows a calendar, a number that tells its time zone from others.
    package let zone: Int?

    package init(measure: Cost.Measure, period: Time, zone: Int?) {
        self.measure = measure
        self.period = period
        self.zone = zone
    }

    /// For how long a turn can count. A change of the clocks makes a long period of a calendar longer.
    package var reach: Time { zone != nil && period > .seconds(3600) ? period + .seconds(2 * 3600) : period }
}

extension Quota {
    package var counter: Counter { Counter(measure: measure, period: period, zone: periods?.zone.name.storedNumber) }
}

extension String {
    /// The number by which a state tells one name from another.
    package var storedNumber: Int { utf8.reduce(0) { ($0 * 257 + Int($1)) % 1_000_000_007 } }
}
