import Timing
import Units

/// A snapshot of the pacer, for the reports.
package struct PacerStatus {
    /// The pace as it now is, and how many times the user has doubled the speed.
    package let pace: Pace?
    package let doublings: Int
    /// Whether the user or the timetable has stopped the releases, and whether the user has.
    package let isPaused: Bool
    package let isPausedByUser: Bool
    package let isOnRamp: Bool
    package let wasStopped: Bool
    /// How many turns -n still allows.
    package let turnsLeft: Int
    /// The number of input bytes up to the end of the last record that has had its turn.
    package let takenOffset: Int
    /// Whether more records may come at any time.
    package let isInputLive: Bool
    package let hasBacklog: Bool
    /// What waits in the buffer, if that is all that is left of the input.
    package let rest: Cost?
    /// The most records that have had to wait at one time.
    package let peak: Int
    package let throttledAttempts: Int
    /// The units that have been used, if any turn has had a cost.
    package let usedUnits: Int128?
    /// The end of the longest hold, which may lie in the past.
    package let heldUntil: Time
    /// What --replay takes for the records' times, and the last two times as they are written.
    package let timeFormat: String?
    package let lastTimes: (before: [UInt8], last: [UInt8])?

    /// How long the longest hold still lasts, if there is one.
    package func hold(at now: Time) -> Time? { heldUntil > now ? heldUntil - now : nil }
}

/// What the pacer tells an observer. The answers that take time in proportion to the keys are not in the snapshot.
extension Pacer {
    package var status: PacerStatus {
        let isAllBuffered = lifecycle.phase != .reading && conveyor.backlog.inbox.isEmpty
        return PacerStatus(
            pace: conveyor.backlog.lanes.rules.pace, doublings: conveyor.gate.tempo.doublings,
            isPaused: conveyor.gate.orders.isPaused, isPausedByUser: conveyor.gate.orders.isPausedByUser,
            isOnRamp: conveyor.gate.tempo.isOnRamp,
            wasStopped: lifecycle.wasStopped, turnsLeft: conveyor.gate.turnsLeft,
            takenOffset: conveyor.takenOffset,
            isInputLive: lifecycle.isInputLive, hasBacklog: !conveyor.backlog.isEmpty,
            rest: isAllBuffered ? conveyor.backlog.lanes.total : nil, peak: conveyor.backlog.peak,
            throttledAttempts: conveyor.errands.throttledCount, usedUnits: conveyor.gate.usedUnits,
            heldUntil: max(conveyor.backlog.lanes.latestHoldEnd, conveyor.gate.store?.latestHoldEnd ?? .distantPast),
            timeFormat: conveyor.backlog.inbox.times?.description, lastTimes: conveyor.backlog.inbox.times?.written)
    }

    /// The turns that were missed for want of a slot, by records that have gone and by those that still wait.
    package func missedTurns(at now: Time) -> Int {
        Int(min(conveyor.missed.total(among: conveyor.backlog.lanes, before: conveyor.gate, at: now), 1e18))
    }

    package var turnsMissedBeforeChangeOfJobs: Int { Int(min(conveyor.missed.totalAtChangeOfJobs.rounded(.up), 1e18)) }
    package var hasMissedTurn: Bool { conveyor.missed.hasMissedTurn }

    package var keyCount: Int { conveyor.backlog.lanes.count }
    package var oldestArrival: Time? { conveyor.backlog.oldestArrival }

    /// What the pace allows for each second at `now`, in its own measure. If --adapt has found a lower rate of attempts,
    /// it is that rate, and with keys the lowest of them.
    package func presentRate(at now: Time) -> (perSecond: Double, measure: Cost.Measure)? {
        let rules = conveyor.backlog.lanes.rules
        let measure = rules.pace?.quota.measure ?? .records
        let paced = rules.rate(at: now)
        guard conveyor.gate.settings.runsCommands,
            let adapted = conveyor.backlog.lanes.all.compactMap({
                conveyor.backlog.lanes[$0].schedule.imposedRules?.adaptedRate
            }).min()
        else { return paced.map { ($0, measure) } }
        return (measure == .records ? min(adapted, paced ?? adapted) : adapted, .records)
    }

    /// How many commands may run at once: -j, or the lower number that refusals have shown, and with keys the lowest.
    package var jobs: Int {
        conveyor.backlog.lanes.all.reduce(conveyor.errands.rules.count) {
            min($0, conveyor.backlog.lanes[$1].schedule.imposedRules?.adaptedJobs ?? .max)
        }
    }

    /// The rules for commands, with -j as it now is.
    package var commandRules: CommandRules { conveyor.errands.rules }

    package var hasLoweredJobs: Bool { conveyor.notices.hasLoweredJobs }

    /// How the limits stand that follow a calendar. For those of each key, it is how a new key would stand.
    package func calendarLimits(at now: Time) -> [(standing: QuotaStanding, isPerKey: Bool)] {
        let common = withCommonSchedule { $0.calendarLimits(at: now) }.map { ($0, false) }
        guard conveyor.backlog.lanes.sole == nil else { return common }
        return common + Schedule(conveyor.backlog.lanes.rules, seed: 0).calendarLimits(at: now).map { ($0, true) }
    }

    package var mostDroppedKeys: [(text: [UInt8], count: Int)]? { conveyor.backlog.buffer.mostDroppedKeys }

    /// Lends out the schedule that every record has to keep to.
    package func withCommonSchedule<Value>(_ body: (borrowing Schedule) -> Value) -> Value {
        if let lane = conveyor.backlog.lanes.sole {
            body(conveyor.backlog.lanes[lane].schedule)
        } else {
            body(conveyor.gate.overall)
        }
    }

    /// Lends out the schedule of each key, with what waits under that key.
    package func forEachKey(_ body: (borrowing Schedule, _ waiting: Cost) -> Void) {
        for lane in conveyor.backlog.lanes.all {
            body(conveyor.backlog.lanes[lane].schedule, conveyor.backlog.lanes[lane].queue.total)
        }
    }
}
