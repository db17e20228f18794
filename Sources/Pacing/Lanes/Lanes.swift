import Records
import Timing

/// The lanes of all live keys, in the order in which they come due.
///
/// A time or position in a heap may be too early, because most changes only put a lane off. It is corrected when it
/// comes to the top, so that a busy key costs no sorting for each record.
struct Lanes: ~Copyable {
    /// About what the bookkeeping of a key takes.
    private static let overhead = 512
    /// So few keys are worth keeping in case they come again.
    private static let fewKeys = 2048

    private(set) var rules: Rules
    private let debounce: Debounce?
    /// How long a batch waits to fill up, and what it then has.
    private let batching: (wait: Duration, full: Cost)?
    private let isMadeOnDemand: Bool
    private var seeds: SeededGenerator
    /// The lane of a stream without keys.
    let sole: Lane?
    private var byKey = LaneTable()
    private var ready = LaneHeap<Int>(for: .turn)
    private var waiting = LaneHeap<Duration>(for: .turn)
    private var idle = LaneHeap<Duration>(for: .turn)
    private var spent = LaneHeap<Duration>(for: .turn)
    private var byAge = LaneHeap<Int>(for: .age)
    /// The bytes of the keys, and the histories of their limits.
    private var variableSize = 0
    private let jobsPerKey: Int
    /// The untold drops of keys that have had to be forgotten, until they are taken.
    var forgotten: [(key: [UInt8], drops: Int)] = []
    /// Whether no more records will come, so that nothing need wait for more.
    private var isClosed = false

    init(_ plan: Plan) {
        rules = plan.dividedRules.lane
        debounce = plan.debounce
        batching = plan.batchWait.map {
            (
                $0,
                (plan.batch ?? .oneRecord).capped(by: Cost(records: plan.capacity.records, bytes: plan.capacity.bytes))
            )
        }
        jobsPerKey = plan.jobs?.countPerKey ?? .max
        isMadeOnDemand = plan.isMadeOnDemand
        seeds = SeededGenerator(seed: plan.seed)
        sole = plan.hasKeys ? nil : Lane(key: Text(borrowing: .none), schedule: Schedule(rules, seed: plan.seed))
        sizeOfKey = Self.overhead + rules.footprint
    }

    /// What each key holds, beyond its own bytes.
    private(set) var sizeOfKey: Int
    /// What all keys hold.
    var size: Int { variableSize + byKey.count * sizeOfKey }
    var all: [Lane] { sole.map { [$0] } ?? byKey.lanes }
    var hasReady: Bool { ready.first != nil }

    func lane(for key: Bytes) -> Lane? { sole ?? byKey[key] }

    mutating func add(key: Bytes) -> Lane {
        let lane = Lane(key: Text(copying: key), schedule: Schedule(rules, seed: seeds.next(), isLean: true))
        byKey.insert(lane)
        variableSize += key.count
        file(lane)
        return lane
    }

    // MARK: Who is next

    /// Whether a lane's own commands leave room for another. One that they do not is out of the order.
    func mayStart(_ lane: Lane) -> Bool { lane.throttled == 0 && lane.jobs < jobsPerKey }

    /// The claim of a record that is, or would be, first in its lane.
    func claim(_ cost: Cost, arrival: Duration) -> Claim {
        Claim(cost, since: isMadeOnDemand ? .zero : arrival)
    }

    /// The claim of a lane's first record.
    func claim(of lane: Lane) -> Claim {
        if let batching, !isClosed, !hasFullBatch(lane) {
            return claim(lane.queue.first.firstCost, arrival: lane.queue.first.arrival + batching.wait)
        }
        let hasHadQuiet = debounce == nil || isClosed || lane.quieted > 0
        return claim(lane.queue.first.firstCost, arrival: hasHadQuiet ? lane.queue.first.arrival : endOfQuiet(in: lane))
    }

    /// Whether batches wait to fill up, and this lane's has.
    func hasFullBatch(_ lane: Lane) -> Bool {
        guard let full = batching?.full else { return false }
        return lane.queue.count >= full.records || lane.queue.total.bytes >= full.bytes
    }

    func endOfQuiet(in lane: Lane) -> Duration {
        guard let debounce, !isClosed else { return .distantPast }
        return debounce.due(first: lane.arrivals.first, latest: lane.arrivals.latest)
    }

