import Records
import Timing
import Units

/// The lanes of all live keys, kept in the order in which they come due. Each method that changes a lane also moves the
/// lane to its new place.
struct Lanes: ~Copyable {
    /// About what the bookkeeping of a key takes.
    private static let overheadOfKey = 512

    private(set) var rules: Rules
    private(set) var readiness: Readiness
    private(set) var keys: LiveKeys
    /// The lane of a stream without keys.
    let sole: LaneID?
    /// The sums over all lanes of `queue`, `passing`, `allowed` and `load`.
    private(set) var total = Cost.nothing
    private(set) var totalPassing = Cost.nothing
    private(set) var allowed = 0
    private(set) var load = Load()
    /// The end of the longest hold that a server has asked of this process.
    private(set) var latestHoldEnd = Time.distantPast
    /// How often a lane has been moved in the order. While this stays the same, so does the lane that is next.
    private(set) var moves = 0

    private var lanes: Slab<Lane>
    private let errandsPerKey: Int
    private var seeds: SeededGenerator
    private var paced = TurnOrder()
    private var passing = TurnOrder()
    /// Few runs need this order, so it is kept only from the first call of `keepAgeOrder` on.
    private var byAge: AgeOrder?
    /// The lanes that have had records since their queues were last compacted. Some may have been forgotten since.
    private var pinning: [LaneID] = []
    private var loosened: [LaneID] = []

    init(rules: Rules, hasKeys: Bool, readiness: Readiness, errandsPerKey: Int?, seed: UInt64) {
        self.rules = rules
        self.readiness = readiness
        self.errandsPerKey = errandsPerKey ?? .max
        seeds = SeededGenerator(seed: seed)
        keys = LiveKeys(sizeOfKey: Self.overheadOfKey + rules.footprint)
        var lanes = Slab<Lane>()
        sole = hasKeys ? nil : lanes.insert(Lane(key: Text(borrowing: .none), schedule: Schedule(rules, seed: seed)))
        self.lanes = lanes
    }

    subscript(lane: LaneID) -> Lane { _read { yield lanes[lane] } }

    // MARK: Keys

    var all: [LaneID] { lanes.identifiers }
    var count: Int { lanes.count }

    func lane(for key: Bytes) -> LaneID? { sole ?? keys.table.lane(for: key, among: lanes) }
    /// A copy of a lane's key, or `nil` in a stream without keys.
    func key(of lane: LaneID) -> [UInt8]? { sole == nil ? Array(lanes[lane].key.bytes) : nil }

    mutating func add(key: Bytes) -> LaneID {
        let lane = lanes.insert(
            Lane(key: Text(copying: key), schedule: Schedule(rules, seed: seeds.next(), isLean: true)))
        keys.insert(lane, among: lanes)
        return lane
    }

    /// Forgets one key that no longer matters, unless the keys fit into `room`.
    mutating func forgetKey(at now: Time, toFit room: Int, sparing spared: LaneID?) -> (
        lane: LaneID, key: Text, untoldDrops: Int
    )? {
        guard let lane = keys.removeNeedless(at: now, toFit: room, sparing: spared, among: lanes) else { return nil }
        let forgotten = lanes.remove(lane)
        return (lane, forgotten.key, forgotten.untoldDrops)
    }

    // MARK: Who is next

    /// These three answer as of the last call of `advance`.
    var next: LaneID? { paced.first }
    var nextReady: LaneID? { paced.firstReady }
    var nextPassing: LaneID? { passing.first }

    /// The lane with the record that has waited longest.
    var oldest: LaneID? {
        if let byAge { return byAge.oldest }
        return all.filter { !lanes[$0].queue.isEmpty }.min {
            lanes[$0].first.position < lanes[$1].first.position
        }
    }

    /// The first record of a lane's queue, as it asks for a turn.
    @inline(__always)
    func contender(in lane: LaneID) -> Contender {
        Contender(
            .waiting, in: lane, at: lanes[lane].first.position, claim: readiness.claim(of: lanes[lane]),
            due: lanes[lane].due)
    }

    /// The next tick, which is made only when its turn has come.
    func tickContender(in lane: LaneID, _ manner: Manner = .paced) -> Contender {
        let claim = Claim(Cost(records: 1, bytes: 1, units: readiness.unitsOfTick), since: .zero)
        return Contender(.unmade, in: lane, claim: claim, manner, under: lanes[lane].schedule)
    }

    func passingContender(in lane: LaneID) -> Contender {
        let first = lanes[lane].passing.first
        let claim = Claim(first.firstCost, since: first.arrival)
        return Contender(.passing, in: lane, at: first.position, claim: claim, .passing, under: lanes[lane].schedule)
    }

    /// Whether a lane's own errands leave room for another. A lane without such room is out of the order.
    func mayStart(_ lane: LaneID) -> Bool { lanes[lane].load.throttled == 0 && hasRoomForErrand(lane) }

    func hasRecordToStart(in lane: LaneID) -> Bool {
        (!lanes[lane].queue.isEmpty || readiness.isMadeOnDemand) && hasRoomForErrand(lane)
    }

