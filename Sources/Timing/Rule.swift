import Units

/// A record's request for a turn.
public struct Claim: Sendable {
    public var cost: Cost
    /// The time since which only the rules have held the record back. Time before this earns no credit.
    public var since: Time

    public init(_ cost: Cost, since: Time) {
        self.cost = cost
        self.since = since
    }
}

/// How a release stands to the pace. Every release keeps to the limits and to any restraint.
public enum Manner: Sendable {
    case paced
    /// The release has been ordered to go despite the pace. The pace then counts from it, and later records do not wait
    /// longer to make up for it.
    case hurried
    /// The release neither waits for the pace nor uses it.
    case passing
}

/// What was released in one write, or in one start of a command. A batch counts as one record with all of its bytes.
public struct Charge: Sendable {
    /// The claim of the first record.
    public var claim: Claim
    public var cost: Cost
    /// When the last byte had been written.
    public var ended: Time
    /// Under --jitter poisson, the random factor by which the pace multiplies the wait after this release.
    var weight: Double?

    public init(_ claim: Claim, cost: Cost, ended: Time) {
        self.claim = claim
        self.cost = cost
        self.ended = ended
    }
}

/// By how much the true cost of a turn has turned out to differ from what the rules were charged.
package struct Correction: Equatable, Sendable {
    /// When the turn was charged.
    package var turn: Time
    /// An amount is negative if it has not been used. Records and bytes change only for a turn that is given back.
    package var change: Cost

    package init(turn: Time, change: Cost) {
        self.turn = turn
        self.change = change
    }

    package init(turn: Time, units: Int) { self.init(turn: turn, change: Cost(records: 0, bytes: 0, units: units)) }

    package var units: Int { change.units }
    package var isRefund: Bool { !Cost.nothing.fits(in: change) }

    /// What a turn really cost that was charged `cost`.
    package func applied(to cost: Cost) -> Cost { (cost + change).raised(to: .nothing) }
}

/// Says when the next record may go. A rule is a pure value: it is told the time, and what was released.
protocol Rule: Sendable {
    func earliest(for claim: Claim) -> Time
    /// How much may go at `now`, which is not before `earliest`.
    func allowance(for claim: Claim, at now: Time) -> Cost
    mutating func spend(_ charge: Charge)
    /// The time at which earlier releases stop mattering, so that a fresh rule could replace this one.
    var freshAgain: Time { get }
}
