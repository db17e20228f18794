/// Keeps a quota in every window, and adds no spacing of its own.
struct Limit: Rule {
    private let quota: Quota
    private var window: Window

    init(_ quota: Quota) {
        self.quota = quota
        window = Window(quota, spacing: .zero)
    }

    var settled: Duration { window.opening(for: quota.count) }

    func earliest(for claim: Claim) -> Duration {
        window.opening(for: quota.unit == .records ? 1 : claim.size)
    }

    func allowance(for claim: Claim, at now: Duration) -> Allowance {
        Allowance(window.room(at: now), quota.unit)
    }

    /// When the last of so much could go, at the earliest.
    func end(of work: Allowance, from now: Duration) -> Duration {
        let room = window.room(at: now)
        let beyond = (quota.unit == .records ? work.turns : work.bytes) - room
        guard beyond > 0 else { return now }
        let (periods, rest) = (beyond - 1).quotientAndRemainder(dividingBy: quota.count)
        return (room + rest < quota.count ? window.opening(for: room + rest + 1) : now + quota.period) + quota.period
            * periods
    }

    mutating func spend(_ release: Release) {
        window.add(release.amount(of: quota.unit), at: release.ended)
    }
}
