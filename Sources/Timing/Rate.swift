/// Spreads a quota evenly. Each unit has a slot on a fixed grid, so one release's lateness is not added to the next.
struct Rate: Rule {
    /// The longest delay that the rate makes up for. A longer delay is not caused by a timer, and none of it is made
    /// up.
    static let longestCatchUp = Duration.milliseconds(10)
    /// Records closer together than this share a wake-up.
    static let resolution = Duration.milliseconds(1)

    private let measure: Cost.Measure
    private let spacing: Duration
    private let burst: Int
    /// Keeps the rate from exceeding its quota in a period while it makes up for lateness. A rate with a burst has no
    /// window, because the burst sets a bound of its own.
    private var window: Window?
    private var nextSlot = Duration.distantPast
    private var gatherUntil = Duration.distantPast

    init(_ quota: Quota, burst: Int, cells: Int) {
        measure = quota.measure
        spacing = max(quota.period / quota.count, Duration(attoseconds: 1))
        self.burst = burst
        window = burst == 1 ? Window(quota, spacing: spacing, cells: cells) : nil
    }

    /// A rate that takes over from this one begins its grid at this time, because the new rate does not know how much
    /// lateness this one has made up.
    var settled: Duration {
        get { nextSlot + Self.longestCatchUp }
        set { nextSlot = newValue }
    }

    func earliest(for claim: Claim) -> Duration {
        let needed = max(min(claim.cost[measure], burst), 1)
        let time = max(nextSlot - spacing.repeated(burst - needed), windowOpening)
        return claim.since >= time ? time : max(time, gatherUntil)
    }

    func allowance(for claim: Claim, at now: Duration) -> Cost {
        let earned = burst + (now - slot(for: claim, at: now)).steps(of: spacing)
        let amount = min(earned, window?.room(at: now) ?? .max)
        return Cost(max(amount, claim.cost[measure]), measure)
    }

    mutating func spend(_ charge: Charge) {
        let amount = charge.cost[measure]
        let length = spacing.repeated(amount)
        nextSlot = slot(for: charge.claim, at: charge.ended) + length
        window?.add(amount, at: charge.ended)
        gatherUntil = Self.endOfGathering(
            after: charge, measure: measure, spacing: spacing, nextSlot: max(nextSlot, windowOpening))
    }

    private var windowOpening: Duration { window?.opening(for: 1) ?? .distantPast }

    /// The slot of the claiming record. The slot leaves the grid only after a delay that is not to be made up.
    private func slot(for claim: Claim, at now: Duration) -> Duration {
        // A release that was late one period ago makes the window open late now. Making up all of that delay would
        // bunch records more closely in each period.
        let slot = max(nextSlot, claim.since, windowOpening - Self.resolution * 3)
        return now - slot > Self.longestCatchUp ? now : slot
    }

    /// Until when to let slots accumulate after a release, so that their records are released as one run.
    static func endOfGathering(after charge: Charge, measure: Cost.Measure, spacing: Duration, nextSlot: Duration)
        -> Duration
    {
        let recordSpacing = spacing.repeated(charge.cost[measure]) / max(charge.cost.records, 1)
        guard resolution > recordSpacing, charge.ended - nextSlot <= resolution else { return charge.ended }
        // A run is full with 4096 records or with half a mebibyte, which is about the most that one write takes.
        let fullRun = measure == .bytes ? min(recordSpacing * 4096, spacing * (512 << 10)) : recordSpacing * 4096
        // A run that is over within a timer's own delay is not worth a timer.
        return charge.ended + (fullRun > .microseconds(50) ? min(fullRun, resolution) : .zero)
    }
}
