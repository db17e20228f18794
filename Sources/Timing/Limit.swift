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

    mutating func spend(_ release: Release) {
        window.add(release.amount(of: quota.unit), at: release.ended)
    }
}
