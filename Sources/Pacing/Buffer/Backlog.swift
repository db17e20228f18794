import Messages
import Records
import Timing
import Units

/// All records that have been read and have not had a turn. It moves them from the inbox into the buffer, and from both
/// into the draft of a release.
///
/// A method throws when the input has to end: at an overflow under `-o fail`, or at a time that cannot be read.
struct Backlog: ~Copyable {
    struct Settings {
        var maxAge: Time?
        var overflowCause = DropCause.overflow
        /// Whether a record that the gate allows may still wait for the records that follow it.
        var waitsToCollect = false
        /// How many bytes may be in the inbox when the next read starts.
        var readAhead = 0
        var isPlainQueue = false
    }

    /// Where the first record of the inbox belongs.
    private enum Destination {
        case lane(LaneID)
        case passing
        case keyWithoutRoom
    }

    private let settings: Settings
    private(set) var inbox: Inbox
    var buffer: Buffer
    /// The most records that have had to wait at one time.
    private(set) var peak = 0
    /// The records that have left without a turn, and what the user has to be told.
    private var agenda = Agenda()
    private var hasToldOfWaitingPass = false
    private var hasToldOfWaitingKey = false
    /// When there may be room for the key of the next record, if there was none at the last call of `prepare` or since.
    private(set) var timeOfRoomForKey: Time?

    init(_ settings: Settings, inbox: consuming Inbox, buffer: consuming Buffer) {
        self.settings = settings
        self.inbox = inbox
        self.buffer = buffer
    }

    /// Lanes keep their own order, so their rules and their load may be changed from outside.
    var lanes: Lanes {
        _read { yield buffer.lanes }
        _modify { yield &buffer.lanes }
    }

    var isEmpty: Bool { inbox.isEmpty && buffer.isEmpty && lanes.totalPassing.records == 0 }
    var hasSteps: Bool { agenda.hasSteps || inbox.hasRemarks }

    mutating func takeStep() -> Step { inbox.takeRemark() ?? agenda.takeStep() }

    /// What the records wait for apart from the gate, as of the last call of `prepare`.
    var wait: WakeUpPlan { agenda.wait.merged(with: inbox.wait) }

    /// When the record arrived that has waited longest, not counting one that waits for its time in a replay.
    var oldestArrival: Time? {
        if let lane = lanes.oldest { return lanes[lane].first.arrival }
        return inbox.isEmpty || inbox.isReplay ? nil : inbox.arrival
    }

    // MARK: Reading

    func wantsInput(in moment: Moment) -> Bool {
        guard !lanes.readiness.isMadeOnDemand else { return false }
        if inbox.total.bytes <= settings.readAhead || inbox.times?.wantsSample == true { return true }
        guard inbox.holdsEarlyRecords else { return false }
        return buffer.capacity.overflow == .block ? inbox.total.fits(in: earlyRoom) : !moment.isAwaitingAnswer
    }

    mutating func receive(_ parcels: [Parcel]) throws(Failure) {
        for parcel in parcels {
            if buffer.noteRead(parcel), inbox.holdsEarlyRecords { inbox.compact() }
            inbox.append(parcel)
        }
        try inbox.chooseTimeFormat(isAtEnd: false)
    }

    mutating func noteFile(at position: Int) { inbox.noteFile(at: position) }
    mutating func noteEndOfInput() throws(Failure) { try inbox.chooseTimeFormat(isAtEnd: true) }
    mutating func changeReplaySpeed(doublings: Int, at now: Time) {
        inbox.clock.changeSpeed(doublings: doublings, at: now)
    }

    mutating func notePeak() {
        let early = inbox.holdsEarlyRecords ? inbox.total.records : 0
        let most = lanes.sole == nil ? .max : buffer.capacity.records
        if buffer.capacity.records > 0 { peak = max(peak, min(buffer.count + early, most)) }
    }

    // MARK: Into the buffer

    /// Does what has to come before any release: old records are dropped, a debounce must see all arrivals, and a replay
    /// must notice a stall.
    /// - Parameter isInputOver: Whether no more records will be read.
    mutating func prepare(isInputOver: Bool, gate: borrowing Gate, in moment: Moment) throws(Failure) {
        agenda.wait = WakeUpPlan()
        timeOfRoomForKey = nil
        dropAged(at: moment.now)
        while lanes.readiness.debounce != nil, !hasSteps, try admit(gate: gate, in: moment) {}
        if isInputOver, inbox.isEmpty {
            inbox.concludeFirstLook()
            lanes.close()
        } else if !isInputOver {
            lanes.reopen()
        }
        if inbox.isReplay, !hasSteps { _ = try inbox.takeUpFirst(isWayClear: buffer.isEmpty, in: moment) }
    }

