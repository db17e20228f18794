import Records
import Timing

/// The waiting records of one key, and that key's pace. A stream without keys has one lane.
final class Lane {
    /// Which of the buffer's heaps the lane is in.
    enum Place {
        /// Its first record may go.
        case ready
        case waiting
        /// It has no records, but its pace may not have passed yet.
        case idle
        /// It is kept only for its untold drops.
        case spent
    }

    let key: Text
    var queue = RunQueue()
    private(set) var schedule: Schedule
    /// No record can go before this, however small.
    private(set) var opening = Duration.distantPast
    /// How many leading records the pace has allowed. They wait only for a job, and are no overflow.
    var allowed = 0
    /// How many commands are running or resting with its records.
    var jobs = 0
    /// How many of those have been throttled, and so go before its other records.
    var throttled: Int32 = 0
    /// What its schedule's history took when that was last counted.
    var historySize: Int32 = 0
    var hold: Hold?
    /// How many of its records wait to pass.
    var passing: Int32 = 0
    /// How many of its records have been dropped since that was last told.
    var untold = 0
    /// The arrivals that a debounce looks at: the first and the latest that have not had their quiet.
    var arrivals = (first: Duration.zero, latest: Duration.zero)
    /// How many leading records have had their quiet.
    var quieted = 0
    /// Its entry in the draft that has not been charged yet.
    var entry: Int32?
    /// Its index in a heap for each `LaneOrder`, which only `LaneHeap` reads.
    var slots = SIMD4<Int32>(repeating: -1)
    var place: Place?
    var mayPinBlocks = false
    /// Whether the steps have it among their losers.
    var hasFreshDrops = false

    init(key: Text, schedule: consuming Schedule) {
        self.key = key
        self.schedule = schedule
    }

    /// Whether anything outside the buffer has to do with it.
    var isInUse: Bool { jobs > 0 || passing > 0 }

    var history: ScheduleHistory {
        var history = schedule.history
        history.hold = hold.map { ScheduleHistory.Hold(until: $0.until, streak: $0.streak) }
        return history
    }

    /// Lets nothing go before `time`.
    func bar(until time: Duration) {
        changeSchedule { $0.barrier = max($0.barrier, time) }
    }

    func changeSchedule(_ change: (inout Schedule) -> Void) {
        change(&schedule)
        opening = schedule.earliest(for: Claim(.least, since: .distantPast))
    }
}

/// What the other side has asked of a lane. Few lanes have one.
final class Hold {
    var until = Duration.distantPast
    /// How many holds have followed each other without an attempt that got through.
    var streak = 0
    /// How many there have been, which tells whether an attempt began before the latest.
    var count = 0
}
