import Messages
import Timing
import Units

/// Says when the rules let a record go, and how much may go with it. Whether the record is ready to ask for a turn is for
/// the buffer and the errands to say, and whether anybody can take it is for the output.
///
/// The rules of one lane are in that lane's `Schedule`, which the gate is shown with each question. The gate itself
/// keeps what holds for all lanes: the overall limits, the course of the pace, a pause, credit, and a shared store.
struct Gate: ~Copyable {
    struct Settings {
        /// The number of turns after which the run ends.
        var count: Int?
        var portions = Portions()
        /// Whether the limits of a lane are those of --key-limit.
        var hasKeyLimits = false
        var runsCommands = false
        /// Whether each wait counts from the end of a write or an attempt, so that no lateness is made up.
        var isLockstep = false
        var hasLimits = false
        /// Whether any rule counts something other than turns.
        var isWeighed = false
        /// For how long the output can watch the clock before a release.
        var longestHeadStart = Time.zero
    }

    enum Answer {
        case at(Opening)
        case never(ReasonForNoTurn)
    }

    struct Opening {
        /// When this process's own rules allow the turn.
        let time: Time
        /// When the release is to be given to the output, which waits out the rest of the time.
        let handOver: Time
        /// When the turn is expected, as far as a store has told too.
        let expected: Time
        let cause: CauseOfWait
        /// The end of any hold on the contender, even if another rule makes the contender wait longer.
        var heldUntil = Time.distantPast
        /// Whether a rule sets the time, rather than the contender's own wait for a retry, a batch or a debounce.
        var isDueToRules = true
    }

    enum ReasonForNoTurn: Equatable {
        /// The user has paused the run.
        case pause
        /// The record costs more than a limit ever allows.
        case limit(Failure)
        /// The server refuses every record of the lane. This is its last answer.
        case server(reason: String)
    }

    let settings: Settings
    private(set) var overall: Schedule
    private(set) var tempo: Tempo
    private(set) var orders = Orders()
    private(set) var store: StoreTurn?
    private(set) var turnsLeft: Int
    /// The units of all turns so far. It is `nil` if no turn has had a cost.
    private(set) var usedUnits: Int128?
    /// It is `nil` unless a limit follows a calendar.
    private(set) var clockWatch: ClockWatch?
    private var forcedIdleTime = ForcedIdleTime()
    /// Most runs have no rules over all lanes, and need not ask them.
    private let hasOverallRules: Bool

    init(
        _ settings: Settings, overall: consuming Schedule, tempo: Tempo, store: StoreTurn? = nil,
        clockWatch: ClockWatch? = nil
    ) {
        self.clockWatch = clockWatch
        self.settings = settings
        hasOverallRules = !overall.rules.quotas.isEmpty
        self.overall = overall
        self.tempo = tempo
        self.store = store
        turnsLeft = settings.count ?? .max
    }

    // MARK: When

    /// - Parameter lane: The schedule of the contender's lane.
    @inline(__always)
    func answer(to contender: Contender, under lane: borrowing Schedule, at now: Time) -> Answer {
        guard orders.allows(contender) else { return endOfTimeOff.map(Answer.at) ?? .never(.pause) }
        let claim = contender.claim
        if settings.isWeighed, let (limit, isPerKey) = limit(of: lane, { $0.limit(exceededBy: claim.cost) }) {
            let size = "record \(contender.position) has \(claim.cost.bytes.counting("byte"))"
            let option = isPerKey ? "--key-limit" : "--limit"
            return .never(.limit(Failure("\(size), more than \(option) \(limit.spelled) ever allows")))
        }
        var heldUntil = store?.heldUntil ?? .distantPast
        var sharedTurn = store?.expected ?? .distantPast
        if lane.hasImposedRules, let imposedRules = lane.imposedRules {
            if let reason = imposedRules.hold.lastingRefusal { return .never(.server(reason: reason)) }
            heldUntil = max(heldUntil, imposedRules.heldUntil)
            sharedTurn = max(sharedTurn, imposedRules.storeDenial?.nextTurn ?? .distantPast)
        }

        let time = time(of: contender)
        let expected = max(time, sharedTurn)
        var cause = CauseOfWait.pace
        if heldUntil >= expected {
            cause = .hold(until: heldUntil)
        } else if sharedTurn >= time {
            cause = .store
        } else if time > now, settings.hasLimits,
            let (limit, isPerKey) = limit(of: lane, { $0.limit(delaying: claim, until: time) })
        {
            cause = .limit(limit, isPerKey: isPerKey)
        }
        return .at(
            Opening(
                time: time, handOver: time - headStart(under: lane.rules.pace), expected: expected, cause: cause,
                heldUntil: heldUntil, isDueToRules: expected > claim.since))
    }