    /// Moves records into the buffer, up to the first that may go at once.
    /// - Returns: Whether another record may now be next in line.
    mutating func admit(gate: borrowing Gate, in moment: Moment) throws(Failure) -> Bool {
        guard !mayPutOffAdmission else { return false }
        let (movesBefore, wasEmpty) = (lanes.moves, inbox.isEmpty)
        admitting: while !moment.isAwaitingAnswer, let destination = try nextDestination(isJoining: false, in: moment) {
            switch destination {
            case .passing:
                guard letPass(at: moment.now) else { break admitting }
                // No later record may go, or be marked as dropped, before this one. Only a batch reads on.
                if gate.settings.portions.batch == nil { return true }
            case .keyWithoutRoom:
                guard try place(in: nil, at: moment.now) else { break admitting }
            case .lane(let lane):
                if let parcel = takeAllowed(for: lane, gate: gate, in: moment) {
                    lanes.allow(parcel.count, in: lane)
                    buffer.append(parcel, to: lane)
                    if moment.hasFreeSlot { return true }
                } else if try !place(in: lane, at: moment.now) {
                    break admitting
                }
                let hasBatchToGo = lanes.readiness.hasFullBatch(lanes[lane]) && lanes[lane].opening <= moment.now
                if inbox.holdsEarlyRecords || hasBatchToGo && moment.hasFreeSlot { return true }
            }
        }
        if lanes.moves != movesBefore || inbox.isEmpty != wasEmpty || hasSteps { return true }
        try shedEarlyRecords(in: moment)
        return hasSteps
    }

    /// Topping a lane up after each release would handle a plain stream record by record. Under the policy `block` it makes
    /// no difference where a record waits, so the lane is filled only when half of it is free, or the inbox can be emptied.
    private var mayPutOffAdmission: Bool {
        guard settings.isPlainQueue, peak == buffer.capacity.records, let lane = lanes.sole else { return false }
        let free = peak - (lanes[lane].queue.count - lanes[lane].allowed)
        return free < peak / 2 && free < inbox.total.records
    }

    /// Finds the next record that is not to be dropped at once, and drops those that are.
    /// - Parameter isJoining: Whether a release is being drafted that the record could go with.
    @inline(__always)
    private mutating func nextDestination(isJoining: Bool, in moment: Moment) throws(Failure) -> Destination? {
        while try inbox.takeUpFirst(isWayClear: isJoining || buffer.isEmpty, in: moment) {
            if inbox.label.passes, !inbox.label.isUnwanted { return .passing }
            guard let (room, cause) = reasonToDrop(in: moment) else {
                return buffer.makeLane(for: inbox.label.key, at: moment.now).map(Destination.lane) ?? .keyWithoutRoom
            }
            let lane = buffer.countsDrops ? buffer.makeLane(for: inbox.label.key, at: moment.now) : nil
            dropFromInbox(within: room, of: lane, for: cause, at: moment.now)
        }
        return nil
    }

    /// How much of the inbox is not to wait at all, and why.
    @inline(__always)
    private func reasonToDrop(in moment: Moment) -> (Cost, DropCause)? {
        if inbox.label.isUnwanted || buffer.holds(inbox.label.text) { return (.oneRecord, .intended) }
        let skipped = moment.orders.skippedPosition - inbox.position + 1
        if skipped > 0 { return (Cost(records: skipped), .intended) }
        guard let expiry = expiry(ofArrival: inbox.arrival), expiry <= moment.now else { return nil }
        return (.unlimited, .age)
    }

