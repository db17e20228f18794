import Units

/// All rules together, with what has been released under them. A record goes when every rule allows it.
package struct Schedule: ~Copyable {
    /// Few of many keys ever have imposed rules, so these rules take no room in the schedule itself.
    private final class ImposedRulesBox {
        var value: ImposedRules

        init(_ value: ImposedRules) { self.value = value }
    }

    package private(set) var rules: Rules
    private var pace: PaceRule?
    private var limits: [Limit]
    private var last: (cost: Cost, ended: Time)?
    private var generator: SeededGenerator
    /// The random fraction of the jitter, from 0 to 1, that is added to the current wait.
    private var jitterFraction = 0.0
    private let isLean: Bool
    private var imposedRulesBox: ImposedRulesBox?
    /// When the imposed rules let anything go. Waiting for this time earns no credit.
    private var barrier = Time.distantPast
    private let inPlace = InPlace()

    /// - Parameter isLean: Whether the schedule is one of many, and so must keep its history in little memory.
    package init(_ rules: Rules, seed: UInt64, isLean: Bool = false) {
        self.rules = rules
        self.isLean = isLean
        pace = PaceRule(rules, isLean: isLean)
        limits = rules.limits.map { Limit($0, under: rules, isLean: isLean) }
        generator = SeededGenerator(seed: seed)
    }

    package var imposedRules: ImposedRules? { imposedRulesBox?.value }
    package var hasImposedRules: Bool { imposedRulesBox != nil }

    /// The time at which earlier releases stop mattering, so that a fresh schedule could replace this one.
    package var freshAgain: Time {
        limits.reduce(max(pace?.freshAgain ?? barrier, barrier)) { max($0, $1.freshAgain) }
    }

    /// When the pace and the limits allow the smallest record.
    package var openingUnderOwnRules: Time {
        let claim = Claim(.least, since: .distantPast)
        return limits.reduce(pace?.earliest(for: claim) ?? .distantPast) { max($0, $1.earliest(for: claim)) }
    }

    package func earliest(for claim: Claim, _ manner: Manner = .paced) -> Time {
        guard manner == .paced else { return earliestUnderLimits(for: claim) }
        let claim = delayed(claim)
        return max(claim.since, pace?.earliest(for: claim) ?? .distantPast)
    }

    /// How much may go at `now`, which is not before `earliest`.
    package func allowance(for claim: Claim, _ manner: Manner = .paced, at now: Time) -> Cost {
        var underLimits = Cost.unlimited
        for index in limits.indices {
            underLimits = underLimits.capped(by: limits[index].allowance(for: claim, at: now))
        }
        guard manner == .paced else { return underLimits }
        let allowed = underLimits.capped(by: pace?.allowance(for: delayed(claim), at: now) ?? .unlimited)
        return rules.jitter == nil ? allowed : allowed.capped(by: .oneRecord)
    }

    package mutating func spend(_ charge: Charge, _ manner: Manner = .paced) {
        if manner != .passing { spendOnPace(charge) }
        if manner == .hurried { restartPace() }
        for index in limits.indices { limits[index].spend(charge) }
        if rules.adapts { impose { $0.noteTurn(at: charge.ended) } }
    }

    /// Puts the true cost of an earlier turn in the place of its estimate.
    package mutating func correct(_ correction: Correction) {
        pace?.correct(correction)
        for index in limits.indices { limits[index].correct(correction) }
        if let turn = last, turn.ended == correction.turn {
            last?.cost.units = max(turn.cost.units + correction.units, 0)
        }
    }

    private mutating func spendOnPace(_ charge: Charge) {
        var paced = charge
        paced.claim = delayed(charge.claim)
        paced.weight = rules.jitter?.weight(using: &generator)
        pace?.spend(paced)
        last = (charge.cost, charge.ended)
        if rules.jitter != nil { jitterFraction = .random(in: 0...1, using: &generator) }
    }

    /// Lets the pace count nothing of the time in which an attempt ran, so that its wait begins at the attempt's end.
    package mutating func beginRest(afterAttemptDuring span: Range<Time>) {
        pace?.postpone(by: span)
        last?.ended += span.upperBound - span.lowerBound
    }

    private func earliestUnderLimits(for claim: Claim) -> Time {
        limits.reduce(max(claim.since, barrier)) { max($0, $1.earliest(for: claim)) }
    }

    /// Notes how an attempt has gone, and returns the wait that the attempt leads to, if any.
    package mutating func note(_ attempt: AttemptReport, under backoff: Backoff, at now: Time) -> Hold.Imposed? {
        let isUneventful = attempt.namedWait == nil && (attempt.answer == .success || attempt.answer == .failure)
        // How many attempts were accepted at once has to be known by the time of the first refusal.
        guard imposedRulesBox != nil || !isUneventful || rules.backsOff && attempt.othersOpen > 0 else { return nil }
        let ceiling = rules.pace?.quota.measure == .records ? rules.rate(at: now) : nil
        return impose { $0.note(attempt, under: backoff, ceiling: ceiling, at: now) }
    }

    /// Notes how many attempts are open, each time that one has begun or ended.
    package mutating func noteOpenAttempts(_ count: Int, at now: Time) {
        impose { $0.noteOpenAttempts(count, at: now) }
    }

    /// Notes what a store has said of this schedule's key or, with `nil`, forgets it.
    package mutating func note(_ denial: ImposedRules.StoreDenial?) {
        impose { $0.storeDenial = denial }
    }

    /// Ends the hold, and returns what is left of it.
    package mutating func clearHold(at now: Time) -> Hold { impose { $0.clearHold(at: now) } }

    private mutating func impose<Answer>(_ change: (inout ImposedRules) -> Answer) -> Answer {
        let box = imposedRulesBox ?? ImposedRulesBox(ImposedRules(adapts: rules.adapts))
        imposedRulesBox = box
        defer { barrier = box.value.opening }
        return change(&box.value)
    }

    /// The limit that a record of this cost can never meet.
    package func limit(exceededBy cost: Cost) -> Quota? { limits.isEmpty ? nil : rules.limit(exceededBy: cost) }

    /// The limit that keeps a claim waiting until `time`, if one does.
    package func limit(delaying claim: Claim, until time: Time) -> Quota? {
        limits.indices.first { limits[$0].earliest(for: claim) >= time }.map { rules.limits[$0] }
    }

    /// Switches to a fixed pace, which also takes the place of any ramp.
    package mutating func change(to newPace: Pace) {
        rules.pace = newPace
        rules.ramp = nil
        restartPace()
    }

    /// Goes on under the same ramp, whose clock has been started or stopped.
    package mutating func follow(_ ramp: Ramp) {
        rules.ramp = ramp
        pace?.follow(ramp)
    }

    /// Goes on after the time of day has jumped, because the clock has been set or the machine has slept.
    package mutating func setClock(origin: Time, at now: Time) {
        rules.clockOrigin = origin
        for index in limits.indices { limits[index].setClock(origin: origin, at: now) }
    }

    package func calendarLimits(at now: Time) -> [QuotaStanding] {
        limits.compactMap { $0.calendar?.standing(at: now) }
    }

    /// Lets the pace count from the last release, as if that release had used up the burst.
    private mutating func restartPace() {
        pace = PaceRule(rules, isLean: isLean)
        guard let last, let measure = rules.pace?.quota.measure else { return }
        var cost = last.cost.perRecord
        cost[measure] += rules.burst - 1
        pace?.spend(Charge(Claim(last.cost.perRecord, since: last.ended), cost: cost, ended: last.ended))
    }

    /// The memory that the history of its limits takes.
    package var historySize: Int { limits.reduce(0) { $0 + $1.historySize } }

    /// Describes a turn that has just been charged, in the form that a history stores.
    package func turn(costing cost: Cost, ended: Time) -> ScheduleHistory.Turn {
        ScheduleHistory.Turn(cost: cost, ended: ended, burstRefilled: max(pace?.freshAgain ?? ended, ended))
    }

    /// Describes a turn that is about to begin, and has not been charged yet.
    package func turn(costing cost: Cost, beginning start: Time) -> ScheduleHistory.Turn {
        let wait = rules.pace.map { Spacing($0.quota).time(for: cost[$0.quota.measure]) } ?? .zero
        return ScheduleHistory.Turn(cost: cost, ended: start, burstRefilled: max(burstRefilled, start) + wait)
    }

    /// When the pace has its whole burst available again.
    package var burstRefilled: Time { pace?.freshAgain ?? .distantPast }

    /// What the limits that follow a calendar have counted.
    package var calendarUsages: [ScheduleHistory.Usage] { limits.compactMap { $0.calendar?.usage(turnsCounted: 0) } }

    package var history: ScheduleHistory {
        var history = ScheduleHistory()
        history.turns = last.map { [turn(costing: $0.cost, ended: $0.ended)] } ?? []
        history.usages = limits.compactMap { $0.usage(turnsCounted: history.turns.count) }
        history.hold = imposedRules?.hold.saved
        history.adaptedRate = imposedRules?.adaptedRate
        return history
    }

    /// Goes on from where another schedule stopped.
    package mutating func resume(from history: ScheduleHistory, isSamePace: Bool, at now: Time) {
        for index in limits.indices { limits[index].resume(from: history, at: now) }
        if history.hold != nil || history.adaptedRate != nil { impose { $0.resume(from: history) } }
        guard let turn = history.turns.last else { return }
        last = (turn.cost, turn.ended)
        if isSamePace { pace?.resume(refilledAt: turn.burstRefilled) } else { restartPace() }
    }

    /// Estimates how long it takes to release `work`, if all of its records are ready.
    package func estimate(_ work: Cost, from now: Time) -> Time {
        guard work.records > 0 else { return .zero }
        let claim = Claim(work.perRecord, since: now)
        var end = limits.reduce(max(now, barrier)) { max($0, $1.end(of: work, from: now)) }
        if let pace, let quota = rules.pace?.quota {
            let afterFirst = (work - claim.cost)[quota.measure]
            let spacing = Spacing(quota)
            let jitter = rules.jitter?.extra(on: spacing.time(for: 1), luck: 0.5) ?? .zero
            let start = max(pace.earliest(for: claim), barrier, now - spacing.time(for: rules.burst - 1))
            end = max(end, start + spacing.time(for: afterFirst) + jitter * (work.records - 1))
        }
        return end - now
    }

    /// Returns the claim as the pace sees it. The pace must not make up for time spent waiting for the limits, the
    /// barrier or the jitter.
    @inline(__always)
    private func delayed(_ claim: Claim) -> Claim {
        guard !limits.isEmpty || rules.jitter != nil || barrier > claim.since else { return claim }
        let ready = earliestUnderLimits(for: claim)
        return Claim(claim.cost, since: max(ready, endOfJitter(for: claim)))
    }

    @inline(never)
    private func endOfJitter(for claim: Claim) -> Time {
        guard let jitter = rules.jitter, !jitter.scalesWaits, let began = last?.ended else { return .distantPast }
        let waiting = Claim(claim.cost, since: .distantPast)
        var end = max(earliestUnderLimits(for: waiting), pace?.earliest(for: waiting) ?? .distantPast)
        // Without a burst, every release is followed by a wait that gets jitter, even if that wait has no length.
        if pace != nil, rules.burst == 1 { end = max(end, began) }
        return end < began ? .distantPast : end + jitter.extra(on: end - began, luck: jitterFraction)
    }
}
