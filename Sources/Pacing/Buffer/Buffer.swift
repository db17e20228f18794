import Records
import Timing
import Units

/// Where records wait: a lane for each key, and the overflow policy over all lanes.
struct Buffer: ~Copyable {
    /// Which of a lane's records are kept.
    enum Keeping {
        case all
        /// A newcomer takes the place of the record that waits, as under a debounce.
        case latest
        /// A newcomer is dropped if a record with its text waits.
        case distinct
    }

    /// What the policy says about arriving records.
    enum Admission {
        /// As many as fit into this room may join the lane.
        case join(Cost)
        /// As many as fit into this room may join the lane, and `evict` then drops older records.
        case displace(Cost)
        /// The last of them takes the place of the record that waits.
        case replace
        /// This many are dropped.
        case drop(records: Int)
        /// They have to stay where they are until there is room.
        case hold
        /// They do not fit, and the policy is to fail.
        case overflow
    }

    /// By how much keys may overdraw the bytes, so that one key's backlog does not shut all new keys out.
    private static let keyReserve = 256 << 10
    /// How much memory that was read may stay pinned by a few records, which are often gone before copying them pays.
    private static let mostPinned = 1 << 20
    /// About what the bookkeeping of a parcel takes, and that of a text in a set.
    private static let overheadOfParcel = 160
    private static let overheadOfText = 128
    /// Without keys, this much bookkeeping is not counted, so that a small buffer holds as many bytes as it says.
    private static let freeOverhead = 2 << 20

    let capacity: Capacity
    let keeping: Keeping
    var lanes: Lanes
    /// The texts of the waiting records, if those are kept distinct.
    private(set) var texts: Set<Text> = []
    /// It is `nil` if nobody is told of drops.
    private var marks: DropMarks?
    /// Whether each key's drops are counted until they have been told, and whether lines in the output tell of them.
    let countsDrops: Bool
    let writesMarks: Bool
    /// With keys, records wait one by one, so each is counted as a parcel.
    private let overheadOfRecord: Int
    private var pinned = 0

    init(_ capacity: Capacity, keeping: Keeping = .all, marks: DropMarks? = nil, lanes: consuming Lanes) {
        self.capacity = capacity
        self.keeping = keeping
        self.marks = marks
        (countsDrops, writesMarks) = (marks != nil, marks?.style == .lines)
        overheadOfRecord = lanes.sole == nil ? Self.overheadOfParcel : 0
        self.lanes = lanes
        if capacity.overflow == .dropOldest { self.lanes.keepAgeOrder() }
    }

    /// These two leave out the records that pass.
    var count: Int { lanes.total.records }
    var isEmpty: Bool { count == 0 }

    func holds(_ text: Bytes) -> Bool { !texts.isEmpty && texts.contains(Text(borrowing: text)) }

    // MARK: Room

    private var sizeOfPassing: Int { lanes.totalPassing.bytes + lanes.totalPassing.records * Self.overheadOfParcel }
    private var sizeOfRecords: Int { lanes.total.bytes + count * overheadOfRecord + sizeOfPassing }

    private var freeBytes: Int {
        capacity.bytes - sizeOfRecords - lanes.load.bytesAside - lanes.keys.size - countedOverhead(withFurtherTexts: 0)
    }

    private func countedOverhead(withFurtherTexts furtherTexts: Int) -> Int {
        let parcels = lanes.sole.map { lanes[$0].queue.parcelCount } ?? 0
        return max(
            parcels * Self.overheadOfParcel + (texts.count + furtherTexts) * Self.overheadOfText - Self.freeOverhead, 0)
    }

    /// How much may wait outside the buffer on its account, as the records of a replay do before they are due.
    func roomForEarlyRecords(count: Int) -> Cost {
        let overhead = countedOverhead(withFurtherTexts: keeping == .distinct ? count : 0)
        return Cost(records: capacity.records, bytes: capacity.bytes - overhead) - lanes.total
    }

    func hasRoomToPass(recordOfSize size: Int) -> Bool {
        lanes.totalPassing.records == 0 || sizeOfPassing + size <= capacity.bytes
    }

    /// As much of `room` as the bytes allow.
    func bound(_ room: Cost) -> Cost {
        room.capped(by: isEmpty ? .oneRecord : Cost(bytes: freeBytes - overheadOfRecord))
    }

