import Records
import Timing
import Units

/// The waiting records of one key, and that key's pace. A stream without keys has one lane.
///
/// Whatever bears on a lane's place in the order can be changed only by `Lanes`, which then moves the lane.
final class Lane: HeapMember {
    let key: Text
    fileprivate(set) var queue = ParcelQueue()
    /// The records that match --pass. They keep to the lane's limits and holds, but not to its pace.
    fileprivate(set) var passing = ParcelQueue()
    fileprivate(set) var schedule: Schedule
    /// No record can go before this, however small.
    fileprivate(set) var opening = Time.distantPast
    /// How many leading records the pace has allowed. They wait only for a job, and are no overflow.
    fileprivate(set) var allowed = 0
    fileprivate(set) var load = Load()
    /// For a debounce: the first and the latest arrival that have not had their quiet.
    fileprivate(set) var arrivals = (first: Time.zero, latest: Time.zero)
    /// For a debounce: how many leading records have had their quiet.
    fileprivate(set) var quieted = 0
    /// While the lane is checked out to a release, its index among the lanes of that release.
    fileprivate(set) var indexInDraft: Int32?
    fileprivate var mayPinBlocks = false
    var drops = UntoldDrops()
    var heapIndices = SIMD8<Int32>(repeating: -1)

    init(key: Text, schedule: consuming Schedule) {
        self.key = key
        self.schedule = schedule
    }

    var isIdle: Bool { queue.isEmpty && passing.isEmpty && load.errands == 0 && indexInDraft == nil }
    var passingClaim: Claim { Claim(passing.first.firstCost, since: passing.first.arrival) }
}

/// The lanes of all live keys, kept in the order in which they come due.
struct Lanes: ~Copyable {
    /// About what the bookkeeping of a key takes.
    private static let overheadOfKey = 512

    private(set) var rules: Rules
    private(set) var gathering: Gathering
    private(set) var keys: LiveKeys
    /// The lane of a stream without keys.
    let sole: Lane?
    /// The sums over all lanes of `queue`, `passing`, `allowed` and `load`.
    private(set) var total = Cost.nothing
    private(set) var totalPassing = Cost.nothing
    private(set) var allowed = 0
    private(set) var load = Load()
    /// The end of the longest hold that a server has asked of this process.
    private(set) var latestHoldEnd = Time.distantPast

    private let errandsPerKey: Int
    private var seeds: SeededGenerator
    private var paced = LaneOrder<Lane>(firstSlot: LaneSlot.paced)
    private var passing = LaneOrder<Lane>(firstSlot: LaneSlot.passing)
    /// Few runs need this order, so it is kept only from the first call of `keepAgeOrder` on.
    private var byAge: AgeOrder?
    /// The lanes that have had records since their queues were last compacted.
    private var pinning: [Lane] = []
    /// How many lanes of forgotten keys `pinning` may be keeping in memory.
    private var mostForgottenInPinning = 0

    init(rules: Rules, hasKeys: Bool, gathering: Gathering, errandsPerKey: Int?, seed: UInt64) {
        self.rules = rules
        self.gathering = gathering
        self.errandsPerKey = errandsPerKey ?? .max
        seeds = SeededGenerator(seed: seed)
        sole = hasKeys ? nil : Lane(key: Text(borrowing: .none), schedule: Schedule(rules, seed: seed))
        keys = LiveKeys(sizeOfKey: Self.overheadOfKey + rules.footprint)
    }

    // MARK: Keys

    var all: [Lane] { sole.map { [$0] } ?? keys.lanes }

    subscript(lane: LaneID) -> Lane { lane }

    func lane(for key: Bytes) -> Lane? { sole ?? keys[key] }

    mutating func add(key: Bytes) -> Lane {
        let lane = Lane(key: Text(copying: key), schedule: Schedule(rules, seed: seeds.next(), isLean: true))
        keys.insert(lane)
        return lane
    }

    mutating func forgetKeys(at now: Time, toFit room: Int, sparing spared: Lane? = nil) {
        let countBefore = keys.count
        keys.forget(at: now, toFit: room, sparing: spared)
        mostForgottenInPinning += countBefore - keys.count
        if mostForgottenInPinning > pinning.count / 32 + 64 { removeIdleLanesFromPinning() }
    }