    /// Of the lanes that may go, the one with the oldest record; or else the lane that may go soonest.
    mutating func next(at now: Duration) -> Lane? {
        while let (filed, lane) = waiting.first {
            guard filed == time(of: lane) else {
                file(lane)
                continue
            }
            guard filed <= now else { return ready.first?.lane ?? lane }
            waiting.remove(lane)
            markReady(lane)
        }
        return ready.first?.lane
    }

    /// The lane with the record that has waited longest.
    mutating func oldest() -> Lane? {
        while let (position, lane) = byAge.first {
            if !lane.queue.isEmpty, lane.queue.first.position == position { return lane }
            byAge.remove(lane)
            if !lane.queue.isEmpty { byAge.insert(lane, priority: lane.queue.first.position) }
        }
        return nil
    }

    // MARK: Keeping the order

    /// Puts a lane where it belongs after its first record or its schedule has changed. One that is in a draft
    /// stays out of the order until that has been charged.
    mutating func file(_ lane: Lane) {
        if lane.queue.isEmpty, lane.place == .idle { return }
        withdraw(lane)
        if !lane.queue.isEmpty {
            if !byAge.holds(lane) { byAge.insert(lane, priority: lane.queue.first.position) }
            guard mayStart(lane), lane.entry == nil else { return }
            lane.place = .waiting
            waiting.insert(lane, priority: time(of: lane))
        } else if sole == nil, !lane.isInUse, lane.entry == nil {
            lane.place = .idle
            idle.insert(lane, priority: lane.schedule.settled)
        }
    }

    mutating func countHistory(of lane: Lane) {
        guard !rules.limits.isEmpty, sole == nil else { return }
        let size = lane.schedule.historySize
        variableSize += size - Int(exchange(&lane.historySize, with: Int32(size)))
    }

    mutating func markReady(_ lane: Lane) {
        lane.place = .ready
        ready.insert(lane, priority: lane.queue.first.position)
    }

    /// Takes a lane out of the order until it is filed again.
    mutating func withdraw(_ lane: Lane) {
        switch lane.place.take() {
        case .ready: ready.remove(lane)
        case .waiting: waiting.remove(lane)
        case .idle: idle.remove(lane)
        case .spent: spent.remove(lane)
        case nil: break
        }
    }

    mutating func close() {
        guard !exchange(&isClosed, with: true), debounce != nil || batching != nil else { return }
        for lane in all { file(lane) }
    }

    mutating func change(to pace: Pace) {
        rules.pace = pace
        sizeOfKey = Self.overhead + rules.footprint
        for lane in all {
            lane.changeSchedule { $0.change(to: pace) }
            withdraw(lane)
            file(lane)
        }
    }

    // MARK: Forgetting keys

    /// The soonest that a key could be forgotten.
    var nextExpiry: Duration? { idle.first?.priority }

    /// Forgets the keys whose pace has passed, as far as is needed to come down to `room` bytes and to few keys.
    /// Those with untold drops go last, and only for the bytes.
    mutating func forgetKeys(at now: Duration, toFit room: Int, sparing spared: Lane? = nil) {
        defer { if let spared, spared.place == nil { file(spared) } }
        while size > room || byKey.count > Self.fewKeys, let (time, lane) = idle.first, time <= now {
            withdraw(lane)
            guard !lane.isInUse, lane.entry == nil, lane !== spared else { continue }
            if lane.schedule.settled > now {
                file(lane)
            } else if lane.untold > 0 {
                lane.place = .spent
                spent.insert(lane, priority: time)
            } else {
                forget(lane)
            }
        }
        while size > room, let (_, lane) = spent.first {
            withdraw(lane)
            guard !lane.isInUse, lane.entry == nil, lane !== spared else { continue }
            if lane.schedule.settled > now { file(lane) } else { forget(lane) }
        }
    }

    private mutating func forget(_ lane: Lane) {
        if lane.untold > 0 { forgotten.append((Array(lane.key.bytes), exchange(&lane.untold, with: 0))) }
        byAge.remove(lane)
        variableSize -= lane.key.bytes.count + Int(lane.historySize)
        byKey.remove(lane)
    }

    /// When a lane's own rules let its first record go. One that they never will is due at once, to be refused.
    private func time(of lane: Lane) -> Duration {
        let claim = claim(of: lane)
        return rules.limit(exceededBy: claim.cost) == nil ? lane.schedule.earliest(for: claim) : claim.since
    }
}
