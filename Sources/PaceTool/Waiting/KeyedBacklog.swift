import Flow
import Records
import Timing

/// A lane for each key, with a pace of its own and perhaps a debounce. Of the records that may go, the oldest goes.
final class KeyedBacklog: TimedBacklog {
    /// About what the bookkeeping of a key, and of a record, takes. It counts toward the buffer's bytes.
    private static let keyOverhead = 512
    private static let recordOverhead = 128

    let capacity: Capacity
    var isHurried: (Int) -> Bool = { _ in false }
    private(set) var count = 0

    private let key: (Record) -> [UInt8]
    private let debounce: Debounce?
    private let isBatched: Bool
    private var rules: Rules
    private var seeds: SeededGenerator
    private var isClosed = false

    private var lanes: [[UInt8]: Lane] = [:]
    private var ready = LaneHeap<Int>(slot: 0)
    private var waiting = LaneHeap<Duration>(slot: 0)
    private var idle = LaneHeap<Duration>(slot: 0)
    private var byAge = LaneHeap<Int>(slot: 1)
    private var keyBytes = 0
    private var recordBytes = 0
    /// Records come one at a time and stop at the first excess, so only this lane can be over its capacity.
    private var latestLane: Lane?
    /// A record whose key is new, while the live keys leave no room for another.
    private var stranger: (key: [UInt8], run: Run)?
    /// Saves finding the key again when the turn is noted.
    private var lastRemoved: (position: Int, key: [UInt8])?

    init(
        capacity: Capacity, rules: Rules, seed: UInt64, debounce: Debounce?, isBatched: Bool,
        key: @escaping (Record) -> [UInt8]
    ) {
        self.capacity = capacity
        self.rules = rules
        self.debounce = debounce
        self.isBatched = isBatched
        self.key = key
        seeds = SeededGenerator(seed: seed)
    }

    var oldest: Offer? { (byAge.first?.lane.queue.first ?? stranger?.run)?.offer }
    var room: Demand { isOverfull ? .offer : .one }
    var settled: Duration { lanes.values.reduce(.distantPast) { max($0, $1.schedule.settled) } }

    func shortfall(of demand: Demand) -> Demand { room }

    func append(_ run: Run) -> [Run] {
        forgetKeys(at: run.arrival)
        var record = run
        record.compact()
        count += 1
        stranger = (record.withFirstRecord(key), record)
        return admitStranger()
    }

    func close() {
        isClosed = true
        if debounce != nil { lanes.values.forEach(file) }
    }

    func next(at now: Duration) -> Readiness {
        forgetKeys(at: now)
        _ = admitStranger()
        while let (time, lane) = waiting.first, time <= now, let position = lane.queue.first?.position {
            waiting.remove(lane)
            ready.insert(lane, priority: position)
            lane.state = .ready
        }
        if let lane = nextLane, var offer = lane.queue.first?.offer {
            if !isHurried(offer.position) { offer.since = ripeTime(in: lane, arrival: offer.since) }
            return .ready(offer)
        }
        let times = [waiting.first?.priority, isOverfull ? idle.first?.priority : nil]
        return times.compactMap { $0 }.min().map(Readiness.notBefore) ?? .empty
    }

    func remove(_ demand: Demand, at now: Duration) -> [Run] {
        guard let lane = nextLane else { return [] }
        let runs = remove(isBatched ? demand : demand.capped(by: .one), from: lane)
        lastRemoved = runs.first.map { ($0.position, lane.key) }
        return runs
    }

    func removeOldest() -> [Run] {
        byAge.first.map { remove(.one, from: $0.lane) } ?? removeStranger()
    }

    func removeExcess() -> [Run] {
        guard isOverfull, capacity.overflow != .block else { return [] }
        guard stranger == nil, let lane = latestLane else { return removeStranger() }
        guard capacity.overflow == .dropOldest, lane.queue.count <= capacity.records else {
            return capacity.overflow == .dropOldest ? remove(.one, from: lane) : removeNewest(from: lane)
        }
        return removeOldest()
    }