    /// Finds or makes the lane of a key. Returns `nil` if the key is new, and forgetting others makes no room for it.
    @inline(__always)
    mutating func makeLane(for key: Bytes, at now: Time) -> LaneID? {
        lanes.lane(for: key) ?? addLane(for: key, at: now)
    }

    private mutating func addLane(for key: Bytes, at now: Time) -> LaneID? {
        let size = key.count + lanes.keys.sizeOfKey
        let roomForKeys = capacity.bytes - size
        forgetKeys(at: now, toFit: roomForKeys - sizeOfRecords)
        let canMakeRoom = freeBytes + Self.keyReserve >= size || capacity.overflow == .dropOldest
        guard lanes.keys.size == 0 || lanes.keys.size <= roomForKeys && canMakeRoom else { return nil }
        return lanes.add(key: key)
    }

    /// Forgets idle keys if the bytes are running out, and returns what may then join a lane without overflowing.
    mutating func makeRoom(in lane: LaneID, at now: Time) -> Cost {
        let records = capacity.records - (lanes[lane].queue.count - lanes[lane].allowed)
        guard records > 0 else { return .nothing }
        // One record always fits, whatever its size.
        guard count > lanes.allowed else { return .oneRecord }
        if freeBytes < Self.keyReserve {
            forgetKeys(at: now, toFit: lanes.keys.size + freeBytes - Self.keyReserve, sparing: lane)
        }
        return Cost(records: records, bytes: freeBytes - overheadOfRecord)
    }

    mutating func forgetKeys(at now: Time, toFit room: Int, sparing spared: LaneID? = nil) {
        while let (lane, key, drops) = lanes.forgetKey(at: now, toFit: room, sparing: spared) {
            withExtendedLifetime(key) { marks?.noteForgotten(lane, key: key.bytes, untoldDrops: drops) }
        }
    }

    // MARK: Coming in

    /// Applies the overflow policy to arriving records, of which the first has this cost.
    /// - Parameter lane: It is `nil` if there is no room for the key of the records.
    @inline(__always)
    mutating func admission(of cost: Cost, to lane: LaneID?, at now: Time) -> Admission {
        var room = Cost.nothing
        if let lane {
            if keeping == .latest, !lanes[lane].queue.isEmpty { return .replace }
            room = makeRoom(in: lane, at: now)
            let most = keeping == .latest ? Cost.oneRecord : .unlimited
            // Even a buffer of size 0 takes one record under this policy, or no record would ever ask for a turn.
            if capacity.overflow == .block, isEmpty { room = room.raised(to: .oneRecord) }
            if cost.fits(in: room) { return .join(room.capped(by: most)) }
            if capacity.overflow == .dropOldest, capacity.records > 0 { return .displace(most) }
        }
        switch capacity.overflow {
        case .block: return .hold
        case .fail: return .overflow
        case .dropOldest, .dropNewest: return .drop(records: lane == nil || room.records > 0 ? 1 : .max)
        }
    }

    /// Adds records whatever the capacity.
    mutating func append(_ parcel: Parcel, to lane: LaneID) {
        if keeping == .distinct { texts.insert(Text(copying: parcel.firstRecord.text)) }
        lanes.append(parcel, to: lane)
    }

    /// Notes that a read has brought this parcel, and frees the blocks of earlier reads if they have become too many.
    /// - Returns: Whether the buffer has let go of those blocks.
    mutating func noteRead(_ parcel: Parcel) -> Bool {
        marks?.syntax = parcel.syntax
        pinned += parcel.pinnedSize
        guard pinned > Self.mostPinned else { return false }
        lanes.compact()
        pinned = parcel.pinnedSize
        return true
    }

    // MARK: Who is next

    /// The waiting record that is next in line. It may be a tick that has yet to be made.
    /// - Parameter isInboxEmpty: Whether no record has been read that is not in the buffer.
    @inline(__always)
    mutating func nextContender(isInboxEmpty: Bool, in moment: Moment) -> Contender? {
        let orders = moment.orders
        if orders.isHurrying || moment.awaitedPosition != nil { lanes.keepAgeOrder() }
        lanes.advance(to: moment.now)
        if let awaited = moment.awaitedPosition {
            guard let lane = lanes.oldest, lanes[lane].first.position <= awaited, lanes.mayStart(lane) else {
                return nil
            }
        }
        if lanes.readiness.isMadeOnDemand, isEmpty, isInboxEmpty, let lane = lanes.sole {
            return lanes.mayStart(lane) ? lanes.tickContender(in: lane, orders.manner(ofRecordAt: .max)) : nil
        }
        if orders.isHurrying, let lane = lanes.oldest, case let first = lanes[lane].first,
            orders.hurries(first.position), lanes.mayStart(lane)
        {
            let claim = Claim(first.cost, since: first.arrival)
            return Contender(
                .waiting, in: lane, at: first.position, claim: claim, .hurried, under: lanes[lane].schedule)
        }
        guard let lane = moment.awaitedPosition == nil ? lanes.next : lanes.oldest else { return nil }
        return lanes.contender(in: lane)
    }