    mutating func takeForgottenDrops() -> [ForgottenDrops] { keys.takeForgottenDrops() }

    // MARK: Who is next

    /// These three answer as of the last call of `advance`.
    var next: Lane? { paced.first }
    var nextReady: Lane? { paced.firstReady }
    var nextPassing: Lane? { passing.first }

    func contender(in lane: Lane) -> Contender {
        Contender(
            .waiting, in: lane, at: lane.queue.first.position, claim: gathering.claim(of: lane), under: lane.schedule)
    }

    /// The lane with the record that has waited longest.
    var oldest: Lane? {
        if let byAge { return byAge.oldest }
        return all.filter { !$0.queue.isEmpty }.min { $0.queue.first.position < $1.queue.first.position }
    }

    /// Whether a lane's own commands leave room for another. A lane without such room is out of the order.
    func mayStart(_ lane: Lane) -> Bool { lane.load.throttled == 0 && hasRoomForErrand(lane) }
    func hasRoomForErrand(_ lane: Lane) -> Bool { Int(lane.load.errands) < errandsPerKey }

    func hasRecordToStart(in lane: Lane) -> Bool {
        (!lane.queue.isEmpty || gathering.isMadeOnDemand) && hasRoomForErrand(lane)
    }

    mutating func advance(to now: Time) {
        paced.advance(to: now, time: gathering.time, rank: \.queue.first.position)
        passing.advance(
            to: now, time: { $0.schedule.earliest(for: $0.passingClaim, .passing) }, rank: \.passing.first.position)
    }

    /// Makes `oldest` quick from now on.
    mutating func keepAgeOrder() {
        guard byAge == nil else { return }
        byAge = AgeOrder()
        for lane in all { byAge?.update(lane) }
    }

    // MARK: Records

    mutating func append(_ parcel: Parcel, to lane: Lane) {
        let wasEmpty = lane.queue.isEmpty
        let wasFull = gathering.hasFullBatch(lane)
        if gathering.debounce != nil {
            if gathering.endOfQuiet(in: lane) <= parcel.arrival { lane.quieted = lane.queue.count }
            if lane.quieted == lane.queue.count { lane.arrivals.first = parcel.arrival }
            lane.arrivals.latest = parcel.arrival
        }
        enqueue(parcel, in: lane)
        let isPutOff = gathering.debounce != nil && paced.isReady(lane)
        if wasEmpty || isPutOff || gathering.hasFullBatch(lane) != wasFull { refile(lane) }
    }

    /// Puts a record in the place of the one that waits in a debounced lane.
    mutating func replaceRecord(in lane: Lane, with parcel: Parcel) {
        total -= lane.queue.removeParcel(within: .oneRecord)?.cost ?? .nothing
        lane.arrivals.latest = parcel.arrival
        enqueue(parcel, in: lane)
        if paced.isReady(lane) { refile(lane) } else { byAge?.update(lane) }
    }

    /// Removes as much of a lane's first parcel as fits.
    mutating func remove(within room: Cost, from lane: Lane) -> Parcel? {
        defer { refile(lane) }
        guard let parcel = lane.queue.removeParcel(within: room) else { return nil }
        allow(-min(parcel.count, lane.allowed), in: lane)
        lane.quieted = max(lane.quieted - parcel.count, 0)
        total -= parcel.cost
        return parcel
    }

    /// Removes records from one end of a lane until at most `count` wait, besides those that the pace has allowed.
    mutating func trim(_ lane: Lane, to count: Int, fromFront: Bool) -> [Parcel] {
        let spared = lane.queue.remove(within: Cost(records: lane.allowed))
        let excess = lane.queue.trim(to: Cost(records: count), fromFront: fromFront)
        for parcel in spared.reversed() { lane.queue.prepend(parcel) }
        if fromFront { lane.quieted = max(lane.quieted - excess.recordCount, 0) }
        total -= excess.cost
        refile(lane)
        return excess
    }

    /// Marks this many more of a lane's records as waiting only for a job.
    mutating func allow(_ records: Int, in lane: Lane) {
        lane.allowed += records
        allowed += records
    }