    func earliestRepeat(of runs: [Run], claim: Claim) -> Duration {
        lanes[runs[0].withFirstRecord(key)]?.schedule.earliest(for: claim) ?? claim.since
    }

    func note(_ turn: Turn, of runs: [Run]) {
        let known = lastRemoved.flatMap { $0.position == runs[0].position ? $0.key : nil }
        let lane = lane(for: known ?? runs[0].withFirstRecord(key))
        var turn = turn
        turn.release.claim.since = max(turn.release.claim.since, turn.allowedSince, runs[0].arrival)
        lane.schedule.spend(turn)
        file(lane)
    }

    func change(to pace: Pace) {
        rules.pace = pace
        for lane in lanes.values {
            lane.schedule.change(to: pace)
            file(lane)
        }
    }

    // MARK: Keeping the lanes in order

    private var isOverfull: Bool {
        stranger != nil || latestLane?.queue.count ?? 0 > capacity.records
            || keyBytes + recordBytes > capacity.bytes && count > 1
    }

    private var nextLane: Lane? {
        if let (position, lane) = byAge.first, isHurried(position) { lane } else { ready.first?.lane }
    }

    /// Returns the record that a debounced one takes the place of.
    private func admitStranger() -> [Run] {
        guard let (key, run) = stranger else { return [] }
        guard lanes.isEmpty || keyBytes + key.count + Self.keyOverhead <= capacity.bytes || lanes[key] != nil else {
            return []
        }
        let lane = lane(for: key)
        if lane.queue.isEmpty { lane.firstArrival = run.arrival }
        let superseded = debounce == nil ? [] : remove(.unlimited, from: lane)
        lane.queue.append(run)
        recordBytes += run.size + Self.recordOverhead
        (stranger, latestLane) = (nil, lane)
        if lane.queue.count == 1 { file(lane) }
        return superseded
    }

    private func lane(for key: [UInt8]) -> Lane {
        if let lane = lanes[key] { return lane }
        let lane = Lane(key: key, schedule: Schedule(rules, seed: seeds.next()))
        lanes[key] = lane
        keyBytes += key.count + Self.keyOverhead
        return lane
    }

    private func forgetKeys(at now: Duration) {
        while let (time, lane) = idle.first, time <= now {
            idle.remove(lane)
            lanes[lane.key] = nil
            keyBytes -= lane.key.count + Self.keyOverhead
        }
    }

    private func remove(_ demand: Demand, from lane: Lane) -> [Run] {
        account(forRemoving: lane.queue.remove(demand), from: lane)
    }

    private func removeNewest(from lane: Lane) -> [Run] {
        account(forRemoving: lane.queue.removeLastRun().map { [$0] } ?? [], from: lane)
    }

    private func removeStranger() -> [Run] {
        guard let run = stranger.take()?.run else { return [] }
        count -= 1
        return [run]
    }

    private func account(forRemoving runs: [Run], from lane: Lane) -> [Run] {
        count -= runs.recordCount
        recordBytes -= runs.size + runs.recordCount * Self.recordOverhead
        if !runs.isEmpty { file(lane) }
        return runs
    }

    /// When the debounce lets a record go.
    private func ripeTime(in lane: Lane, arrival: Duration) -> Duration {
        guard let debounce, !isClosed else { return arrival }
        return debounce.due(first: lane.firstArrival, latest: arrival)
    }

    /// Puts a lane where it belongs after its first record or its schedule has changed.
    private func file(_ lane: Lane) {
        switch lane.state {
        case .ready: ready.remove(lane)
        case .waiting: waiting.remove(lane)
        case .idle: idle.remove(lane)
        case nil: break
        }
        byAge.remove(lane)
        guard let first = lane.queue.first else {
            lane.state = .idle
            return idle.insert(lane, priority: lane.schedule.settled)
        }
        let claim = Claim(size: first.firstSize, since: ripeTime(in: lane, arrival: first.arrival))
        lane.state = .waiting
        waiting.insert(lane, priority: lane.schedule.earliest(for: claim))
        byAge.insert(lane, priority: first.position)
    }
}