    /// Takes the leading records that the gate allows now. They are about to go, or wait only for a slot, and so must
    /// not count as overflow.
    @inline(__always)
    private mutating func takeAllowed(for lane: LaneID, gate: borrowing Gate, in moment: Moment) -> Parcel? {
        let (waiting, allowed) = (lanes[lane].queue.count, lanes[lane].allowed)
        guard !settings.waitsToCollect, waiting == allowed || gate.settings.runsCommands else { return nil }
        if moment.orders.hurries(inbox.position) {
            return buffer.isEmpty && moment.hasFreeSlot ? inbox.take(within: .oneRecord) : nil
        }
        guard lanes[lane].opening <= moment.now, case let contender = arrivingContender(in: lane),
            gate.allows(contender, at: moment.now)
        else { return nil }
        if moment.hasFreeSlot, lanes.mayStart(lane) {
            return waiting == 0 && lanes.nextReady == nil ? inbox.take(within: .oneRecord) : nil
        }
        guard gate.settings.runsCommands else { return nil }
        let room = gate.roomToAwaitSlot(
            for: contender, under: lanes[lane].schedule, started: Int(lanes[lane].load.errands),
            allowedElsewhere: lanes.allowed - allowed, at: moment.now)
        // The records that already wait have the first right to that room.
        lanes.allow(max(min(room.records, waiting) - allowed, 0), in: lane)
        return waiting == lanes[lane].allowed ? inbox.take(within: buffer.bound(room - lanes[lane].queue.total)) : nil
    }

    /// Moves the first records of the inbox into their lane, under the overflow policy.
    /// - Returns: `false` if they have to stay in the inbox until there is room.
    @inline(__always)
    private mutating func place(in lane: LaneID?, at now: Time) throws(Failure) -> Bool {
        switch (buffer.admission(of: inbox.label.cost, to: lane, at: now), lane) {
        case (.join(let room), let lane?):
            if let parcel = inbox.take(within: room) { buffer.append(parcel, to: lane) }
        case (.displace(let room), let lane?):
            if let parcel = inbox.take(within: room) { buffer.append(parcel, to: lane) }
            agenda.drop(buffer.evict(for: lane, at: now), for: settings.overflowCause)
        case (.replace, let lane?):
            replaceRecord(in: lane, at: now)
        case (.drop(let records), _):
            dropFromInbox(within: Cost(records: records), of: lane, for: settings.overflowCause, at: now)
        case (.overflow, _):
            throw Failure(overflowAt: inbox.position)
        default:
            agenda.wait.wake(at: expiry(ofArrival: inbox.arrival))
            wakeAtExpiryOfKey(after: now)
            if lane == nil { noteWaitingKey(at: now) }
            return false
        }
        return true
    }

    /// A buffer that is full of records holds the input back in the usual way, and needs no explanation.
    private mutating func noteWaitingKey(at now: Time) {
        timeOfRoomForKey = lanes.keys.nextExpiry
        guard let time = timeOfRoomForKey, time - now > .seconds(1), lanes.keys.size > buffer.capacity.bytes / 2,
            !exchange(&hasToldOfWaitingKey, with: true)
        else { return }
        agenda.add(
            .notice(
                "record \(inbox.position) has to wait until one of \(lanes.count.counting("other key")) can be forgotten; "
                    + "raise --buffer-bytes to keep more keys"))
    }

    /// Drops the record that waits and all but the last of the newcomers, which takes its place.
    private mutating func replaceRecord(in lane: LaneID, at now: Time) {
        drop(lanes[lane].queue.first, of: lane, for: .intended, at: now)
        if inbox.labelledCount > 1 {
            dropFromInbox(within: Cost(records: inbox.labelledCount - 1), of: lane, for: .intended, at: now)
        }
        if let parcel = inbox.take(within: .oneRecord) { lanes.replaceRecord(in: lane, with: parcel) }
        agenda.drop(buffer.evict(for: lane, at: now), for: settings.overflowCause)
    }

    /// A record that passes is never dropped, so without room it holds the input back under every policy.
    /// - Returns: Whether there was room.
    private mutating func letPass(at now: Time) -> Bool {
        guard buffer.hasRoomToPass(recordOfSize: inbox.label.cost.bytes) else { return false }
        guard let lane = buffer.makeLane(for: inbox.label.key, at: now) else {
            wakeAtExpiryOfKey(after: now)
            timeOfRoomForKey = lanes.keys.nextExpiry
            guard !exchange(&hasToldOfWaitingPass, with: true) else { return false }
            let record = "record \(inbox.position) matches --pass"
            agenda.add(.notice("\(record), but has to wait until there is room for its key; raise --buffer-bytes"))
            return false
        }
        if let record = inbox.take(within: .oneRecord) { lanes.appendPassing(record, to: lane) }
        return true
    }

