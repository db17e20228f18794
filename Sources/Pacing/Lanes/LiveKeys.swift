import Records
import Units

/// The lanes by their keys. It counts the memory that the keys take, and forgets those that no longer matter.
struct LiveKeys {
    /// Up to this many keys are kept after their pace has passed, in case they come again.
    private static let fewKeys = 2048

    /// What each key takes, apart from its own bytes and the history of its limits.
    var sizeOfKey: Int
    private var table = LaneTable()
    /// The lanes that have been seen without records, by the soonest that their pace can have passed.
    private var idle = LaneHeap<Lane, Time>(slot: LaneSlot.idle)
    /// The lanes that are kept only for their untold drops.
    private var spent = LaneHeap<Lane, Time>(slot: LaneSlot.spent)
    /// The lane that was added last. It usually gets a record at once, so it joins `idle` only if it has got none by
    /// the time that keys are next added or forgotten.
    private var newest: Lane?
    private var variableSize = 0
    private var forgottenDrops: [ForgottenDrops] = []

    init(sizeOfKey: Int) {
        self.sizeOfKey = sizeOfKey
    }

    var size: Int { variableSize + table.count * sizeOfKey }
    var count: Int { table.count }
    var lanes: [Lane] { table.lanes }
    /// The soonest that a key could be forgotten.
    var nextExpiry: Time? { idle.first?.priority }

    subscript(key: Bytes) -> Lane? { table[key] }

    mutating func insert(_ lane: Lane) {
        fileNewest()
        newest = lane
        table.insert(lane)
        variableSize += lane.key.bytes.count
    }

    mutating func noteGrowthOfHistory(by size: Int) {
        variableSize += size
    }

    /// Notes that a lane has no records and no commands.
    /// - Parameter mayExpireSooner: Whether the lane's pace may now pass sooner than was last known.
    mutating func noteIdle(_ lane: Lane, mayExpireSooner: Bool) {
        if mayExpireSooner { idle.remove(lane) }
        guard !idle.contains(lane) else { return }
        spent.remove(lane)
        idle.insert(lane, priority: lane.schedule.settled)
    }

    /// Forgets keys whose pace has passed, until the rest take at most `room` bytes and are few.
    /// Keys with untold drops go last, and only to free bytes.
    mutating func forget(at now: Time, toFit room: Int, sparing spared: Lane?) {
        fileNewest()
        defer { if let spared, spared.isIdle { noteIdle(spared, mayExpireSooner: false) } }
        while size > room || table.count > Self.fewKeys, let (time, lane) = idle.first, time <= now {
            idle.remove(lane)
            guard lane.isIdle, lane !== spared else { continue }
            if lane.schedule.settled > now {
                noteIdle(lane, mayExpireSooner: false)
            } else if lane.drops.untold > 0 {
                spent.insert(lane, priority: time)
            } else {
                remove(lane)
            }
        }
        while size > room, let (_, lane) = spent.first {
            spent.remove(lane)
            if lane.isIdle, lane !== spared { remove(lane) }
        }
    }

    /// The untold drops of the keys that have been forgotten since the last call.
    mutating func takeForgottenDrops() -> [ForgottenDrops] {
        exchange(&forgottenDrops, with: [])
    }

    private mutating func fileNewest() {
        if let lane = newest.take(), lane.isIdle { noteIdle(lane, mayExpireSooner: false) }
    }

    private mutating func remove(_ lane: Lane) {
        if lane.drops.untold > 0 { forgottenDrops.append(ForgottenDrops(lane: lane, count: lane.drops.untold)) }
        lane.drops.untold = 0
        variableSize -= lane.key.bytes.count + lane.schedule.historySize
        table.remove(lane)
    }
}
