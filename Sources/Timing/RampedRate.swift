import Units

/// Spreads records evenly over the area under a ramp, as `Rate` spreads them over time.
struct RampedRate: Rule {
    /// Stopping or starting the clock of the ramp leaves all areas as they are.
    var ramp: Ramp
    private let burst: Int
    private let gathers: Bool
    /// The area from which the next record may go.
    private var nextSlot = -1e30
    private var gatherUntil = Time.distantPast
    private var debts = Debts()

    init(_ ramp: Ramp, burst: Int, gathers: Bool) {
        self.gathers = gathers
        self.ramp = ramp
        self.burst = burst
    }

    var freshAgain: Time {
        get { ramp.time(ofArea: nextSlot) + Rate.longestCatchUp }
        set { nextSlot = ramp.area(at: newValue) }
    }

    func earliest(for claim: Claim) -> Time {
        let needed = max(min(claim.cost[ramp.measure], burst), 1)
        let time = ramp.time(ofArea: nextSlot - Double(burst - needed))
        return claim.since >= time ? time : max(time, gatherUntil)
    }

    func allowance(for claim: Claim, at now: Time) -> Cost {
        let earned = min(ramp.area(at: now) - slot(for: claim, at: now), 1e18).rounded(.down)
        return Cost(max(burst + Int(max(earned, -1e18)), claim.cost[ramp.measure]), ramp.measure)
    }

    mutating func spend(_ charge: Charge) {
        let amount = Double(charge.cost[ramp.measure])
        if ramp.measure == .units {
            debts.note(Int(min(max(nextSlot - ramp.area(at: charge.ended), 0), 1e18)), at: charge.ended)
        }
        nextSlot = slot(for: charge.claim, at: charge.ended) + amount * (charge.weight ?? 1)
        // Gathering records into parcels would spoil random gaps.
        guard gathers, charge.weight == nil, case let rate = ramp.rate(at: charge.ended), rate >= 1000 else { return }
        let spacing = Spacing(.seconds(1), for: Int(min(rate, 1e18)))
        gatherUntil = Rate.endOfGathering(
            after: charge, measure: ramp.measure, spacing: spacing, nextSlot: ramp.time(ofArea: nextSlot))
    }

    mutating func correct(_ correction: Correction) {
        if ramp.measure == .units { nextSlot += Double(debts.apply(correction)) }
    }

    mutating func postpone(by span: Range<Time>) {
        nextSlot += ramp.area(at: span.upperBound) - ramp.area(at: span.lowerBound)
    }

    /// The slot of the claiming record. A short delay is made up, and a longer one is not.
    private func slot(for claim: Claim, at now: Time) -> Double {
        let slot = max(nextSlot, ramp.area(at: claim.since))
        return slot < ramp.area(at: now - Rate.longestCatchUp) ? ramp.area(at: now) : slot
    }
}