    private mutating func wakeAtExpiryOfKey(after now: Time) {
        if let expiry = lanes.keys.nextExpiry, expiry > now { agenda.wait.wake(at: expiry) }
    }

    // MARK: Into a release

    @inline(__always)
    mutating func nextWaiting(in moment: Moment) -> Contender? {
        var contender = buffer.nextContender(isInboxEmpty: inbox.isEmpty, in: moment)
        contender?.dueInReplay = inbox.dueOfLatestEarlyRecord
        return contender
    }

    /// The first record of the inbox, as it would ask for a turn if it were first in its lane.
    @inline(__always)
    private func arrivingContender(in lane: LaneID) -> Contender {
        let claim = lanes.readiness.claim(inbox.label.cost, arrival: inbox.arrival)
        var contender = Contender(.waiting, in: lane, at: inbox.position, claim: claim, under: lanes[lane].schedule)
        contender.dueInReplay = inbox.dueOfLatestEarlyRecord
        return contender
    }

    /// Lets a replay see how late a release is, so that it can tell a stall.
    mutating func noteProgress(of draft: Draft, at now: Time) {
        if inbox.isReplay { inbox.clock.noteProgress(allowedAt: draft.allowedSince, at: now) }
    }

    /// Puts the contender's records into its draft, and any other records that may go with them.
    mutating func fill(_ draft: inout Draft, gate: borrowing Gate, in moment: Moment) throws(Failure) {
        let lane = draft.lane
        lanes.checkOut(lane, asShare: 0)
        if draft.manner == .passing {
            let hasRival = lanes.nextReady != nil
            for parcel in lanes.removePassing(within: draft.room(inShare: 0), from: lane) {
                draft.add(parcel, toShare: 0)
            }
            // Reading on would put later records before a record that may go, or before the mark of a drop.
            guard !draft.isOneTurn, !hasRival, lanes.totalPassing.records == 0, !buffer.countsDrops,
                !settings.waitsToCollect
            else { return }
            try addFurtherPassing(to: &draft, in: moment)
        } else if draft.isOneTurn {
            defer { buffer.fillOneTurn(&draft, boundaries: gate.settings.portions.output.batchBoundaries) }
            if draft.isBatch { try gather(draft.room, in: lane, in: moment) }
        } else if buffer.fill(&draft, gate: gate, dueInReplay: inbox.dueOfLatestEarlyRecord),
            lanes.readiness.debounce == nil
        {
            try addArriving(to: &draft, gate: gate, in: moment)
        }
    }

    /// Takes in what has been read until a lane holds a full batch, as far as that overflows no other lane.
    mutating func gather(_ batch: Cost, in target: LaneID, in moment: Moment) throws(Failure) {
        while lanes.readiness.debounce == nil, lanes[target].queue.count < batch.records,
            case .lane(let lane) = try nextDestination(isJoining: true, in: moment)
        {
            let room = lane == target ? batch - lanes[lane].queue.total : buffer.makeRoom(in: lane, at: moment.now)
            guard let parcel = inbox.take(within: room) else { return }
            buffer.append(parcel, to: lane)
        }
    }

    /// Adds the lane's further records that pass, for as long as the records between them have to wait anyway.
    private mutating func addFurtherPassing(to draft: inout Draft, in moment: Moment) throws(Failure) {
        while draft.room(inShare: 0).records > 0 {
            switch try nextDestination(isJoining: true, in: moment) {
            case .passing:
                guard lanes.lane(for: inbox.label.key) == draft.lane,
                    let cost = inbox.move(within: draft.room(inShare: 0), to: &draft.parcels)
                else { return }
                draft.count(cost, inShare: 0)
            case .lane(let other) where lanes[other].opening > draft.start:
                guard try place(in: other, at: moment.now) else { return }
            case .lane, .keyWithoutRoom, nil:
                return
            }
        }
    }

    /// Adds arriving records that may go, so that they never wait, and puts the records between them into their lanes.
    private mutating func addArriving(to draft: inout Draft, gate: borrowing Gate, in moment: Moment) throws(Failure) {
        while draft.room.records > 0, case .lane(let lane) = try nextDestination(isJoining: true, in: moment),
            inbox.label.cost.fits(in: draft.room)
        {
            if lanes[lane].queue.isEmpty, lanes[lane].opening <= draft.start,
                let share = lanes[lane].indexInDraft.map(Int.init)
                    ?? buffer.join(arrivingContender(in: lane), to: &draft, gate: gate),
                let cost = inbox.move(within: draft.room(inShare: share), to: &draft.parcels)
            {
                draft.count(cost, inShare: share)
                continue
            }
            // A lane that has used its turn in this release can be judged only once it has been charged.
            guard lanes[lane].indexInDraft == nil, try place(in: lane, at: moment.now) else { return }
        }
    }

