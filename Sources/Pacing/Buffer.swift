import Records
import Timing

/// Where records wait: a lane for each key, and the overflow policy over them.
struct Buffer: ~Copyable {
    /// What a lane does with a newcomer.
    private enum Keeping {
        case all
        case latest
        case distinct
    }

    enum Admission {
        case done
        /// The record has to stay where it is until there is room.
        case held
        case overflowed
    }

    /// By how much keys may overdraw the bytes, so that one key's backlog does not shut all new keys out.
    private static let keyReserve = 256 << 10
    /// How much memory that was read may stay pinned by a few records, which are often gone before it is worth copying.
    private static let mostPinned = 1 << 20

    let capacity: Capacity
    var lanes: Lanes
    private let overflowCause: DropCause
    private let keeping: Keeping
    private let isDebounced: Bool
    /// About what the bookkeeping of a record takes, where records wait one by one.
    private let recordOverhead: Int
    private(set) var texts: Set<Text> = []
    private var pinning: [Lane] = []
    private var pinned = 0
    private(set) var total = Cost.nothing
    /// The sum of every lane's `allowed`.
    private(set) var allowed = 0
    /// The bytes of records that wait outside it: to pass, or for another attempt without a job.
    var outside = 0

    init(_ plan: Plan) {
        (capacity, overflowCause) = (plan.capacity, plan.overflowCause)
        lanes = Lanes(plan)
        isDebounced = plan.debounce != nil
        keeping = plan.dropsDuplicates ? .distinct : isDebounced && plan.batch == nil ? .latest : .all
        recordOverhead = plan.hasKeys ? 160 : 0
    }

    var count: Int { total.records }
    var isEmpty: Bool { count == 0 }
    private var freeBytes: Int { capacity.bytes - total.bytes - count * recordOverhead - lanes.size - outside }

    /// The lane of a key, unless the key is new and there is no room for it.
    mutating func lane(for key: Bytes, at now: Duration) -> Lane? {
        if let lane = lanes.lane(for: key) { return lane }
        let room = capacity.bytes - key.count - lanes.sizeOfKey
        lanes.forgetKeys(at: now, toFit: room - total.bytes - count * recordOverhead)
        let fits = lanes.size <= room && freeBytes + Self.keyReserve >= key.count + lanes.sizeOfKey
        return fits || lanes.size == 0 || capacity.overflow == .dropOldest && lanes.size <= room
            ? lanes.add(key: key) : nil
    }

    func holds(_ text: Bytes) -> Bool {
        !texts.isEmpty && texts.contains(Text(borrowing: text))
    }

    // MARK: Coming in

    /// What may join a lane without overflowing.
    mutating func space(in lane: Lane, at now: Duration) -> Cost {
        let records = capacity.records - (lane.queue.count - lane.allowed)
        guard records > 0 else { return .nothing }
        guard count > allowed else { return Cost(records: 1) }
        if freeBytes < Self.keyReserve {
            lanes.forgetKeys(at: now, toFit: lanes.size + freeBytes - Self.keyReserve, sparing: lane)
        }
        return Cost(records: records, bytes: freeBytes - recordOverhead)
    }

    /// As much of `room` as the bytes allow.
    func bound(_ room: Cost) -> Cost {
        isEmpty ? room.capped(by: .oneRecord) : room.capped(by: Cost(bytes: freeBytes - recordOverhead))
    }

    /// Moves the first of the intake into its lane, under the overflow policy.
    mutating func admit(from intake: inout Intake, to lane: Lane, at now: Duration, steps: inout Steps) -> Admission {
        if keeping == .latest, let former = lane.queue.removeRun(within: .oneRecord) {
            total -= former.cost
            steps.drop(former, from: lane, for: .intended)
            if intake.labelledCount > 1 {
                intake.drop(within: Cost(records: intake.labelledCount - 1), from: lane, for: .intended, steps: &steps)
            }
            if let run = intake.take(within: .oneRecord) { replace(with: run, in: lane) }
            if capacity.overflow == .dropOldest { dropOldest(in: lane, steps: &steps) }
            return .done
        }
        var space = space(in: lane, at: now)
        if keeping == .latest { space.records = min(space.records, 1) }
        // Somebody has to wait for the turn, even if nobody may.
        if capacity.overflow == .block, isEmpty { space = space.raised(to: Cost(records: 1)) }
        if space.records > 0, let run = intake.take(within: space) {
            append(run, to: lane)
            return .done
        }
        guard capacity.overflow == .dropOldest, capacity.records > 0 else {
            return refuse(from: &intake, to: lane, records: space.records > 0 ? 1 : .max, steps: &steps)
        }
        if let run = intake.take(within: keeping == .latest ? .oneRecord : .unlimited) { append(run, to: lane) }
        dropOldest(in: lane, steps: &steps)
        return .done
    }

