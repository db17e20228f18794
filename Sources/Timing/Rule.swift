/// A record's bid for a turn.
package struct Claim: Sendable {
    package var cost: Cost
    /// Since when nothing but the rules has held the record. Time before this earns no credit.
    package var since: Duration

    package init(_ cost: Cost, since: Duration) {
        self.cost = cost
        self.since = since
    }
}

/// What went in one write, or one start of a command. A batch costs one record, and all its bytes.
package struct Charge: Sendable {
    /// The claim of the first record.
    package var claim: Claim
    package var cost: Cost
    /// When the last byte had been written.
    package var ended: Duration

    package init(_ claim: Claim, cost: Cost, ended: Duration) {
        self.claim = claim
        self.cost = cost
        self.ended = ended
    }
}

/// Says when the next record may go. A rule is a pure value: it is told the time, and what was released.
protocol Rule: Sendable {
    func earliest(for claim: Claim) -> Duration
    /// How much may go at `now`, which is not before `earliest`.
    func allowance(for claim: Claim, at now: Duration) -> Cost
    mutating func spend(_ charge: Charge)
    /// When the past stops mattering, so that a fresh rule could take over.
    var settled: Duration { get }
}