    /// Finds the limit that is to blame. One over all lanes goes first, because no other key could go either.
    private func limit(of lane: borrowing Schedule, _ find: (borrowing Schedule) -> Quota?) -> (Quota, isPerKey: Bool)?
    {
        if let limit = find(overall) { return (limit, false) }
        return find(lane).map { ($0, settings.hasKeyLimits) }
    }

    /// While only the timetable keeps all records back: when it lets them go again.
    var endOfTimeOff: Opening? {
        guard !orders.isPausedByUser, let end = tempo.offUntil else { return nil }
        return Opening(time: end, handOver: end, expected: end, cause: .timetable)
    }

    /// Whether nothing that the gate knows of keeps a contender from going at `now`.
    func allows(_ contender: Contender, at now: Time) -> Bool {
        orders.allows(contender) && time(of: contender) <= now && store?.mightGo(at: now) != false
    }

    /// Chooses `preferred`, unless a pause or its lane's rules let `other` go sooner.
    @inline(__always)
    func choose(_ preferred: Contender?, over other: Contender?, at now: Time) -> Contender? {
        guard let preferred, let other else { return preferred ?? other }
        func time(_ contender: Contender) -> Time {
            orders.allows(contender) ? max(contender.due, now) : .never
        }
        return time(other) < time(preferred) ? other : preferred
    }

    /// The soonest that any record could go, apart from the rules of its own lane.
    var opening: Time { max(opening(for: .least), store?.expected ?? .distantPast) }

    /// What to do now for a contender with this opening. Under --share, the store may have to be asked first.
    /// - Parameter bid: What to ask the store for, if there is a store.
    mutating func advice(on opening: Opening, bidding bid: StoreBid?, at now: Time) -> StoreTurn.Advice {
        if let bid, let advice = store?.advice(on: bid, readyAt: opening.time, at: now) { return advice }
        return opening.handOver <= now ? .go : .wait(until: opening.handOver)
    }

    private func time(of contender: Contender) -> Time {
        max(max(contender.due, startOfCredit(for: contender)), opening(for: contender.claim.cost, contender.manner))
    }

    private func opening(for cost: Cost, _ manner: Manner = .paced) -> Time {
        hasOverallRules ? overall.earliest(for: Claim(cost, since: .distantPast), manner) : .distantPast
    }

    /// Under an interval lateness is never made up, so a release is handed over this much early, to be got ready.
    /// The output watches the clock for the rest of that time, which costs at most half a percent of a core.
    private func headStart(under pace: Pace?) -> Time {
        guard case .interval(let length) = pace else { return .zero }
        return min(length / 200, settings.longestHeadStart)
    }

    // MARK: Credit

    /// A rate makes up for a late timer. It must not make up for time in which something else kept the record back.
    private func startOfCredit(for contender: Contender) -> Time { max(forcedIdleTime.end, contender.dueInReplay) }

    /// The contender's claim as its lane's rules see it. They earn no credit for time that the overall rules have cost.
    private func claimOnLane(of contender: Contender, at start: Time) -> Claim {
        let opening = min(opening(for: contender.claim.cost), start)
        return Claim(
            contender.claim.cost, since: max(max(contender.claim.since, opening), startOfCredit(for: contender)))
    }

    /// Notes whether something outside the gate keeps records back, such as a slow reader or busy slots.
    mutating func noteForcedIdleness(_ isKeptIdle: Bool, at now: Time) {
        forcedIdleTime.update(isActive: isKeptIdle || orders.isPaused, at: now)
    }

