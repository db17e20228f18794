/// A record's bid for a turn.
package struct Claim: Sendable {
    package var size: Int
    /// Since when nothing but the rules has held the record. Time before this earns no credit.
    package var since: Duration

    package init(size: Int, since: Duration) {
        self.size = size
        self.since = since
    }
}

/// How much may go at one moment.
package struct Allowance: Equatable, Sendable {
    package var turns: Int = .max
    package var bytes: Int = .max

    init(turns: Int = .max, bytes: Int = .max) {
        self.turns = turns
        self.bytes = bytes
    }

    init(_ amount: Int, _ unit: Quota.Unit) {
        self = unit == .records ? Allowance(turns: amount) : Allowance(bytes: amount)
    }

    func capped(by other: Allowance) -> Allowance {
        Allowance(turns: min(turns, other.turns), bytes: min(bytes, other.bytes))
    }
}

/// Turns that were taken together, in one write or one start of a command.
package struct Release: Sendable {
    package var claim: Claim
    package var turns: Int
    package var bytes: Int
    /// When the last byte had been written.
    package var ended: Duration

    package init(_ claim: Claim, turns: Int, bytes: Int, ended: Duration) {
        self.claim = claim
        self.turns = turns
        self.bytes = bytes
        self.ended = ended
    }

    func amount(of unit: Quota.Unit) -> Int {
        unit == .records ? turns : bytes
    }
}

/// Says when the next record may go. A rule is a pure value: it is told the time, and what was released.
protocol Rule: Sendable {
    func earliest(for claim: Claim) -> Duration
    /// How much may go at `now`, which is not before `earliest`.
    func allowance(for claim: Claim, at now: Duration) -> Allowance
    mutating func spend(_ release: Release)
    /// When the past stops mattering, so that a fresh rule could take over.
    var settled: Duration { get }
}
