import Units

/// The rule that keeps one quota.
enum Limit: Rule {
    case sliding(SlidingLimit)
    case calendar(CalendarLimit)

    init(_ quota: Quota, under rules: Rules, isLean: Bool) {
        if let periods = quota.periods {
            self = .calendar(
                CalendarLimit(quota, periods: periods, origin: rules.clockOrigin, isShared: rules.isShared))
        } else {
            self = .sliding(SlidingLimit(quota, cells: isLean ? Window.medium : Window.fine))
        }
    }

    var calendar: CalendarLimit? { if case .calendar(let rule) = self { rule } else { nil } }
    var historySize: Int { if case .sliding(let rule) = self { rule.historySize } else { 0 } }

    var freshAgain: Time {
        switch self {
        case .sliding(let rule): rule.freshAgain
        case .calendar(let rule): rule.freshAgain
        }
    }

    func earliest(for claim: Claim) -> Time {
        switch self {
        case .sliding(let rule): rule.earliest(for: claim)
        case .calendar(let rule): rule.earliest(for: claim)
        }
    }

    func allowance(for claim: Claim, at now: Time) -> Cost {
        switch self {
        case .sliding(let rule): rule.allowance(for: claim, at: now)
        case .calendar(let rule): rule.allowance(for: claim, at: now)
        }
    }

    /// The earliest time at which the last part of `work` could be released.
    func end(of work: Cost, from now: Time) -> Time {
        switch self {
        case .sliding(let rule): rule.end(of: work, from: now)
        case .calendar(let rule): rule.end(of: work, from: now)
        }
    }

    func usage(turnsCounted: Int) -> ScheduleHistory.Usage? {
        switch self {
        case .sliding(let rule): rule.usage(turnsCounted: turnsCounted)
        case .calendar(let rule): rule.usage(turnsCounted: turnsCounted)
        }
    }

    mutating func spend(_ charge: Charge) {
        change(sliding: { $0.spend(charge) }, calendar: { $0.spend(charge) })
    }

    mutating func correct(_ correction: Correction) {
        change(sliding: { $0.correct(correction) }, calendar: { $0.correct(correction) })
    }

    mutating func resume(from history: ScheduleHistory, at now: Time) {
        change(sliding: { $0.resume(from: history) }, calendar: { $0.resume(from: history, at: now) })
    }

    mutating func setClock(origin: Time, at now: Time) {
        change(sliding: { _ in }, calendar: { $0.setClock(origin: origin, at: now) })
    }

    private mutating func change(sliding: (inout SlidingLimit) -> Void, calendar: (inout CalendarLimit) -> Void) {
        switch consume self {
        case .sliding(var rule):
            sliding(&rule)
            self = .sliding(rule)
        case .calendar(var rule):
            calendar(&rule)
            self = .calendar(rule)
        }
    }
}