    mutating func appendPassing(_ parcel: Parcel, to lane: Lane) {
        let wasEmpty = lane.passing.isEmpty
        lane.passing.append(parcel)
        totalPassing += parcel.cost
        notePinning(by: lane)
        if wasEmpty { refile(lane) }
    }

    mutating func removePassing(within room: Cost, from lane: Lane) -> [Parcel] {
        let parcels = lane.passing.remove(within: room)
        totalPassing -= parcels.cost
        refile(lane)
        return parcels
    }

    /// Copies waiting records out of the large blocks that they were read in, so that the blocks can be freed.
    mutating func compact() {
        for lane in exchange(&pinning, with: []) {
            lane.queue.compact()
            lane.passing.compact()
            lane.mayPinBlocks = false
        }
    }

    // MARK: Turns

    /// Lends a lane to a release. Once it has given records, it stays out of the order until it is checked in.
    func checkOut(_ lane: Lane, asIndex index: Int) {
        lane.indexInDraft = Int32(index)
    }

    /// Lets a lane that is checked out give more to the same release, in the order of its first record.
    mutating func offerAgain(_ lane: Lane) {
        paced.insertAsReady(lane, rank: lane.queue.first.position)
    }

    /// Takes a lane back from a release, and lets `charge` count the turn in the lane's schedule.
    mutating func checkIn(_ lane: Lane, charge: (inout Schedule) -> Void) {
        lane.indexInDraft = nil
        changeSchedule(of: lane, mayExpireSooner: false, charge)
    }

    mutating func changeSchedule<Answer>(
        of lane: Lane, mayExpireSooner: Bool = true, _ change: (inout Schedule) -> Answer
    ) -> Answer {
        let hasHistory = sole == nil && !rules.limits.isEmpty
        let sizeBefore = hasHistory ? lane.schedule.historySize : 0
        let answer = change(&lane.schedule)
        latestHoldEnd = max(latestHoldEnd, lane.schedule.restraint?.hold.until ?? .distantPast)
        if hasHistory { keys.noteGrowthOfHistory(by: lane.schedule.historySize - sizeBefore) }
        lane.opening = lane.schedule.earliest(for: Claim(.least, since: .distantPast))
        refile(lane, mayExpireSooner: mayExpireSooner)
        return answer
    }

    /// Forgets what the store has said of each key.
    mutating func forgetRefusalsByStore() {
        for lane in all where lane.schedule.restraint?.storeRefusal != nil { changeSchedule(of: lane) { $0.note(nil) } }
    }

    mutating func add(_ change: Load, to lane: Lane) {
        lane.load += change
        load += change
        refile(lane)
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

    /// Notes that no more records will come.
    mutating func close() {
        guard !gathering.isClosed else { return }
        gathering.isClosed = true
        guard gathering.debounce != nil || gathering.batching != nil else { return }
        for lane in all { refile(lane) }
    }

    // MARK: Keeping the order

    private mutating func enqueue(_ parcel: Parcel, in lane: Lane) {
        total += parcel.cost
        lane.queue.append(parcel)
        notePinning(by: lane)
    }

    private mutating func notePinning(by lane: Lane) {
        if !lane.mayPinBlocks { pinning.append(lane) }
        lane.mayPinBlocks = true
    }

    private mutating func removeIdleLanesFromPinning() {
        for lane in pinning where lane.isIdle { lane.mayPinBlocks = false }
        pinning.removeAll { !$0.mayPinBlocks }
        mostForgottenInPinning = 0
    }

    private mutating func refile(_ lane: Lane, mayExpireSooner: Bool = false) {
        paced.remove(lane)
        passing.remove(lane)
        byAge?.update(lane)
        if lane.isIdle {
            if sole == nil { keys.noteIdle(lane, mayExpireSooner: mayExpireSooner) }
        } else if lane.indexInDraft == nil, mayStart(lane) {
            if !lane.queue.isEmpty { paced.insert(lane, notBefore: gathering.time(of: lane)) }
            if !lane.passing.isEmpty { passing.insert(lane, notBefore: .distantPast) }
        }
    }
}