    // MARK: How much

    /// Makes the empty draft of a contender's release, with the room that the rules leave at `start`.
    func draft(for contender: Contender, under lane: borrowing Schedule, at start: Time) -> Draft {
        let (cost, manner) = (contender.claim.cost, contender.manner)
        let claim = Claim(cost, since: max(contender.due, startOfCredit(for: contender)))
        let isOneTurn = settings.portions.isByTurn || manner == .hurried || orders.isHurrying && manner == .passing
        var share = Draft.Share(lane: contender.lane, claim: claimOnLane(of: contender, at: start), room: .unlimited)
        let room: Cost
        if isOneTurn {
            let grant = settings.isWeighed ? store?.grant : nil
            room = roomInOneTurn(for: contender, under: lane, at: start).capped(by: grant ?? .unlimited)
        } else {
            room = overall.allowance(for: claim, manner, at: start).capped(by: settings.portions.output.room)
                .capped(by: Cost(records: turnsLeft))
            share.room = lane.allowance(for: share.claim, manner, at: start).raised(to: cost)
        }
        let opening = max(opening(for: cost), store?.expected ?? .zero)
        return Draft(
            start: start, claim: claim, allowedSince: max(max(contender.due, contender.dueInReplay), opening),
            manner: manner, isOneTurn: isOneTurn, isBatch: settings.portions.batch != nil, room: room.raised(to: cost),
            shares: Draft.Shares(share))
    }

    /// The share of a further lane in a draft, or `nil` if the lane's record may not go with the draft.
    @inline(__always)
    func share(of contender: Contender, under lane: borrowing Schedule, in draft: Draft) -> Draft.Share? {
        guard allows(contender, at: draft.start) else { return nil }
        let claim = claimOnLane(of: contender, at: draft.start)
        return Draft.Share(lane: contender.lane, claim: claim, room: lane.allowance(for: claim, at: draft.start))
    }

    /// The most that one turn may carry. Only the limits cut a turn short; a rate waits the longer afterwards instead.
    func roomInOneTurn(for contender: Contender, under lane: borrowing Schedule, at start: Time) -> Cost {
        var underLimits = overall.allowance(for: contender.claim, .passing, at: start)
            .capped(by: lane.allowance(for: contender.claim, .passing, at: start))
        underLimits.records = .max
        return settings.portions.turn(under: lane.rules, isStepping: orders.isStepping, at: start).capped(
            by: underLimits)
    }

    /// How much of a lane the rules allow now, so that it waits only for a free slot.
    /// - Parameters:
    ///   - started: The lane's commands that have started and are not over. They use up its burst.
    ///   - allowedElsewhere: The records of other lanes that already wait in this way.
    func roomToAwaitSlot(
        for contender: Contender, under lane: borrowing Schedule, started: Int, allowedElsewhere: Int, at now: Time
    ) -> Cost {
        let claim = claimOnLane(of: contender, at: now)
        var room = overall.allowance(for: claim, at: now)
        room.records -= allowedElsewhere
        room = room.capped(by: lane.allowance(for: claim, at: now))
        let rules = lane.rules
        let hasOnlyLimits = rules.pace == nil && !(rules.limits.isEmpty && overall.rules.limits.isEmpty)
        let burstCountsTurns = rules.pace?.quota.measure == .records || rules.burst == 1 && !hasOnlyLimits
        room.records = settings.portions.records(
            inTurns: burstCountsTurns ? min(room.records, rules.burst - started) : room.records)
        return room
    }

