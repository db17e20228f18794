import Units

/// Keeps a quota in every window, and adds no spacing of its own.
struct SlidingLimit: Rule {
    private let quota: Quota
    private var window: Window

    init(_ quota: Quota, cells: Int) {
        self.quota = quota
        window = Window(quota, spacing: .none, cells: cells)
    }

    var historySize: Int { window.size }
    var freshAgain: Time { window.opening(for: quota.count) }

    func earliest(for claim: Claim) -> Time {
        window.opening(for: min(claim.cost[quota.measure], quota.count))
    }

    func allowance(for claim: Claim, at now: Time) -> Cost {
        Cost(window.room(at: now), quota.measure)
    }

    /// The earliest time at which the last part of `work` could be released.
    func end(of work: Cost, from now: Time) -> Time {
        let room = window.room(at: now)
        let beyond = work[quota.measure] - room
        guard beyond > 0 else { return now }
        let (periods, rest) = (beyond - 1).quotientAndRemainder(dividingBy: quota.count)
        let withinOnePeriod = room + rest < quota.count ? window.opening(for: room + rest + 1) : now + quota.period
        return withinOnePeriod + quota.period * periods
    }

    mutating func spend(_ charge: Charge) {
        window.add(charge.cost[quota.measure], at: charge.ended)
    }

    mutating func correct(_ correction: Correction) {
        window.correct(by: correction.change[quota.measure], at: correction.turn)
    }

    func usage(turnsCounted: Int) -> ScheduleHistory.Usage {
        let contents = window.contents
        return ScheduleHistory.Usage(
            measure: quota.measure, period: quota.period, times: contents.map(\.time), amounts: contents.map(\.amount),
            turnsCounted: turnsCounted)
    }

    mutating func resume(from history: ScheduleHistory) {
        var latest = Time.distantPast
        for (time, amount) in history.spending(toward: quota) {
            latest = max(latest, time)
            window.add(amount, at: latest)
        }
    }
}
