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

    enum Admission {
        /// The record has been taken in or dropped.
        case done
        /// The record has to stay where it is until there is room.
        case held
        /// The record does not fit, and the policy is to fail.
        case overflowed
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
    let overflowCause: DropCause
    let keeping: Keeping
    var lanes: Lanes
    /// The texts of the waiting records, if those are kept distinct.
    private(set) var texts: Set<Text> = []
    /// With keys, records wait one by one, so each is counted as a parcel.
    private let overheadOfRecord: Int
    private var pinned = 0

    init(_ capacity: Capacity, keeping: Keeping, overflowCause: DropCause, lanes: consuming Lanes) {
        self.capacity = capacity
        self.keeping = keeping
        self.overflowCause = overflowCause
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

    private var freeBytes: Int {
        let records = lanes.total.bytes + count * overheadOfRecord + sizeOfPassing + lanes.load.bytesAside
        return capacity.bytes - records - lanes.keys.size - countedOverhead(withFurtherTexts: 0)
    }

    private func countedOverhead(withFurtherTexts furtherTexts: Int) -> Int {
        let parcels = lanes.sole?.queue.parcelCount ?? 0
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
    mutating func makeLane(for key: Bytes, at now: Time) -> Lane? {
        if let lane = lanes.lane(for: key) { return lane }
        let size = key.count + lanes.keys.sizeOfKey
        let roomForKeys = capacity.bytes - size
        lanes.forgetKeys(at: now, toFit: roomForKeys - lanes.total.bytes - count * overheadOfRecord - sizeOfPassing)
        let canMakeRoom = freeBytes + Self.keyReserve >= size || capacity.overflow == .dropOldest
        guard lanes.keys.size == 0 || lanes.keys.size <= roomForKeys && canMakeRoom else { return nil }
        return lanes.add(key: key)
    }

    /// Forgets idle keys if the bytes are running out, and returns what may then join a lane without overflowing.
    mutating func makeRoom(in lane: Lane, at now: Time) -> Cost {
        let records = capacity.records - (lane.queue.count - lane.allowed)
        guard records > 0 else { return .nothing }
        // One record always fits, whatever its size.
        guard count > lanes.allowed else { return .oneRecord }
        if freeBytes < Self.keyReserve {
            lanes.forgetKeys(at: now, toFit: lanes.keys.size + freeBytes - Self.keyReserve, sparing: lane)
        }
        return Cost(records: records, bytes: freeBytes - overheadOfRecord)
    }

    // MARK: Coming in

    /// Moves the first records of the intake into their lane, under the overflow policy.
    mutating func admit(from intake: inout Intake, to lane: Lane, at now: Time, agenda: inout Agenda) -> Admission {
        if keeping == .latest, !lane.queue.isEmpty {
            replaceRecord(in: lane, from: &intake, agenda: &agenda)
            return .done
        }
        var room = makeRoom(in: lane, at: now)
        if keeping == .latest { room.records = min(room.records, 1) }
        // Even a buffer of size 0 takes one record under this policy, or no record would ever ask for a turn.
        if capacity.overflow == .block, isEmpty { room = room.raised(to: .oneRecord) }
        if room.records > 0, let parcel = intake.take(within: room) {
            append(parcel, to: lane)
            return .done
        }
        guard capacity.overflow == .dropOldest, capacity.records > 0 else {
            return refuse(from: &intake, to: lane, records: room.records > 0 ? 1 : .max, agenda: &agenda)
        }
        if let parcel = intake.take(within: keeping == .latest ? .oneRecord : .unlimited) { append(parcel, to: lane) }
        dropOldest(in: lane, agenda: &agenda)
        return .done
    }

    /// Applies the policy to arriving records for which no room can be made.
    func refuse(from intake: inout Intake, to lane: Lane?, records: Int, agenda: inout Agenda) -> Admission {
        switch capacity.overflow {
        case .block: return .held
        case .fail: return .overflowed
        case .dropOldest, .dropNewest:
            intake.drop(within: Cost(records: records), from: lane, for: overflowCause, agenda: &agenda)
            return .done
        }
    }

    /// Adds records whatever the capacity.
    mutating func append(_ parcel: Parcel, to lane: Lane) {
        if keeping == .distinct { texts.insert(Text(copying: parcel.firstRecord.text)) }
        lanes.append(parcel, to: lane)
    }

    /// Notes that a read has brought a block of this size, and frees the older blocks if they have become too many.
    /// - Returns: Whether the buffer has freed them, so that the intake should do so too.
    mutating func unpinBlocks(beforeOneOfSize size: Int) -> Activity {
        pinned += size
        guard pinned > Self.mostPinned else { return .idle }
        lanes.compact()
        pinned = size
        return .acted
    }

    // MARK: Going out

    /// Removes as much of a lane's first parcel as fits.
    mutating func remove(within room: Cost, from lane: Lane) -> Parcel? {
        let parcel = lanes.remove(within: room, from: lane)
        if let parcel { forgetTexts(of: parcel) }
        return parcel
    }

    /// Removes records that have waited longest, as far as they arrived together and fit.
    mutating func removeOldest(within room: Cost = .unlimited) -> (parcel: Parcel, lane: Lane)? {
        lanes.keepAgeOrder()
        guard let lane = lanes.oldest, let parcel = remove(within: room, from: lane) else { return nil }
        return (parcel, lane)
    }

    /// Counts all of a lane's records against the capacity again, and removes and returns those that are then too many.
    mutating func disallow(_ lane: Lane) -> [Parcel] {
        lanes.allow(-lane.allowed, in: lane)
        guard capacity.overflow != .block else { return [] }
        let excess = lanes.trim(lane, to: capacity.records, fromFront: capacity.overflow == .dropOldest)
        for parcel in excess { forgetTexts(of: parcel) }
        return excess
    }

    /// Drops the record that waits and all but the last of the newcomers, which takes its place.
    private mutating func replaceRecord(in lane: Lane, from intake: inout Intake, agenda: inout Agenda) {
        agenda.drop(lane.queue.first, from: lane, for: .intended)
        if intake.labelledCount > 1 {
            intake.drop(within: Cost(records: intake.labelledCount - 1), from: lane, for: .intended, agenda: &agenda)
        }
        if let parcel = intake.take(within: .oneRecord) { lanes.replaceRecord(in: lane, with: parcel) }
        if capacity.overflow == .dropOldest { dropOldest(in: lane, agenda: &agenda) }
    }

    private mutating func forgetTexts(of parcel: Parcel) {
        if keeping == .distinct { parcel.forEachRecord { texts.remove(Text(borrowing: $0.text)) } }
    }

    /// Drops a lane's oldest records while it has too many, and those of any lane while the bytes are too many.
    private mutating func dropOldest(in lane: Lane, agenda: inout Agenda) {
        if lane.queue.count - lane.allowed > capacity.records {
            for parcel in lanes.trim(lane, to: capacity.records, fromFront: true) {
                forgetTexts(of: parcel)
                agenda.drop(parcel, from: lane, for: overflowCause)
            }
        }
        while freeBytes < 0, count > 1 {
            let goesOneByOne = overheadOfRecord > 0 || countedOverhead(withFurtherTexts: 0) > 0
            let excess = Cost(records: goesOneByOne ? 1 : count - 1, bytes: -freeBytes)
            if let (parcel, lane) = removeOldest(within: excess) ?? removeOldest(within: .oneRecord) {
                agenda.drop(parcel, from: lane, for: overflowCause)
            }
        }
    }
}