    /// How many turns the rules would have given to a contender's lane during `span`, had it been free to take them.
    func turns(for contender: Contender, under lane: borrowing Schedule, during span: Range<Time>) -> Double {
        let (cost, rules) = (contender.claim.cost, lane.rules)
        guard let measure = rules.pace?.quota.measure else { return 0 }
        var start = max(max(span.lowerBound, contender.due), max(contender.dueInReplay, opening(for: cost)))
        guard start < span.upperBound, let rate = rules.rate(at: start + (span.upperBound - start) / 2), rate > 0 else {
            return 0
        }
        // While a burst refills, a turn that is not taken is saved for later.
        let refill = Time.seconds(min(Double(rules.burst - 1) / rate, 1e9))
        if rules.burst > 1 { start = max(start, lane.openingUnderOwnRules + refill) }
        let perSecond = min(rate / Double(max(cost[measure], 1)), lane.imposedRules?.adaptedRate ?? .infinity)
        let room = overall.allowance(for: contender.claim, .passing, at: span.upperBound)
            .capped(by: lane.allowance(for: contender.claim, .passing, at: span.upperBound))
        let underLimits = [Cost.Measure.records, .bytes, .units].map { room[$0] / max(cost[$0], 1) }.min() ?? 0
        return max(min((span.upperBound - start).seconds * perSecond, Double(underLimits)), 0)
    }

    // MARK: What has happened

    /// Counts a release in the rules over all lanes. The draft is then ready to be charged to its lanes.
    mutating func charge(_ draft: inout Draft, at now: Time) -> Tempo.Change? {
        if settings.isLockstep || forcedIdleTime.isActive && !settings.runsCommands { draft.forfeitCredit(until: now) }
        let cost = draft.turnCost
        overall.spend(Charge(draft.claim, cost: cost, ended: now), draft.manner)
        if cost.units > 0 { usedUnits = (usedUnits ?? 0) + Int128(cost.units) }
        store?.spend()
        orders.noteTurn()
        return tempo.noteTurn(isPaused: orders.isPaused, at: now)
    }

    mutating func correct(_ correction: Correction) {
        if usedUnits != nil || correction.change.records == 0 {
            usedUnits = (usedUnits ?? 0) + Int128(correction.units)
        }
        overall.correct(correction)
        if correction.isRefund { store?.forgetDenial() }
    }

    /// Counts a release toward -n. Records that failed in an earlier run of the job do not count.
    mutating func count(_ draft: Draft) {
        let newRecords = draft.parcels.reduce(0) { $0 + ($1.isSecondTry ? 0 : $1.count) }
        turnsLeft -= draft.isBatch ? min(newRecords, 1) : newRecords
    }

    /// - Parameter lastRead: The position of the last record that has been read.
    /// - Throws: Why the order cannot be obeyed. Nothing has changed then.
    mutating func obey(_ order: Order, lastRead: Int, at now: Time) throws(Failure) -> Tempo.Change? {
        if let objection = orders.objection(to: order, isShared: store != nil) ?? tempo.objection(to: order) {
            throw .usage(objection)
        }
        let change = tempo.obey(order)
        if order.changesSpeed { forcedIdleTime.forfeitCredit(at: now) }
        if order == .clearHolds { store?.forgetHolds() }
        orders.obey(order, lastRead: lastRead, at: now)
        orders.isOff = tempo.offUntil != nil
        return change ?? tempo.runRamp(isPaused: orders.isPaused, at: now)
    }

    mutating func note(_ clock: ClockReading, at now: Time) -> Tempo.Change? {
        let change = tempo.follow(clock, at: now)
        if case .pace = change { forcedIdleTime.forfeitCredit(at: now) }
        orders.isOff = tempo.offUntil != nil
        return change
    }

    /// - Returns: Whether the time of day has jumped, so that the schedules of the lanes have to be told.
    mutating func noteOrigin(in clock: ClockReading, at now: Time) -> Bool {
        guard clockWatch?.note(clock, at: now) == true else { return false }
        overall.setClock(origin: clock.origin, at: now)
        return true
    }

    mutating func noteRead(size: Int, lastPosition: Int, at now: Time) {
        orders.noteRead(size: size, lastPosition: lastPosition, at: now)
    }

    mutating func changeStore(_ change: (inout StoreTurn) -> Void) {
        guard var turn = store else { return }
        change(&turn)
        store = turn
    }

    mutating func resume(from history: ScheduleHistory, at now: Time) {
        overall.resume(from: history, isSamePace: false, at: now)
    }
}
