/// Keeps every gap at least `length` long, except within a burst.
struct Interval: Rule {
    private let length: Duration
    private let burst: Int
    /// When the whole burst is available again.
    private(set) var settled = Duration.distantPast

    init(_ length: Duration, burst: Int) {
        self.length = length
        self.burst = burst
    }

    func earliest(for claim: Claim) -> Duration {
        settled - length * (burst - 1)
    }

    func allowance(for claim: Claim, at now: Duration) -> Cost {
        guard length > .zero else { return Cost.unlimited }
        return Cost(records: burst + (min(now, settled) - settled).steps(of: length))
    }

    mutating func spend(_ charge: Charge) {
        // Counted from the end of the write: a reader that stalled must not get two records back to back.
        settled = max(settled, charge.ended) + length * charge.cost.records
    }
}