    /// Applies the policy to arriving records for which no room can be made.
    func refuse(from intake: inout Intake, to lane: Lane?, records: Int, steps: inout Steps) -> Admission {
        switch capacity.overflow {
        case .block: return .held
        case .fail: return .overflowed
        case .dropOldest, .dropNewest:
            intake.drop(within: Cost(records: records), from: lane, for: overflowCause, steps: &steps)
            return .done
        }
    }

    /// Adds records whatever the capacity.
    mutating func append(_ run: Run, to lane: Lane) {
        if keeping == .distinct { texts.insert(Text(copying: run.firstRecord.text)) }
        let (wasEmpty, wasFull) = (lane.queue.isEmpty, lanes.hasFullBatch(lane))
        if isDebounced {
            if lanes.endOfQuiet(in: lane) <= run.arrival { lane.quieted = lane.queue.count }
            lane.arrivals = (lane.quieted == lane.queue.count ? run.arrival : lane.arrivals.first, run.arrival)
        }
        enqueue(run, in: lane)
        if wasEmpty || lanes.hasFullBatch(lane) != wasFull || isDebounced && lane.place == .ready { lanes.file(lane) }
    }

    /// Marks so many more of a lane's records as waiting only for a job.
    mutating func allow(_ records: Int, in lane: Lane) {
        lane.allowed += records
        allowed += records
    }

    /// Takes that mark back, and returns the records that are then too many.
    mutating func disallow(_ lane: Lane) -> [Run] {
        allow(-lane.allowed, in: lane)
        guard capacity.overflow != .block else { return [] }
        let excess = lane.queue.trim(to: Cost(records: capacity.records), fromFront: capacity.overflow == .dropOldest)
        for run in excess { forget(run) }
        lanes.file(lane)
        return excess
    }

    /// Notes that a read has brought a block, and says whether it is time to let go of older ones.
    mutating func unpin(beforeTaking run: Run) -> Bool {
        pinned += run.pinnedSize
        guard pinned > Self.mostPinned else { return false }
        for lane in pinning {
            lane.queue.compact()
            lane.mayPinBlocks = false
        }
        (pinning, pinned) = ([], run.pinnedSize)
        return true
    }

    // MARK: Going out

    /// Removes as much of a lane's first run as fits. The lane has to be filed again.
    mutating func remove(within room: Cost, from lane: Lane) -> Run? {
        guard let run = lane.queue.removeRun(within: room) else { return nil }
        allow(-min(run.count, lane.allowed), in: lane)
        lane.quieted = max(lane.quieted - run.count, 0)
        forget(run)
        return run
    }

    /// Removes records that have waited longest, as far as they arrived together and fit.
    mutating func removeOldest(within room: Cost = .unlimited) -> (run: Run, lane: Lane)? {
        guard let lane = lanes.oldest(), let run = remove(within: room, from: lane) else { return nil }
        lanes.file(lane)
        return (run, lane)
    }

    private mutating func replace(with run: Run, in lane: Lane) {
        lane.arrivals.latest = run.arrival
        enqueue(run, in: lane)
        if lane.place == .ready { lanes.file(lane) }
    }

    private mutating func enqueue(_ run: Run, in lane: Lane) {
        total += run.cost
        lane.queue.append(run)
        if !exchange(&lane.mayPinBlocks, with: true) { pinning.append(lane) }
    }

    private mutating func forget(_ run: Run) {
        total -= run.cost
        if keeping == .distinct { run.forEachRecord { texts.remove(Text(borrowing: $0.text)) } }
    }

    /// Drops a lane's oldest records while it has too many, and those of any lane while the bytes are too many.
    private mutating func dropOldest(in lane: Lane, steps: inout Steps) {
        if lane.queue.count - lane.allowed > capacity.records {
            let spared = lane.queue.remove(within: Cost(records: lane.allowed))
            for run in lane.queue.trim(to: Cost(records: capacity.records), fromFront: true) {
                lane.quieted = max(lane.quieted - run.count, 0)
                forget(run)
                steps.drop(run, from: lane, for: overflowCause)
            }
            for run in spared.reversed() { lane.queue.prepend(run) }
            lanes.file(lane)
        }
        while freeBytes < 0, count > 1 {
            let over = Cost(records: recordOverhead > 0 ? 1 : count - 1, bytes: -freeBytes)
            if let (run, lane) = removeOldest(within: over) ?? removeOldest(within: .oneRecord) {
                steps.drop(run, from: lane, for: overflowCause)
            }
        }
    }
}