    // MARK: Going out

    /// Puts one turn of the draft's lane into the draft.
    /// - Parameter boundaries: No batch has records on both sides of one of these positions.
    mutating func fillOneTurn(_ draft: inout Draft, boundaries: [Int]) {
        let lane = draft.lane
        // A record that arrived after the quiet time must wait for a quiet time of its own.
        if lanes[lane].quieted > 0, draft.manner == .paced, lanes.readiness.endOfQuiet(in: lanes[lane]) > draft.start {
            draft.room.records = min(draft.room.records, lanes[lane].quieted)
        }
        let first = lanes[lane].queue.isEmpty ? 0 : lanes[lane].first.position
        let end =
            boundaries.isEmpty ? .max : boundaries.dropFirst(boundaries.countOfLeading { $0 <= first }).first ?? .max
        while draft.room.records > 0, !lanes[lane].queue.isEmpty, lanes[lane].first.position < end,
            let parcel = remove(within: draft.room, from: lane)
        {
            draft.add(parcel, toShare: 0)
        }
    }

    /// Puts waiting records into a draft, oldest first, until one of them cannot go or no lane is ready.
    /// - Returns: Whether later records may still join the draft.
    mutating func fill(_ draft: inout Draft, gate: borrowing Gate, dueInReplay: Time) -> Bool {
        var next: LaneID? = draft.lane
        while let lane = next {
            var contender: Contender {
                var contender = lanes.contender(in: lane)
                contender.dueInReplay = dueInReplay
                return contender
            }
            guard let share = lanes[lane].indexInDraft.map(Int.init) ?? join(contender, to: &draft, gate: gate),
                lanes[lane].first.cost.fits(in: draft.room)
            else { return false }
            if let parcel = remove(within: draft.room(inShare: share), from: lane) {
                draft.add(parcel, toShare: share)
                if !lanes[lane].queue.isEmpty, draft.room(inShare: share).records != 0 { lanes.offerAgain(lane) }
            }
            lanes.advance(to: draft.start)
            next = lanes.nextReady
        }
        return true
    }

    /// Has a further lane join a draft if the gate allows that, and returns the index of the lane's share.
    @inline(__always)
    mutating func join(_ contender: Contender, to draft: inout Draft, gate: borrowing Gate) -> Int? {
        guard let share = gate.share(of: contender, under: lanes[contender.lane].schedule, in: draft) else {
            return nil
        }
        lanes.checkOut(contender.lane, asShare: draft.shares.count)
        draft.shares.append(share)
        return draft.shares.count - 1
    }

    /// Removes about a thousand of the oldest parcels, with the records that pass among them, in the order of the input.
    mutating func removeSomeInOrder() -> [Parcel] {
        var parcels: [Parcel] = []
        while parcels.count < 1024, let (parcel, _) = removeOldest() { parcels.append(parcel) }
        let end = isEmpty ? .max : parcels.last?.position ?? 0
        for lane in lanes.totalPassing.records > 0 ? lanes.all : [] {
            while !lanes[lane].passing.isEmpty, lanes[lane].passing.first.position < end {
                parcels += lanes.removePassing(within: Cost(records: lanes[lane].passing.first.count), from: lane)
            }
        }
        return parcels.sorted { $0.position < $1.position }
    }

    /// Removes as much of a lane's first parcel as fits.
    mutating func remove(within room: Cost, from lane: LaneID) -> Parcel? {
        let parcel = lanes.remove(within: room, from: lane)
        if let parcel { forgetTexts(of: parcel) }
        return parcel
    }

    /// Removes records that have waited longest, as far as they arrived together and fit.
    mutating func removeOldest(within room: Cost = .unlimited) -> (parcel: Parcel, lane: LaneID)? {
        lanes.keepAgeOrder()
        guard let lane = lanes.oldest, let parcel = remove(within: room, from: lane) else { return nil }
        return (parcel, lane)
    }