    mutating func advance(to now: Time) {
        paced.advance(to: now)
        passing.advance(to: now)
    }

    /// The lanes with resting errands whose rules, since the last call, may have come to allow a turn sooner.
    mutating func takeLoosened() -> [LaneID] { loosened.isEmpty ? [] : exchange(&loosened, with: []) }

    /// Makes `oldest` quick from now on.
    mutating func keepAgeOrder() {
        guard byAge == nil else { return }
        byAge = AgeOrder()
        for lane in all { byAge?.update(lane, among: lanes) }
    }

    // MARK: Records

    mutating func append(_ parcel: Parcel, to lane: LaneID) {
        let wasEmpty = lanes[lane].queue.isEmpty
        let wasFull = readiness.hasFullBatch(lanes[lane])
        if readiness.debounce != nil {
            if readiness.endOfQuiet(in: lanes[lane]) <= parcel.arrival { lanes[lane].quieted = lanes[lane].queue.count }
            if lanes[lane].quieted == lanes[lane].queue.count { lanes[lane].arrivals.first = parcel.arrival }
            lanes[lane].arrivals.latest = parcel.arrival
        }
        enqueue(parcel, in: lane)
        if wasEmpty { return noteNewFirstRecord(in: lane) }
        if readiness.debounce != nil || readiness.hasFullBatch(lanes[lane]) != wasFull { refile(lane) }
    }

    /// Puts a record in the place of the one that waits in a debounced lane.
    mutating func replaceRecord(in lane: LaneID, with parcel: Parcel) {
        total -= lanes[lane].queue.removeParcel(within: .oneRecord)?.cost ?? .nothing
        lanes[lane].arrivals.latest = parcel.arrival
        enqueue(parcel, in: lane)
        noteNewFirstRecord(in: lane)
    }

    /// Removes as much of a lane's first parcel as fits.
    mutating func remove(within room: Cost, from lane: LaneID) -> Parcel? {
        guard let parcel = lanes[lane].queue.removeParcel(within: room) else {
            refile(lane)
            return nil
        }
        allow(-min(parcel.count, lanes[lane].allowed), in: lane)
        lanes[lane].quieted = max(lanes[lane].quieted - parcel.count, 0)
        total -= parcel.cost
        noteNewFirstRecord(in: lane)
        return parcel
    }

    /// Removes records from one end of a lane until at most `count` wait, besides those that the gate has allowed.
    mutating func trim(_ lane: LaneID, to count: Int, fromFront: Bool) -> [Parcel] {
        let spared = lanes[lane].queue.remove(within: Cost(records: lanes[lane].allowed))
        let excess = lanes[lane].queue.trim(to: Cost(records: count), fromFront: fromFront)
        for parcel in spared.reversed() { lanes[lane].queue.prepend(parcel) }
        if fromFront { lanes[lane].quieted = max(lanes[lane].quieted - excess.recordCount, 0) }
        total -= excess.cost
        noteNewFirstRecord(in: lane)
        return excess
    }

    /// Marks this many more of a lane's records as waiting only for a slot.
    mutating func allow(_ records: Int, in lane: LaneID) {
        lanes[lane].allowed += records
        allowed += records
    }

    mutating func appendPassing(_ parcel: Parcel, to lane: LaneID) {
        let wasEmpty = lanes[lane].passing.isEmpty
        lanes[lane].passing.append(parcel)
        totalPassing += parcel.cost
        notePinning(by: lane)
        if wasEmpty { refile(lane) }
    }

    mutating func removePassing(within room: Cost, from lane: LaneID) -> [Parcel] {
        let parcels = lanes[lane].passing.remove(within: room)
        totalPassing -= parcels.cost
        refile(lane)
        return parcels
    }

    mutating func countDrops(_ count: Int, in lane: LaneID) { lanes[lane].untoldDrops += count }
    mutating func takeUntoldDrops(of lane: LaneID) -> Int { exchange(&lanes[lane].untoldDrops, with: 0) }

    /// Copies waiting records out of the large blocks that they were read in, so that the blocks can be freed.
    mutating func compact() {
        for lane in exchange(&pinning, with: []) where lanes.contains(lane) {
            lanes[lane].queue.compact()
            lanes[lane].passing.compact()
            lanes[lane].mayPinBlocks = false
        }
    }

    /// Notes that no more records will come.
    mutating func close() {
        guard !exchange(&readiness.isClosed, with: true), readiness.debounce != nil || readiness.batching != nil else {
            return
        }
        for lane in all { refile(lane) }
    }

    /// Lets records wait for others again, when an input that has rested goes on. No record is waiting then.
    mutating func reopen() { readiness.isClosed = false }

    // MARK: Turns

    /// Lends a lane to a release. Once the lane has given records, it stays out of the order until it is charged.
    mutating func checkOut(_ lane: LaneID, asShare index: Int) {
        lanes[lane].indexInDraft = Int32(index)
    }

    /// Lets a lane that is checked out give more to the same release, in the order of its first record.
    mutating func offerAgain(_ lane: LaneID) {
        paced.fileAsReady(lane, rank: lanes[lane].first.position)
    }

