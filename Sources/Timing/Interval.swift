/// Keeps every gap at least `length` long, except within a burst.
struct Interval: Rule {
    private let length: Duration
    private let burst: Int
    /// How long before `settled` a record may go: one interval for each record of the burst after the first.
    private let reserve: Duration
    /// When the whole burst is available again.
    var settled = Duration.distantPast

    init(_ length: Duration, burst: Int) {
        self.length = length
        self.burst = burst
        reserve = length * (burst - 1)
    }

    func earliest(for claim: Claim) -> Duration {
        settled - reserve
    }

    func allowance(for claim: Claim, at now: Duration) -> Cost {
        guard length > .zero else { return Cost.unlimited }
        guard now < settled else { return Cost(records: burst) }
        return Cost(records: burst + (now - settled).steps(of: length))
    }

    mutating func spend(_ charge: Charge) {
        // Counted from the end of the write: a reader that stalled must not get two records back to back.
        settled = max(settled, charge.ended) + Duration(attoseconds: length.attoseconds * Int128(charge.cost.records))
    }
}
