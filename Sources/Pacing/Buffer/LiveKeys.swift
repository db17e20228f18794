import Records
import Units

/// The lanes by their keys. It counts the memory that the keys take, and says which of them no longer matter.
struct LiveKeys {
    /// Up to this many keys are kept after their pace has passed, in case they come again.
    private static let fewKeys = 2048

    /// What each key takes, apart from its own bytes and the history of its limits.
    var sizeOfKey: Int
    private(set) var table = LaneTable()
    /// The lanes that have been seen without records, by the soonest that their pace can have passed.
    private var idle = Heap<Time>()
    /// The lanes that are kept only for their untold drops.
    private var spent = Heap<Time>()
    /// The lane that was added last. It usually gets a record at once, so it joins `idle` only if it has got none by
    /// the time that keys are next forgotten or added.
    private var newest: LaneID?
    private var variableSize = 0

    init(sizeOfKey: Int) {
        self.sizeOfKey = sizeOfKey
    }

    var size: Int { variableSize + table.count * sizeOfKey }
    /// The soonest that a key could be forgotten.
    var nextExpiry: Time? { idle.first?.priority }

    mutating func insert(_ lane: LaneID, among lanes: borrowing Slab<Lane>) {
        fileNewest(among: lanes)
        newest = lane
        table.insert(lane, for: lanes[lane].key.bytes)
        variableSize += lanes[lane].key.bytes.count
    }

    mutating func noteGrowthOfHistory(by size: Int) {
        variableSize += size
    }

    /// Notes that a lane has no records and no errands.
    /// - Parameter mayExpireSooner: Whether the lane's pace may now pass sooner than was last known.
    mutating func noteIdle(_ lane: LaneID, mayExpireSooner: Bool = false, among lanes: borrowing Slab<Lane>) {
        guard mayExpireSooner || !idle.contains(lane) else { return }
        spent.remove(lane)
        idle.file(lane, under: lanes[lane].schedule.freshAgain)
    }

    /// Removes a key whose pace has passed, unless the keys take at most `room` bytes and are few. Keys with untold
    /// drops go last, and only to free bytes.
    mutating func removeNeedless(
        at now: Time, toFit room: Int, sparing spared: LaneID?, among lanes: borrowing Slab<Lane>
    )
        -> LaneID?
    {
        fileNewest(among: lanes)
        while size > room || table.count > Self.fewKeys, let (time, lane) = idle.first, time <= now {
            idle.remove(lane)
            guard lanes[lane].isIdle, lane != spared else { continue }
            if lanes[lane].schedule.freshAgain > now {
                noteIdle(lane, among: lanes)
            } else if lanes[lane].untoldDrops > 0 {
                spent.file(lane, under: time)
            } else {
                return remove(lane, among: lanes)
            }
        }
        while size > room, let (_, lane) = spent.first {
            spent.remove(lane)
            if lanes[lane].isIdle, lane != spared { return remove(lane, among: lanes) }
        }
        if let spared, lanes[spared].isIdle { noteIdle(spared, among: lanes) }
        return nil
    }

    private mutating func fileNewest(among lanes: borrowing Slab<Lane>) {
        if let lane = newest.take(), lanes[lane].isIdle { noteIdle(lane, among: lanes) }
    }

    private mutating func remove(_ lane: LaneID, among lanes: borrowing Slab<Lane>) -> LaneID {
        variableSize -= lanes[lane].key.bytes.count + lanes[lane].schedule.historySize
        table.remove(lane, for: lanes[lane].key.bytes)
        return lane
    }
}
