import Units

/// The rule that keeps a pace. Each key has its own rule, so an interval is stored inline to avoid an allocation.
enum PaceRule: Rule {
    case interval(Interval)
    indirect case rate(Rate)
    indirect case ramp(RampedRate)

    init?(_ rules: Rules, isLean: Bool) {
        guard let pace = rules.pace else { return nil }
        if rules.countsAreas {
            // A ramp without stages is a fixed pace.
            let ramp = rules.ramp ?? Ramp(from: pace, through: [])
            self = .ramp(RampedRate(ramp, burst: rules.burst, gathers: rules.gathers))
        } else if case .interval(let length) = pace {
            self = .interval(Interval(length, burst: rules.burst))
        } else {
            let cells = isLean ? Window.coarse : Window.fine
            self = .rate(Rate(pace.quota, burst: rules.burst, gathers: rules.gathers, cells: cells))
        }
    }

    var freshAgain: Time {
        switch self {
        case .interval(let rule): rule.freshAgain
        case .rate(let rule): rule.freshAgain
        case .ramp(let rule): rule.freshAgain
        }
    }

    func earliest(for claim: Claim) -> Time {
        switch self {
        case .interval(let rule): rule.earliest(for: claim)
        case .rate(let rule): rule.earliest(for: claim)
        case .ramp(let rule): rule.earliest(for: claim)
        }
    }

    func allowance(for claim: Claim, at now: Time) -> Cost {
        switch self {
        case .interval(let rule): rule.allowance(for: claim, at: now)
        case .rate(let rule): rule.allowance(for: claim, at: now)
        case .ramp(let rule): rule.allowance(for: claim, at: now)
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
        case .ramp(var rule):
            rule.spend(charge)
            self = .ramp(rule)
        }
    }

    mutating func correct(_ correction: Correction) {
        switch consume self {
        case .interval(let rule):
            self = .interval(rule)
        case .rate(var rule):
            rule.correct(correction)
            self = .rate(rule)
        case .ramp(var rule):
            rule.correct(correction)
            self = .ramp(rule)
        }
    }

    /// Takes back what the pace has earned during `span`.
    mutating func postpone(by span: Range<Time>) {
        switch consume self {
        case .interval(var rule):
            rule.postpone(by: span)
            self = .interval(rule)
        case .rate(var rule):
            rule.postpone(by: span)
            self = .rate(rule)
        case .ramp(var rule):
            rule.postpone(by: span)
            self = .ramp(rule)
        }
    }

    /// Goes on under the same ramp, whose clock has been started or stopped.
    mutating func follow(_ ramp: Ramp) {
        guard case .ramp(var rule) = self else { return }
        rule.ramp = ramp
        self = .ramp(rule)
    }

    /// Continues from an earlier rule that had the same pace and whose burst is refilled at `time`.
    mutating func resume(refilledAt time: Time) {
        switch consume self {
        case .interval(var rule):
            rule.freshAgain = time
            self = .interval(rule)
        case .rate(var rule):
            rule.freshAgain = time
            self = .rate(rule)
        case .ramp(var rule):
            rule.freshAgain = time
            self = .ramp(rule)
        }
    }
}
