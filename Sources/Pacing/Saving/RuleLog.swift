import Timing
import Units

/// Collects the turns and holds that --state has yet to save, and says what of an earlier run still applies.
struct RuleLog {
    private let hasKeys: Bool
    private let sharedName: String?
    private let sharedNumber: Int?
    private var isSaving = false
    /// The changes in their order. A key may come several times, because finding its entry would cost more than the entry.
    private var changes: [(key: [UInt8]?, value: ScheduleHistory)] = []
    private var needsSaving = false
    private var hasUnsavedHold = false
    private var openTurn: [(key: [UInt8]?, turn: ScheduleHistory.Turn)] = []
    private var isOpenTurnSaved = true
    private var hasTakenTurn = false
    private var kept: KeptCounts

    /// - Parameter limits: The limits that the run names.
    init(hasKeys: Bool, sharedName: String?, limits: [KeptLimit]) {
        self.hasKeys = hasKeys
        self.sharedName = sharedName
        sharedNumber = sharedName?.storedNumber
        kept = KeptCounts(after: SavedRules(), naming: limits, isShared: sharedName != nil, at: .zero)
    }

    /// Begins to collect, and returns the histories that this run has to go on from.
    mutating func begin(after earlier: SavedRules, under rules: Rules, at now: Time) -> (
        histories: [[UInt8]?: ScheduleHistory], isSamePace: Bool
    ) {
        isSaving = true
        // Naming a limit renews it, even if the run then releases nothing.
        needsSaving = !kept.limits.isEmpty && !earlier.histories.isEmpty
        kept = KeptCounts(after: earlier, naming: kept.limits, isShared: sharedName != nil, at: now)
        // With keys, the history of all records knows the last release, but nothing of the pace after it.
        let hasLostKeys = !hasKeys && earlier.histories.keys.contains { $0 != nil }
        var histories = hasLostKeys ? earlier.histories.filter { $0.key == nil } : earlier.histories
        // Under --share the store keeps the holds, and with keys a hold belongs to one key.
        for index in histories.indices where sharedName != nil || hasKeys && histories.keys[index] == nil {
            histories.values[index].hold = nil
        }
        if let sharedNumber {
            histories = histories.mapValues { $0.binding(underSharedName: sharedNumber) }.filter {
                $0.value != ScheduleHistory()
            }
        }
        // Each run starts its ramp anew.
        return (histories, earlier.pace == name(of: rules) && !hasLostKeys && rules.ramp == nil)
    }

    /// Notes a release that is about to begin. The rules are charged only when it has begun, and a run that is killed in
    /// between must not get the turn again.
    mutating func noteComingTurn(of draft: Draft, in lanes: borrowing Lanes, overall: borrowing Schedule) {
        guard isSaving, !kept.limits.isEmpty || lanes.rules.rate(at: draft.start) != nil else { return }
        isOpenTurnSaved = false
        let ofAll = lanes.sole.map { lanes[$0].schedule.turn(costing: draft.turnCost, beginning: draft.start) }
        openTurn = [(nil, ofAll ?? overall.turn(costing: draft.turnCost, beginning: draft.start))]
        for share in draft.shares where hasKeys && share.cost.records > 0 {
            let turn = lanes[share.lane].schedule.turn(costing: draft.turnCost(of: share), beginning: draft.start)
            openTurn.append((lanes.key(of: share.lane), turn))
        }
        for index in openTurn.indices { openTurn[index].turn.sharedName = sharedNumber }
    }

    /// Notes a release that the rules have just been charged for.
    mutating func noteTurn(of draft: Draft, in lanes: borrowing Lanes, overall: borrowing Schedule, at now: Time) {
        guard isSaving else { return }
        (openTurn, hasTakenTurn) = ([], true)
        if let lane = lanes.sole {
            note(draft.turnCost, under: lanes[lane].schedule, for: nil, at: now)
        } else {
            note(draft.turnCost, under: overall, for: nil, at: now)
        }
        if let rate = lanes[draft.lane].schedule.imposedRules?.adaptedRate {
            change(of: lanes.key(of: draft.lane)) { $0.adaptedRate = rate }
        }
        for share in draft.shares where hasKeys && share.cost.records > 0 {
            guard lanes[share.lane].schedule.freshAgain > now || kept.isCounting(perKey: true) else { continue }
            note(draft.turnCost(of: share), under: lanes[share.lane].schedule, for: lanes.key(of: share.lane), at: now)
        }
    }

    private mutating func note(_ cost: Cost, under schedule: borrowing Schedule, for key: [UInt8]?, at now: Time) {
        var turn = schedule.turn(costing: cost, ended: now)
        turn.sharedName = sharedNumber
        kept.add(turn, for: key)
        change(of: key) {
            $0.turns.append(turn)
            $0.correctedPace = nil
        }
        noteCalendars(of: schedule, for: key)
    }

