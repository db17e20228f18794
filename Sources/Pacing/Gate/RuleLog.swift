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
    /// - Parameter whole: The schedule of all records.
    mutating func noteTurn(of draft: Draft, whole: borrowing Schedule, at now: Time) {
        guard changes != nil else { return }
        changes?[nil, default: ScheduleHistory()].turns.append(whole.turn(costing: draft.turnCost, ended: now))
        if case let lane = draft.shares[0].lane, let rate = lane.schedule.restraint?.adaptedRate {
            changes?[hasKeys ? Array(lane.key.bytes) : nil, default: ScheduleHistory()].adaptedRate = rate
        }
        for share in draft.shares where hasKeys && share.cost.records > 0 && share.lane.schedule.settled > now {
            let turn = share.lane.schedule.turn(costing: draft.turnCost(of: share), ended: now)
            changes?[Array(share.lane.key.bytes), default: ScheduleHistory()].turns.append(turn)
        }
    }

    mutating func noteHold(of lane: Lane) {
        guard let hold = savedHold(of: lane) else { return }
        changes?[hasKeys ? Array(lane.key.bytes) : nil, default: ScheduleHistory()].hold = hold
    }

    /// An order adds nothing to a history, but it may move the next turn.
    mutating func noteOrder() {
        hasUnsavedOrder = true
    }

    /// What has been added since the last call.
    mutating func takeChanges(under rules: Rules, nextTurn: Time) -> RulesToSave {
        guard let changes, !changes.isEmpty || hasUnsavedOrder else { return .nothing }
        self.changes = [:]
        hasUnsavedOrder = false
        return RulesToSave(pace: name(of: rules), histories: RulesToSave.Histories(changes), nextTurn: nextTurn)
    }

    /// All that still matters, which takes the place of the changes so far.
    mutating func takeWhole(
        of lanes: [Lane], overall: borrowing Schedule, under rules: Rules, nextTurn: Time, at now: Time
    ) -> RulesToSave {
        changes = [:]
        hasUnsavedOrder = false
        let overallHistory = overall.history
        // With keys, `nil` stands for all records together.
        let owners: [Lane?] =
            hasKeys
            ? [nil] + lanes.filter { $0.schedule.settled > now || $0.schedule.restraint?.adaptedRate != nil } : lanes
        let histories = owners.lazy.map { [self] in $0.map(keyAndHistory) ?? (key: nil, value: overallHistory) }
        return RulesToSave(pace: name(of: rules), histories: RulesToSave.Histories(histories), nextTurn: nextTurn)
    }

    private func keyAndHistory(of lane: Lane) -> (key: [UInt8]?, value: ScheduleHistory) {
        var history = lane.schedule.history
        history.hold = savedHold(of: lane)
        return (hasKeys ? Array(lane.key.bytes) : nil, history)
    }

    /// Under --share the store keeps the holds.
    private func savedHold(of lane: Lane) -> ScheduleHistory.Hold? {
        sharedName == nil ? lane.schedule.restraint?.hold.saved : nil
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
