import Flow
import Timing
import Units

/// All that the pacer is asked to do.
package struct Plan {
    package var rules = Rules()
    /// If there is a timetable, the pace in `rules` is one of its entries, and only says what the entries count.
    package var timetable: Timetable?
    /// The limits that each key keeps by itself.
    package var keyLimits: [Quota] = []
    /// Where the jitter's randomness starts.
    package var seed: UInt64 = 0
    /// The number of turns after which the run ends.
    package var count: Int?
    /// The most that one turn carries, if that is more than one record.
    package var batch: Cost?
    /// How long the first record of a batch that is not full waits for others.
    package var batchWait: Time?
    /// Whether each byte is a record, as under -L. A batch then carries what the pace allows in a short time.
    package var copiesBytes = false
    package var lingers = false
    /// The run ends rather than wait longer than this for its next release.
    package var longestWait: Time?
    package var capacity = Capacity()
    package var maxAge: Time?
    package var debounce: Debounce?
    package var dropsDuplicates = false
    /// Whether records are meant to be dropped on overflow, as a way to sample them. Such drops cause no notice.
    package var samples = false
    /// What to tell a person who watches when the first record is dropped in that way.
    package var hintAtDrop: String?
    package var dropMarks: DropStyle?
    package var labels = Labeller()
    package var replay: ReplaySettings?
    /// How commands are run, if records go to commands.
    package var commands: CommandRules?
    /// The name under which turns are shared with other processes.
    package var sharedName: String?
    /// The name that a dry run would share. It asks no store, but the name decides which turns of a state bind it.
    package var forecastName: String?
    /// Whether records are made when their turn has come, so that none ever waits.
    package var isMadeOnDemand = false
    /// How many bytes may still be unprocessed when the next read starts. Without reading ahead, a fast rate would lose
    /// time waiting for each read.
    package var readAhead = 0
    /// Whether a person sees the messages, and so gets hints.
    package var isWatched = false
    /// Whether the run is only a forecast, which gives no notices on the way.
    package var isDryRun = false

    package init() {}

    /// Whether a ramp or a timetable changes the pace as time passes.
    package var hasMovingPace: Bool { rules.ramp != nil || timetable != nil }

    /// Whether the reports show the present rate, because the command line does not tell it.
    package var showsPresentRate: Bool { hasMovingPace || commands?.adapts == true }

    package var isShared: Bool { sharedName != nil }
    package var hasKeys: Bool { labels.key != nil }
    /// Whether any rule counts something other than turns.
    var isWeighed: Bool { quotas.contains { $0.measure != .records } }
    /// Whether the run may end rather than wait. A throttled command or another process that shares the turns may ask for
    /// a long hold.
    package var mayBePostponed: Bool { commands?.backsOff == true || isShared || longestWait != nil }
    var followsCalendar: Bool { quotas.contains { $0.periods != nil } }
    package var quotas: [Quota] { rules.quotas + keyLimits }

    /// A rate makes up for a late timer, unless its window is so short that the lateness matters.
    var precision: Precision {
        guard timetable == nil, case .rate(let quota) = rules.pace, quota.period >= .milliseconds(100), debounce == nil,
            replay == nil
        else { return .exact }
        return .relaxed
    }

    /// The rules that each lane keeps by itself, and those over all lanes.
    package var dividedRules: (lane: Rules, overall: Rules) {
        var (lane, overall) = (rules, Rules())
        if hasKeys, rules.pace == nil, keyLimits.isEmpty {
            swap(&lane, &overall)
        } else if hasKeys {
            (lane.limits, overall.limits) = (keyLimits, rules.limits)
        }
        lane.backsOff = commands?.backsOff == true
        lane.adapts = commands?.adapts == true
        lane.gathers = commands == nil
        (lane.clockOrigin, overall.clockOrigin) = (rules.clockOrigin, rules.clockOrigin)
        (lane.isShared, overall.isShared) = (isShared, isShared)
        return (lane, overall)
    }

    /// Whether a replayed record counts as arriving at its due time. Otherwise it waits, and can overflow, from the
    /// moment it is read.
    var arrivesWhenDue: Bool { hasKeys || waitsToCollect || maxAge != nil || samples || labels.passes != nil }

    /// Whether a record that the rules allow may still wait for the records that follow it.
    package var waitsToCollect: Bool { debounce != nil || batchWait != nil }
    /// Whether records only queue up and go, so that it makes no difference when they enter the buffer.
    var isPlainQueue: Bool {
        let looksAtRecords = reorders || replay != nil || dropsDuplicates || labels.hasCosts
        return capacity.overflow == .block && maxAge == nil && debounce == nil && batch == nil && !looksAtRecords
            && readAhead == 0
    }
    /// Whether records leave in another order than that of the input.
    package var reorders: Bool { hasKeys || labels.passes != nil }
}

/// How drops show in the output.
package enum DropStyle {
    case lines
    /// As a note on the key's next record.
    case notes
}

/// How much may wait, and what happens to the rest.
package struct Capacity: Equatable, Sendable {
    /// The most records that may wait for each key.
    package var records = 1000
    /// The most bytes that may wait over all keys. One record fits whatever its size.
    package var bytes = 64 << 20
    package var overflow = Overflow.block
}

package enum Overflow: String, CaseIterable, Sendable {
    case block
    case dropOldest = "drop-oldest"
    case dropNewest = "drop-newest"
    case fail
}