    // MARK: Leaving without a turn

    mutating func dropAllWaiting(at now: Time) {
        while let (parcel, lane) = buffer.removeOldest() { drop(parcel, of: lane, for: .intended, at: now) }
        inbox.clock.restart()
    }

    /// Applies the policy to a lane's records that this process's rules allowed, but the store has not.
    mutating func disallow(_ lane: LaneID, at now: Time) throws(Failure) {
        try shed(buffer.disallow(lane), of: lane, at: now)
    }

    mutating func leaveInboxUnsent() {
        agenda.settle(inbox.trim(to: .nothing, fromFront: true), as: .unsent)
    }

    /// Settles the oldest records as unsent, in the order of the input. A full buffer takes many calls, so that it is
    /// never held twice.
    mutating func leaveSomeUnsent() {
        agenda.settle(buffer.removeSomeInOrder(), as: .unsent)
        if buffer.isEmpty { leaveInboxUnsent() }
    }

    /// The first moment at which a record has waited too long.
    private func expiry(ofArrival arrival: Time) -> Time? {
        settings.maxAge.map { arrival + $0 + .nanoseconds(1) }
    }

    private mutating func dropAged(at now: Time) {
        guard settings.maxAge != nil else { return }
        lanes.keepAgeOrder()
        while let lane = lanes.oldest, let expiry = expiry(ofArrival: lanes[lane].first.arrival) {
            guard expiry <= now, let (parcel, _) = buffer.removeOldest() else { return agenda.wait.wake(at: expiry) }
            drop(parcel, of: lane, for: .age, at: now)
        }
    }

    private var earlyRoom: Cost { buffer.roomForEarlyRecords(count: inbox.total.records) }

    /// Applies --unique and the overflow policy to the records of a replay that wait for their time.
    private mutating func shedEarlyRecords(in moment: Moment) throws(Failure) {
        guard inbox.holdsEarlyRecords, !moment.isAwaitingAnswer, inbox.times?.hasFormat == true else { return }
        for duplicate in buffer.keeping == .distinct ? inbox.removeDuplicates(besides: buffer.texts) : [] {
            drop(duplicate, of: lanes.sole, for: .intended, at: moment.now)
        }
        guard buffer.capacity.overflow != .block else { return }
        let dropsOldest = buffer.capacity.overflow == .dropOldest
        let isOverfull = !inbox.isEmpty && !inbox.total.fits(in: earlyRoom)
        if dropsOldest, isOverfull, let (parcel, lane) = buffer.removeOldest() {
            try shed([parcel], of: lane, at: moment.now)
        }
        try shed(inbox.trim(to: earlyRoom.raised(to: .nothing), fromFront: dropsOldest), of: lanes.sole, at: moment.now)
    }

    private mutating func shed(_ excess: [Parcel], of lane: LaneID?, at now: Time) throws(Failure) {
        if buffer.capacity.overflow == .fail, let first = excess.first {
            agenda.settle(excess, as: .unsent)
            throw Failure(overflowAt: first.position)
        }
        for parcel in excess { drop(parcel, of: lane, for: settings.overflowCause, at: now) }
    }

    private mutating func drop(_ parcel: Parcel, of lane: LaneID?, for cause: DropCause, at now: Time) {
        agenda.drop(for: cause) { $0.join(parcel) }
        buffer.noteDrops(parcel.count, in: lane, at: now)
    }

    @inline(__always)
    private mutating func dropFromInbox(within room: Cost, of lane: LaneID?, for cause: DropCause, at now: Time) {
        let cost = agenda.drop(for: cause) { inbox.move(within: room, to: &$0) }
        buffer.noteDrops(cost?.records ?? 0, in: lane, at: now)
    }
}

extension Failure {
    fileprivate init(overflowAt position: Int) {
        let way = "raise --buffer or --buffer-bytes, or choose another --overflow"
        self.init("record \(position) did not fit into the buffer; \(way)", status: .overflow)
    }
}
