import Units

/// Spreads a quota evenly. Each unit has a slot on a fixed grid, so one release's lateness is not added to the next.
struct Rate: Rule {
    /// The longest delay that the rate makes up for. A longer delay is not caused by a timer, and none of it is made
    /// up.
    static let longestCatchUp = Time.milliseconds(10)
    /// Records closer together than this share a wake-up.
    static let resolution = Time.milliseconds(1)

    private let measure: Cost.Measure
    private let gathers: Bool
    private let spacing: Spacing
    private let burst: Int
    /// Keeps the rate from exceeding its quota in a period while it makes up for lateness. A rate with a burst has no
    /// window, because the burst sets a bound of its own.
    private var window: Window?
    /// Where the grid begins, and how many of its slots have been used.
    private var grid = (origin: Time.distantPast, used: 0)
    private var gatherUntil = Time.distantPast
    private var debts = Debts()

    init(_ quota: Quota, burst: Int, gathers: Bool, cells: Int) {
        self.gathers = gathers
        measure = quota.measure
        spacing = Spacing(quota)
        self.burst = burst
        window = burst == 1 ? Window(quota, spacing: spacing, cells: cells) : nil
    }

    /// A rate that takes over from this one begins its grid at this time, because the new rate does not know how much
    /// lateness this one has made up.
    var freshAgain: Time {
        get { nextSlot + Self.longestCatchUp }
        set { grid = (newValue, 0) }
    }

    func earliest(for claim: Claim) -> Time {
        let needed = max(min(claim.cost[measure], burst), 1)
        let time = max(grid.origin + spacing.time(for: grid.used - burst + needed), windowOpening)
        return claim.since >= time ? time : max(time, gatherUntil)
    }

    func allowance(for claim: Claim, at now: Time) -> Cost {
        let grid = grid(for: claim, at: now)
        let earned = burst - grid.used + spacing.amount(in: now - grid.origin)
        let amount = min(earned, window?.room(at: now) ?? .max)
        return Cost(max(amount, claim.cost[measure]), measure)
    }

    mutating func spend(_ charge: Charge) {
        let amount = charge.cost[measure]
        if measure == .units { debts.note(spacing.amount(in: max(nextSlot - charge.ended, .zero)), at: charge.ended) }
        grid = grid(for: charge.claim, at: charge.ended)
        grid.used += amount
        window?.add(amount, at: charge.ended)
        guard gathers else { return }
        gatherUntil = Self.endOfGathering(
            after: charge, measure: measure, spacing: spacing, nextSlot: max(nextSlot, windowOpening))
    }

    mutating func correct(_ correction: Correction) {
        guard measure == .units else { return }
        grid.used += debts.apply(correction)
        window?.correct(by: correction.units, at: correction.turn)
    }

    mutating func postpone(by span: Range<Time>) { grid.origin += span.upperBound - span.lowerBound }

    private var nextSlot: Time { grid.origin + spacing.time(for: grid.used) }
    private var windowOpening: Time { window?.opening(for: 1) ?? .distantPast }

    /// The grid whose next slot is that of the claiming record. It begins anew only after a delay that is not to be
    /// made up.
    private func grid(for claim: Claim, at now: Time) -> (origin: Time, used: Int) {
        let nextSlot = nextSlot
        // A release that was late one period ago makes the window open late now. Making up all of that delay would
        // bunch records more closely in each period.
        let slot = max(nextSlot, claim.since, windowOpening - Self.resolution * 3)
        if now - slot > Self.longestCatchUp { return (now, 0) }
        return slot == nextSlot ? grid : (slot, 0)
    }

    /// Until when to let slots accumulate after a release, so that their records are released as one parcel.
    static func endOfGathering(after charge: Charge, measure: Cost.Measure, spacing: Spacing, nextSlot: Time)
        -> Time
    {
        let length = spacing.time(for: charge.cost[measure])
        let records = max(charge.cost.records, 1)
        guard resolution * records > length, charge.ended - nextSlot <= resolution else { return charge.ended }
        // A parcel is full with 4096 records or with half a mebibyte, which is about the most that one write takes.
        let fullParcel = min(length * 4096 / records, measure == .bytes ? spacing.time(for: 512 << 10) : .never)
        // A parcel that is over within a timer's own delay is not worth a timer.
        return charge.ended + (fullParcel > .microseconds(50) ? min(fullParcel, resolution) : .zero)
    }
}
