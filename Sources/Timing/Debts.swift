import Units

/// Remembers how little a pace in units has been in debt at its recent turns.
///
/// An earlier turn that cost less than it was charged would have lowered the debt, but never below zero. So a refund counts
/// only up to the least debt since that turn. More would let records through beyond the burst.
struct Debts: Sendable {
    private static let mostEntries = 8

    /// Each debt is the least since the entry before.
    private var entries: [(turn: Time, units: Int)] = []

    /// Notes the debt just before a turn.
    mutating func note(_ units: Int, at turn: Time) {
        while let last = entries.last, last.units >= units { entries.removeLast() }
        entries.append((turn, max(units, 0)))
        guard entries.count > Self.mostEntries else { return }
        let oldest = entries.removeFirst()
        entries[0].units = min(oldest.units, entries[0].units)
    }

    /// Returns by how much a correction changes the present debt.
    mutating func apply(_ correction: Correction) -> Int {
        guard correction.units < 0 else { return correction.units }
        let later = entries.indices.filter { entries[$0].turn > correction.turn }
        let refund = later.reduce(-correction.units) { min($0, entries[$1].units) }
        for index in later { entries[index].units -= refund }
        return -refund
    }
}