    private mutating func noteCalendars(of schedule: borrowing Schedule, for key: [UInt8]?) {
        for usage in kept.countsNamedLimits ? [] : schedule.calendarUsages { change(of: key) { $0.add(usage) } }
    }

    /// Notes a correction that the rules have just been told of.
    mutating func note(
        _ correction: Correction, in lane: LaneID, of lanes: borrowing Lanes, overall: borrowing Schedule
    ) {
        guard isSaving else { return }
        note(correction, under: lanes[lane].schedule, for: lanes.key(of: lane))
        if hasKeys { note(correction, under: overall, for: nil) }
    }

    private mutating func note(_ correction: Correction, under schedule: borrowing Schedule, for key: [UInt8]?) {
        let burstRefilled = max(schedule.burstRefilled, correction.turn)
        change(of: key) {
            $0.corrections.append(correction)
            $0.correctedPace = burstRefilled
        }
        kept.apply(correction, for: key)
        noteCalendars(of: schedule, for: key)
    }

    /// Under --share the store keeps the holds.
    mutating func note(_ hold: Hold, of key: [UInt8]?) {
        if isSaving, sharedName == nil { change(of: key) { $0.hold = hold.saved } }
        hasUnsavedHold = true
    }

    @inline(__always)
    private mutating func change(of key: [UInt8]?, _ change: (inout ScheduleHistory) -> Void) {
        if changes.isEmpty || changes[changes.count - 1].key != key { changes.append((key, ScheduleHistory())) }
        change(&changes[changes.count - 1].value)
    }

    /// An order adds nothing to a history, but it may move the next turn.
    mutating func noteOrder() {
        needsSaving = true
    }

    var hasChanges: Bool { isSaving && (!changes.isEmpty || needsSaving || !isOpenTurnSaved) }

    /// Whether a release has to wait for the changes to be saved. A turn under rules that allow anything does not matter
    /// that much.
    var hasUrgentChanges: Bool { !isOpenTurnSaved || hasUnsavedHold }

    /// What has been added since the last call.
    mutating func takeChanges(under rules: Rules, nextTurn: Time) -> RulesToSave {
        let changes = exchange(&changes, with: [])
        (needsSaving, hasUnsavedHold, isOpenTurnSaved) = (false, false, true)
        return RulesToSave(
            pace: name(of: rules), histories: RulesToSave.Histories(changes), nextTurn: nextTurn, openTurn: openTurn)
    }

    /// All that still matters, which takes the place of the changes so far.
    /// - Parameters:
    ///   - lanes: The lanes whose rules remember anything.
    ///   - history: Gives the key and the history of a lane. It is called only as the result is gone through, so that a
    ///     great many keys are never held twice.
    mutating func takeWhole(
        of lanes: [LaneID], overall: ScheduleHistory, under rules: Rules, nextTurn: Time,
        keyOfLane: (LaneID) -> [UInt8]?, at now: Time,
        history: @escaping (LaneID) -> (key: [UInt8]?, value: ScheduleHistory)
    ) -> RulesToSave {
        changes = []
        (needsSaving, hasUnsavedHold, isOpenTurnSaved) = (false, false, true)
        kept.tidy(at: now)
        var keysWithoutLane = Set(kept.histories.keys.compactMap { $0 })
        for lane in lanes where !keysWithoutLane.isEmpty {
            if let key = keyOfLane(lane) { keysWithoutLane.remove(key) }
        }
        let owners = (hasKeys ? [.allRecords] : []) + lanes.map(Owner.lane) + keysWithoutLane.map(Owner.keptKey)
        let histories = RulesToSave.Histories(count: owners.count) { [self] index in
            var entry: (key: [UInt8]?, value: ScheduleHistory) =
                switch owners[index] {
                case .allRecords: (nil, overall)
                case .lane(let lane): history(lane)
                case .keptKey(let key): (key, ScheduleHistory())
                }
            if sharedName != nil { entry.value.hold = nil }
            for index in entry.value.turns.indices where hasTakenTurn && sharedNumber != nil {
                entry.value.turns[index].sharedName = sharedNumber
            }
            return (key: entry.key, value: kept.merged(with: entry.value, for: entry.key))
        }
        return RulesToSave(
            pace: name(of: rules), histories: histories, nextTurn: nextTurn, limits: kept.limits,
            openTurn: openTurn)
    }

    private enum Owner {
        case allRecords
        case lane(LaneID)
        case keptKey([UInt8])
    }

    private func name(of rules: Rules) -> String {
        let sharing = sharedName.map { ",shared:" + $0 } ?? ""
        return "\(rules.ramp == nil ? rules.pace?.quota.spelled ?? "none" : "ramp"),\(rules.burst)\(sharing)"
    }
}
