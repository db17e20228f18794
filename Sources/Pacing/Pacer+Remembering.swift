import Timing

/// What the rules remember, for a later run to go on from.
package struct SavedRules: Equatable {
    /// Names the pace and the burst under which the turns were taken.
    package var pace = ""
    /// By key. Without one it is that of all records.
    package var histories: [[UInt8]?: ScheduleHistory] = [:]

    package init() {}
}

extension Pacer {
    /// Goes on from an earlier run, and from now on notes each change.
    mutating func resume(from earlier: SavedRules, at now: Duration) {
        let isSamePace = earlier.pace == paceName
        for (key, history) in earlier.histories where key == nil || plan.hasKeys {
            guard let lane = key?.withUnsafeBytes({ buffer.lanes.add(key: $0) }) ?? buffer.lanes.sole else {
                overall.resume(from: history, isSamePace: false)
                continue
            }
            lane.changeSchedule { $0.resume(from: history, isSamePace: isSamePace) }
            buffer.lanes.countHistory(of: lane)
            if let earlier = history.hold {
                hold(lane, until: earlier.until)
                lane.hold?.streak = earlier.streak
            }
        }
        buffer.lanes.forgetKeys(at: now, toFit: 0)
        changes = SavedRules()
    }

    /// What has been added since the last call or, if `isWhole`, all that still matters.
    mutating func takeSavedRules(isWhole: Bool, at now: Duration) -> SavedRules {
        var taken = exchange(&changes, with: SavedRules()) ?? SavedRules()
        if isWhole {
            taken.histories = [nil: buffer.lanes.sole?.history ?? overall.history]
            for lane in buffer.lanes.all where plan.hasKeys && lane.schedule.settled > now {
                taken.histories[Array(lane.key.bytes)] = lane.history
            }
        }
        if !taken.histories.isEmpty { taken.pace = paceName }
        return taken
    }

    /// Notes the turn that a draft has just been charged for.
    mutating func remember(_ draft: Draft, total: Cost, at now: Duration) {
        guard changes != nil else { return }
        let whole =
            buffer.lanes.sole?.schedule.turn(costing: total, ended: now) ?? overall.turn(costing: total, ended: now)
        changes?.histories[nil, default: ScheduleHistory()].turns.append(whole)
        for entry in draft.entries where plan.hasKeys && entry.cost.records > 0 && entry.lane.schedule.settled > now {
            let turn = entry.lane.schedule.turn(costing: turnCost(entry.cost), ended: now)
            changes?.histories[Array(entry.lane.key.bytes), default: ScheduleHistory()].turns.append(turn)
        }
    }

    private var paceName: String {
        "\(buffer.lanes.rules.pace?.quota.spelled ?? "none"),\(buffer.lanes.rules.burst)"
    }
}
