/// The rule that keeps a pace. Each key has its own rule, so an interval is stored inline to avoid an allocation.
enum PaceRule: Rule {
    case interval(Interval)
    indirect case rate(Rate)

    init(_ pace: Pace, burst: Int, isLean: Bool) {
        switch pace {
        case .interval(let length): self = .interval(Interval(length, burst: burst))
        case .rate(let quota): self = .rate(Rate(quota, burst: burst, cells: isLean ? Window.coarse : Window.fine))
        }
    }

    var settled: Duration {
        switch self {
        case .interval(let rule): rule.settled
        case .rate(let rule): rule.settled
        }
    }

    func earliest(for claim: Claim) -> Duration {
        switch self {
        case .interval(let rule): rule.earliest(for: claim)
        case .rate(let rule): rule.earliest(for: claim)
        }
    }

    func allowance(for claim: Claim, at now: Duration) -> Cost {
        switch self {
        case .interval(let rule): rule.allowance(for: claim, at: now)
        case .rate(let rule): rule.allowance(for: claim, at: now)
        }
    }

    mutating func spend(_ charge: Charge) {
        switch consume self {
        case .interval(var rule):
            rule.spend(charge)
            self = .interval(rule)
        case .rate(var rule):
            rule.spend(charge)
            self = .rate(rule)
        }
    }

    /// Continues from an earlier rule that had the same pace and was settled at `time`.
    mutating func resume(settledAt time: Duration) {
        switch consume self {
        case .interval(var rule):
            rule.settled = time
            self = .interval(rule)
        case .rate(var rule):
            rule.settled = time
            self = .rate(rule)
        }
    }
}
