import Units

/// Keeps every gap at least `length` long, except within a burst.
struct Interval: Rule {
    private let length: Time
    private let burst: Int
    /// The last moment at which the whole burst was available, and how many records have gone since. Their sum is not
    /// kept as a time, because a large burst can take longer to refill than `Time` can tell.
    private var origin = Time.distantPast
    private var spent = 0

    init(_ length: Time, burst: Int) {
        self.length = length
        self.burst = burst
    }

    /// When the whole burst is available again.
    var freshAgain: Time {
        get { origin + length * spent }
        set { (origin, spent) = (newValue, 0) }
    }

    func earliest(for claim: Claim) -> Time {
        origin + length * (spent - burst + 1)
    }

    func allowance(for claim: Claim, at now: Time) -> Cost {
        guard length > .zero else { return Cost.unlimited }
        guard now < freshAgain else { return Cost(records: burst) }
        return Cost(records: burst - spent + Spacing(length, for: 1).amount(in: now - origin))
    }

    mutating func spend(_ charge: Charge) {
        // Counted from the end of the write: a reader that stalled must not get two records back to back.
        if freshAgain <= charge.ended { freshAgain = charge.ended }
        spent += charge.cost.records
    }

    mutating func postpone(by span: Range<Time>) { origin += span.upperBound - span.lowerBound }
}