    /// Under drop-oldest, removes a lane's oldest records while it has too many, and those of any lane while the bytes
    /// are too many.
    mutating func evict(for lane: LaneID, at now: Time) -> [Parcel] {
        guard capacity.overflow == .dropOldest else { return [] }
        var evicted = trim(lane, fromFront: true)
        noteDrops(evicted.recordCount, in: lane, at: now)
        while freeBytes < 0, count > 1 {
            let goesOneByOne = overheadOfRecord > 0 || countedOverhead(withFurtherTexts: 0) > 0
            let excess = Cost(records: goesOneByOne ? 1 : count - 1, bytes: -freeBytes)
            guard let (parcel, lane) = removeOldest(within: excess) ?? removeOldest(within: .oneRecord) else { break }
            noteDrops(parcel.count, in: lane, at: now)
            evicted.join(parcel)
        }
        return evicted
    }

    /// Counts all of a lane's records against the capacity again, and removes and returns those that are then too many.
    mutating func disallow(_ lane: LaneID) -> [Parcel] {
        lanes.allow(-lanes[lane].allowed, in: lane)
        return capacity.overflow == .block ? [] : trim(lane, fromFront: capacity.overflow == .dropOldest)
    }

    private mutating func trim(_ lane: LaneID, fromFront: Bool) -> [Parcel] {
        guard lanes[lane].queue.count - lanes[lane].allowed > capacity.records else { return [] }
        let excess = lanes.trim(lane, to: capacity.records, fromFront: fromFront)
        for parcel in excess { forgetTexts(of: parcel) }
        return excess
    }

    private mutating func forgetTexts(of parcel: Parcel) {
        if keeping == .distinct { parcel.forEachRecord { texts.remove(Text(borrowing: $0.text)) } }
    }

    // MARK: Telling of drops

    /// The soonest that `takeIdleMark` may find a mark.
    var nextMarkTime: Time? { marks?.next?.priority }

    /// The five keys that have lost most, if the user has asked for that.
    var mostDroppedKeys: [(text: [UInt8], count: Int)]? {
        guard var keys = marks?.mostDropped else { return nil }
        for lane in lanes.all where lanes[lane].untoldDrops > 0 {
            keys.add(lanes[lane].untoldDrops, for: lanes[lane].key.bytes)
        }
        return keys.topFive
    }

    @inline(__always)
    mutating func noteDrops(_ count: Int, in lane: LaneID?, at now: Time) {
        guard countsDrops, count > 0 else { return }
        if let lane { lanes.countDrops(count, in: lane) }
        marks?.noteDrops(count, in: lane, at: now)
    }

    /// What the records of a lane's release are told. The lane's drops then count as told.
    mutating func takeNotes(from lane: LaneID) -> Notes {
        var notes = Notes()
        guard countsDrops, !writesMarks else { return notes }
        (notes.key, notes.dropped) = (lanes.key(of: lane), tellDrops(of: lane))
        return notes
    }

    /// The mark that has to come before a lane's next release: the lane's own, or that of the keys without room.
    mutating func takeMark(before lane: LaneID, at now: Time) -> Release? {
        guard writesMarks else { return nil }
        guard case let drops = tellDrops(of: lane), drops > 0 else { return marks?.takeMarkWithoutKey(at: now) }
        return marks?.mark(drops, key: lanes[lane].key.bytes, at: now)
    }

    /// A mark that no release will bring.
    mutating func takeIdleMark(opening: Time, at now: Time) -> Release? {
        if let mark = marks?.takeLooseMark(at: now) { return mark }
        guard let lane = marks?.idleLane(among: lanes, opening: opening, at: now) else { return nil }
        return takeMark(before: lane, at: now)
    }

    /// Any mark that is left at the end of the run.
    mutating func takeFinalMark(at now: Time) -> Release? {
        if let mark = marks?.takeLooseMark(at: now) ?? marks?.takeMarkWithoutKey(at: now) { return mark }
        guard let lane = marks?.next?.member else { return nil }
        return takeMark(before: lane, at: now)
    }

    private mutating func tellDrops(of lane: LaneID) -> Int {
        let drops = lanes.takeUntoldDrops(of: lane)
        marks?.noteTold(drops, of: lane, key: lanes[lane].key.bytes)
        return drops
    }
}
