import Timing
import Units

/// Collects the turns and holds that --state has yet to save, and says what of an earlier run still applies.
struct RuleLog {
    private let hasKeys: Bool
    private let sharedName: String?
    /// It is `nil` unless the rules are saved.
    private var changes: [[UInt8]?: ScheduleHistory]?
    private var hasUnsavedOrder = false

    init(hasKeys: Bool, sharedName: String?) {
        self.hasKeys = hasKeys
        self.sharedName = sharedName
    }

    /// Begins to collect, and returns the histories that this run has to go on from.
    mutating func begin(after earlier: SavedRules, under rules: Rules) -> (
        histories: [[UInt8]?: ScheduleHistory], isSamePace: Bool
    ) {
        changes = [:]
        // Turns that were taken from a store are the store's to remember, or a reset of the store could not undo them.
        if sharedName != nil, earlier.pace.hasSuffix(sharingSuffix) {
            return (earlier.histories.compactMapValues(\.onlyAdaptedRate), false)
        }
        // With keys, the history of all records knows the last release, but nothing of the pace after it.
        let hasLostKeys = !hasKeys && earlier.histories.keys.contains { $0 != nil }
        var histories = hasLostKeys ? earlier.histories.filter { $0.key == nil } : earlier.histories
        // Under --share the store keeps the holds, and with keys a hold belongs to one key.
        for index in histories.indices where sharedName != nil || hasKeys && histories.keys[index] == nil {
            histories.values[index].hold = nil
        }
        // Each run starts its ramp anew.
        return (histories, earlier.pace == name(of: rules) && !hasLostKeys && rules.ramp == nil)
    }

    /// Notes a release that the rules have just been charged for.
    mutating func noteTurn(of draft: Draft, in lanes: borrowing Lanes, overall: borrowing Schedule, at now: Time) {
        guard changes != nil else { return }
        if let lane = lanes.sole {
            note(draft.turnCost, under: lanes[lane].schedule, for: nil, at: now)
        } else {
            note(draft.turnCost, under: overall, for: nil, at: now)
        }
        if let rate = lanes[draft.lane].schedule.restraint?.adaptedRate {
            changes?[lanes.key(of: draft.lane), default: ScheduleHistory()].adaptedRate = rate
        }
        for share in draft.shares where hasKeys && share.cost.records > 0 && lanes[share.lane].schedule.settled > now {
            note(draft.turnCost(of: share), under: lanes[share.lane].schedule, for: lanes.key(of: share.lane), at: now)
        }
    }

    private mutating func note(_ cost: Cost, under schedule: borrowing Schedule, for key: [UInt8]?, at now: Time) {
        changes?[key, default: ScheduleHistory()].turns.append(schedule.turn(costing: cost, ended: now))
        changes?[key]?.correctedPace = nil
        for usage in schedule.calendarUsages { changes?[key]?.add(usage) }
    }

    /// Notes a correction that the rules have just been told of.
    mutating func note(
        _ correction: Correction, in lane: LaneID, of lanes: borrowing Lanes, overall: borrowing Schedule
    ) {
        guard changes != nil else { return }
        note(correction, under: lanes[lane].schedule, for: lanes.key(of: lane))
        if hasKeys { note(correction, under: overall, for: nil) }
    }

    private mutating func note(_ correction: Correction, under schedule: borrowing Schedule, for key: [UInt8]?) {
        changes?[key, default: ScheduleHistory()].corrections.append(correction)
        changes?[key]?.correctedPace = max(schedule.paceSettled, correction.turn)
        for usage in schedule.calendarUsages { changes?[key]?.add(usage) }
    }

    /// Under --share the store keeps the holds.
    mutating func note(_ hold: Hold, of key: [UInt8]?) {
        if sharedName == nil { changes?[key, default: ScheduleHistory()].hold = hold.saved }
    }

    /// An order adds nothing to a history, but it may move the next turn.
    mutating func noteOrder() {
        hasUnsavedOrder = true
    }

    var hasChanges: Bool { changes.map { !$0.isEmpty || hasUnsavedOrder } == true }

    /// What has been added since the last call.
    mutating func takeChanges(under rules: Rules, nextTurn: Time) -> RulesToSave {
        let changes = exchange(&changes, with: [:]) ?? [:]
        hasUnsavedOrder = false
        return RulesToSave(pace: name(of: rules), histories: RulesToSave.Histories(changes), nextTurn: nextTurn)
    }

    /// All that still matters, which takes the place of the changes so far.
    /// - Parameters:
    ///   - lanes: The lanes whose rules remember anything.
    ///   - history: Gives the key and the history of a lane. It is called only as the result is gone through, so that a
    ///     great many keys are never held twice.
    mutating func takeWhole(
        of lanes: [LaneID], overall: ScheduleHistory, under rules: Rules, nextTurn: Time,
        history: @escaping (LaneID) -> (key: [UInt8]?, value: ScheduleHistory)
    ) -> RulesToSave {
        changes = [:]
        hasUnsavedOrder = false
        // With keys, `nil` stands for all records together.
        let owners: [LaneID?] = hasKeys ? [nil] + lanes : lanes
        let histories = owners.lazy.map { [sharedName] (lane: LaneID?) in
            var entry = lane.map(history) ?? (key: nil, value: overall)
            if sharedName != nil { entry.value.hold = nil }
            return entry
        }
        return RulesToSave(pace: name(of: rules), histories: RulesToSave.Histories(histories), nextTurn: nextTurn)
    }

    private var sharingSuffix: String { sharedName.map { ",shared:" + $0 } ?? "" }

    private func name(of rules: Rules) -> String {
        "\(rules.ramp == nil ? rules.pace?.quota.spelled ?? "none" : "ramp"),\(rules.burst)\(sharingSuffix)"
    }
}

extension ScheduleHistory {
    fileprivate var onlyAdaptedRate: ScheduleHistory? {
        guard let adaptedRate else { return nil }
        var history = ScheduleHistory()
        history.adaptedRate = adaptedRate
        return history
    }
}
