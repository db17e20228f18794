import Messages
import Timing
import Units

/// The rules over all lanes and the count of -n. It says when a contender may go, and how much may go with it.
struct Turns: ~Copyable {
    struct Settings {
        var count: Int?
        /// The most that one turn carries, if that is more than one record.
        var batch: Cost?
        /// Whether each byte is a record, so that a batch is a piece of a copy.
        var copiesBytes = false
        /// Whether each release is one turn, rather than all the records that may go.
        var releasesByTurn = false
        /// The limits that each key keeps by itself, to tell them from the others.
        var keyLimits: [Quota] = []
        var output = OutputLimits()
        var longestHeadStart = Time.zero
    }

    /// How much time one piece of a copy stands for. Longer pieces would make the flow jerky, and shorter ones would
    /// cost more wake-ups.
    private static let lengthOfPiece = Time.milliseconds(20)

    private let settings: Settings
    private(set) var overall: Schedule
    /// How many turns -n still allows.
    private(set) var left: Int
    /// The number of input bytes up to the end of the last record that has had its turn.
    private(set) var takenOffset = 0

    init(_ settings: Settings, overall: consuming Schedule) {
        self.settings = settings
        self.overall = overall
        left = settings.count ?? .max
    }

    // MARK: Asking

    /// The soonest that the rules over all lanes allow any record.
    var opening: Time { overall.earliest(for: Claim(.least, since: .distantPast)) }

    /// When both the lane's rules and those over all lanes allow a contender.
    func time(of contender: Contender, creditFrom start: Time) -> Time {
        contender.manner.earliest(for: Claim(contender.claim.cost, since: max(contender.time, start)), in: overall)
    }

    /// Under an interval lateness is never made up, so a release is handed over this much early, to be got ready.
    /// The output watches the clock for the rest of that time, which costs at most half a percent of a core.
    func headStart(under pace: Pace?) -> Time {
        guard case .interval(let length) = pace else { return .zero }
        return min(length / 200, settings.longestHeadStart)
    }

    /// The limit that keeps a contender waiting until `time`, if one does.
    func limit(delaying contender: Contender, until time: Time) -> Wait.Cause? {
        let limit =
            contender.lane.schedule.limit(delaying: contender.claim, until: time)
            ?? overall.limit(delaying: contender.claim, until: time)
        return limit.map { .limit($0, isPerKey: settings.keyLimits.contains($0)) }
    }

    /// What to tell the user, if a limit in bytes will never allow a contender's record.
    func failure(ofOversized contender: Contender) -> Failure? {
        let cost = contender.claim.cost
        guard let limit = contender.lane.schedule.rules.limit(exceededBy: cost) ?? overall.rules.limit(exceededBy: cost)
        else { return nil }
        let position: Int
        switch contender.kind {
        case .waiting: position = contender.lane.queue.first.position
        case .passing: position = contender.lane.passing.first.position
        case .retry, .unmade: return nil
        }
        let option = settings.keyLimits.contains(limit) ? "--key-limit" : "--limit"
        return Failure(
            "record \(position) has \(cost.bytes.counting("byte")), more than \(option) \(limit.spelled) ever allows")
    }

    /// The most that one turn may carry. Only the limits cut a turn short; a rate waits the longer afterwards instead.
    func roomInOneTurn(for claim: Claim, in lane: Lane, at start: Time, isStepping: Bool) -> Cost {
        var underLimits = overall.allowanceUnderLimits(for: claim, at: start)
            .capped(by: lane.schedule.allowanceUnderLimits(for: claim, at: start))
        underLimits.records = .max
        var wanted = isStepping ? .oneRecord : settings.batch ?? .oneRecord
        if settings.copiesBytes, let rate = lane.schedule.rules.rate(at: start) {
            let piece = (rate * Self.lengthOfPiece.seconds).rounded()
            wanted.bytes = Int(min(max(piece, 1), Double(wanted.records)))
        }
        return wanted.capped(by: settings.output.batch).capped(by: underLimits)
    }

    /// Makes the empty draft of a contender's release.
    /// - Parameters:
    ///   - heldBackUntil: Until when a store or a replay kept the contender back.
    ///   - grant: The most that a store has granted.
    func draft(
        for contender: Contender, at start: Time, creditFrom creditStart: Time, heldBackUntil: Time,
        grant: Cost, orders: Orders
    ) -> Draft {
        let cost = contender.claim.cost
        let lane = contender.lane
        // A lane must not make up for time that the rules over all lanes have cost, nor those rules for a lane's.
        let opening = overall.earliest(for: Claim(cost, since: .distantPast))
        let ownClaim = Claim(cost, since: max(contender.claim.since, min(opening, start), creditStart))
        let claim = Claim(cost, since: max(contender.time, creditStart))

        let isOneTurn =
            settings.releasesByTurn || contender.manner == .hurried || orders.isHurrying && contender.manner == .passing
        let room: Cost
        var ownRoom = Cost.unlimited
        if isOneTurn {
            room = roomInOneTurn(for: claim, in: lane, at: start, isStepping: orders.isStepping).capped(by: grant)
        } else if contender.manner == .passing {
            room = overall.allowanceUnderLimits(for: claim, at: start).capped(
                by: lane.schedule.allowanceUnderLimits(for: claim, at: start)
            )
            .capped(by: settings.output.room).capped(by: Cost(records: left))
        } else {
            room = overall.allowance(for: claim, at: start).capped(by: settings.output.room)
                .capped(by: Cost(records: left))
            ownRoom = lane.schedule.allowance(for: ownClaim, at: start).raised(to: cost)
        }
        return Draft(
            start: start, claim: claim, allowedSince: max(contender.time, opening, heldBackUntil),
            creditOfLanesFrom: overall.rules.limits.isEmpty ? .distantPast : ownClaim.since,
            manner: contender.manner, isOneTurn: isOneTurn, isBatch: settings.batch != nil, room: room.raised(to: cost),
            entries: [Draft.Entry(lane: lane, claim: ownClaim, room: ownRoom)])
    }

    // MARK: Telling

    mutating func charge(_ draft: Draft, wasDelayed: Bool, at now: Time) {
        draft.charge(draft.turnCost, on: draft.claim, to: &overall, wasDelayed: wasDelayed, at: now)
    }

    /// Counts a release toward -n. Records that failed in an earlier run of the job do not count.
    mutating func count(_ draft: Draft) {
        if let last = draft.parcels.last { takenOffset = max(takenOffset, last.offset + last.size) }
        let newRecords = draft.parcels.reduce(0) { $0 + ($1.isSecondTry ? 0 : $1.count) }
        left -= draft.isBatch ? min(newRecords, 1) : newRecords
    }

    mutating func resume(from history: ScheduleHistory) {
        overall.resume(from: history, isSamePace: false)
    }
}