    /// Charges each lane of a release for its share, and takes the lanes back into the order.
    mutating func charge(_ draft: Draft, at now: Time) {
        for index in draft.shares.indices {
            let share = draft.shares[index]
            lanes[share.lane].indexInDraft = nil
            changeSchedule(of: share.lane, mayLoosen: false) {
                if share.cost.records > 0 {
                    $0.spend(Charge(share.claim, cost: draft.turnCost(of: share), ended: now), draft.manner)
                }
            }
        }
    }

    @inline(__always)
    mutating func changeSchedule<Answer>(
        of lane: LaneID, mayLoosen: Bool = true, _ change: (inout Schedule) -> Answer
    )
        -> Answer
    {
        let hasHistory = sole == nil && !rules.limits.isEmpty
        let sizeBefore = hasHistory ? lanes[lane].schedule.historySize : 0
        let answer = change(&lanes[lane].schedule)
        if hasHistory { keys.noteGrowthOfHistory(by: lanes[lane].schedule.historySize - sizeBefore) }
        if lanes[lane].schedule.hasImposedRules, let end = lanes[lane].schedule.imposedRules?.hold.until {
            latestHoldEnd = max(latestHoldEnd, end)
        }
        lanes[lane].opening = lanes[lane].schedule.earliest(for: Claim(.least, since: .distantPast))
        refile(lane, mayExpireSooner: mayLoosen)
        if mayLoosen, lanes[lane].load.errands > lanes[lane].load.running, loosened.last != lane {
            loosened.append(lane)
        }
        return answer
    }

    mutating func add(_ change: Load, to lane: LaneID) {
        let couldStart = mayStart(lane)
        lanes[lane].load += change
        load += change
        if lanes[lane].isIdle || mayStart(lane) != couldStart { refile(lane) }
    }

    /// Tells the rules of a lane that an attempt has begun or ended.
    mutating func noteOpenAttempts(in lane: LaneID, at now: Time) {
        guard lanes[lane].schedule.hasImposedRules, case let count = Int(lanes[lane].load.running) else { return }
        changeSchedule(of: lane) { $0.noteOpenAttempts(count, at: now) }
    }

    mutating func follow(_ change: Tempo.Change) {
        switch change {
        case .pace(let pace):
            (rules.pace, rules.ramp) = (pace, nil)
            keys.sizeOfKey = Self.overheadOfKey + rules.footprint
            for lane in all { changeSchedule(of: lane) { $0.change(to: pace) } }
        case .ramp(let ramp):
            rules.ramp = ramp
            for lane in all { changeSchedule(of: lane) { $0.follow(ramp) } }
        case .off: break
        }
    }

    mutating func setClock(origin: Time, at now: Time) {
        rules.clockOrigin = origin
        for lane in all { changeSchedule(of: lane) { $0.setClock(origin: origin, at: now) } }
    }

    /// Forgets what the store has said of each key.
    mutating func forgetDenialsByStore() {
        for lane in all where lanes[lane].schedule.imposedRules?.storeDenial != nil {
            changeSchedule(of: lane) { $0.note(nil) }
        }
    }

    /// Ends every hold, and returns the lanes that have had one.
    mutating func clearHolds(at now: Time) -> [(lane: LaneID, hold: Hold)] {
        defer { latestHoldEnd = .distantPast }
        return all.filter { lanes[$0].schedule.imposedRules?.heldUntil ?? now > now }.map { lane in
            (lane, changeSchedule(of: lane) { $0.clearHold(at: now) })
        }
    }

    // MARK: Keeping the order

    private func hasRoomForErrand(_ lane: LaneID) -> Bool { Int(lanes[lane].load.errands) < errandsPerKey }

    private mutating func enqueue(_ parcel: Parcel, in lane: LaneID) {
        total += parcel.cost
        lanes[lane].queue.append(parcel)
        notePinning(by: lane)
    }

    private mutating func notePinning(by lane: LaneID) {
        if !exchange(&lanes[lane].mayPinBlocks, with: true) { pinning.append(lane) }
    }

    private mutating func noteNewFirstRecord(in lane: LaneID) {
        if !lanes[lane].queue.isEmpty { lanes[lane].first = lanes[lane].queue.first.summary }
        byAge?.update(lane, among: lanes)
        refile(lane)
    }

    private mutating func refile(_ lane: LaneID, mayExpireSooner: Bool = false) {
        moves &+= 1
        let isInLine = lanes[lane].indexInDraft == nil && mayStart(lane)
        if isInLine, !lanes[lane].queue.isEmpty {
            lanes[lane].due = Contender.due(readiness.claim(of: lanes[lane]), .paced, under: lanes[lane].schedule)
            paced.file(lane, notBefore: lanes[lane].due, rank: lanes[lane].first.position)
        } else {
            paced.remove(lane)
        }
        if isInLine, !lanes[lane].passing.isEmpty {
            passing.file(lane, notBefore: passingContender(in: lane).due, rank: lanes[lane].passing.first.position)
        } else {
            passing.remove(lane)
        }
        if sole == nil, lanes[lane].isIdle { keys.noteIdle(lane, mayExpireSooner: mayExpireSooner, among: lanes) }
    }
}
