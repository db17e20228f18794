import Units

/// Keeps a quota in each period of a calendar. The count begins anew when a period ends.
struct CalendarLimit: Rule {
    private let quota: Quota
    private let periods: Periods
    /// A store counts a shared limit, and only the store's clock can say when a period ends. The rule then merely carries
    /// on a count that it has resumed, since the store knows nothing of that count.
    private let isShared: Bool
    /// The time since 1970 at which the run's own clock read zero.
    private var origin: Time
    /// When the period of the latest turn ends. This is a time since 1970, so setting the clock back grants nothing.
    private var periodEnd = Time.distantPast
    private var used = 0
    /// When the first and the latest turn of that period went.
    private var turns = (first: Time.never, latest: Time.distantPast)

    init(_ quota: Quota, periods: Periods, origin: Time, isShared: Bool) {
        self.quota = quota
        self.periods = periods
        self.origin = origin
        self.isShared = isShared
    }

    var freshAgain: Time { used > 0 ? periodEnd - origin : .distantPast }

    func earliest(for claim: Claim) -> Time {
        used + min(claim.cost[quota.measure], quota.count) > quota.count ? periodEnd - origin : .distantPast
    }

    func allowance(for claim: Claim, at now: Time) -> Cost { Cost(quota.count - standing(at: now).used, quota.measure) }

    /// How much of the present period's quota is used, and when that period ends.
    func standing(at now: Time) -> QuotaStanding {
        let isOver = now + origin >= periodEnd
        let end = isOver ? periods.end(after: now + origin) : periodEnd
        return QuotaStanding(quota: quota, used: isOver ? 0 : used, reset: end - origin)
    }

    func end(of work: Cost, from now: Time) -> Time {
        let standing = standing(at: now)
        let beyond = work[quota.measure] - (quota.count - standing.used)
        return beyond > 0 ? standing.reset + quota.period * ((beyond - 1) / quota.count) : now
    }

    mutating func spend(_ charge: Charge) {
        if !isShared || charge.ended < freshAgain { add(charge.cost[quota.measure], at: charge.ended) }
    }

    /// A turn of an earlier period changes nothing in the present one.
    mutating func correct(_ correction: Correction) {
        if correction.turn >= turns.first { used = max(used + correction.change[quota.measure], 0) }
    }

    mutating func setClock(origin: Time, at now: Time) {
        self.origin = origin
        // An end that is more than two periods away comes from a clock that was wrong.
        guard periodEnd > now + origin, case let next = periods.end(after: now + origin) else { return }
        if periodEnd > periods.end(after: next) { periodEnd = next }
    }

    private mutating func add(_ amount: Int, at time: Time) {
        if time + origin >= periodEnd { (periodEnd, used, turns.first) = (periods.end(after: time + origin), 0, time) }
        used += amount
        turns.latest = time
    }

    // MARK: Between runs

    func usage(turnsCounted: Int) -> ScheduleHistory.Usage? {
        guard periodEnd > .distantPast else { return nil }
        var usage = ScheduleHistory.Usage(
            measure: quota.measure, period: quota.period, times: [turns.latest], amounts: [used],
            turnsCounted: turnsCounted)
        usage.calendar = ScheduleHistory.CalendarPeriod(
            zone: periods.zone.name.storedNumber, count: quota.count, end: periodEnd)
        return usage
    }

    mutating func resume(from history: ScheduleHistory, at now: Time) {
        let own = history.usages.first { $0.counter == quota.counter }
        if let own, let end = own.calendar?.end {
            (periodEnd, used, turns) = (end, own.amounts[0], (.distantPast, own.times[0]))
        }
        // A limit that is new counts what other limits remember, and so does one that some runs have gone without.
        let spending = own.map { history.spending(in: quota.measure, after: $0) } ?? history.spending(toward: quota)
        for (time, amount) in spending { add(amount, at: min(time, now)) }
        setClock(origin: origin, at: now)
    }
}

/// How a limit that follows a calendar stands in its present period.
package struct QuotaStanding {
    package let quota: Quota
    package let used: Int
    package let reset: Time
}
