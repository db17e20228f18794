import Messages
import Records
import Timing

/// All records that have been read and have not had a turn. They come through `Arrivals`, wait in the `Buffer`, and
/// leave in a `Draft`.
///
/// A method throws when the input has to end: at an overflow under `-o fail`, or at a time that cannot be read.
struct Backlog: ~Copyable {
    private(set) var arrivals: Arrivals
    private(set) var buffer: Buffer
    private var admitter: Admitter
    /// How many bytes may be in hand when the next read starts.
    private let readAhead: Int
    /// The most records that have had to wait at one time.
    private(set) var peak = 0

    init(arrivals: consuming Arrivals, buffer: consuming Buffer, admitter: Admitter, readAhead: Int) {
        self.arrivals = arrivals
        self.buffer = buffer
        self.admitter = admitter
        self.readAhead = readAhead
    }

    var lanes: Lanes {
        _read { yield buffer.lanes }
        _modify { yield &buffer.lanes }
    }

    var isEmpty: Bool { arrivals.intake.isEmpty && buffer.isEmpty && buffer.lanes.totalPassing.records == 0 }

    /// When the record arrived that has waited longest, not counting one that waits for its time in a replay.
    var oldestArrival: Duration? {
        if !buffer.isEmpty { return buffer.lanes.oldest?.queue.first.arrival }
        return arrivals.intake.isEmpty || arrivals.isReplay ? nil : arrivals.intake.arrival
    }

    // MARK: Coming in

    func wantsInput(in moment: Moment) -> Bool {
        guard !buffer.lanes.gathering.isMadeOnDemand else { return false }
        if arrivals.intake.total.bytes <= readAhead || arrivals.intake.times?.wantsSample == true { return true }
        guard arrivals.holdsEarlyRecords else { return false }
        return buffer.capacity.overflow == .block ? arrivals.intake.total.fits(in: earlyRoom) : !moment.isAwaitingAnswer
    }

    mutating func receive(_ runs: [Run]) throws(Failure) {
        for run in runs {
            if buffer.unpinBlocks(beforeOneOfSize: run.pinnedSize) == .acted, arrivals.holdsEarlyRecords {
                arrivals.intake.compact()
            }
            arrivals.intake.append(run)
        }
        try arrivals.intake.settleTimes(isAtEnd: false)
    }

    mutating func noteFile(at position: Int) { arrivals.intake.noteFile(at: position) }

    mutating func noteEndOfInput() throws(Failure) { try arrivals.intake.settleTimes(isAtEnd: true) }

    /// After the end of the input, stops waiting for further records once the last has arrived.
    mutating func closeIfAllHaveArrived(agenda: inout Agenda) {
        guard arrivals.intake.isEmpty else { return }
        arrivals.intake.reportMissingKey(agenda: &agenda)
        buffer.lanes.close()
    }

    /// Does what has to come before any release: a debounce must see all arrivals, and a replay must notice a stall.
    mutating func prepareForRelease(overall: borrowing Schedule, in moment: Moment, agenda: inout Agenda)
        throws(Failure) -> Activity
    {
        if buffer.lanes.gathering.debounce != nil, try admit(overall: overall, in: moment, agenda: &agenda) == .acted {
            return .acted
        }
        if arrivals.isReplay { _ = try arrivals.takeUpFirst(isWayClear: buffer.isEmpty, in: moment, agenda: &agenda) }
        return .idle
    }

    mutating func admit(overall: borrowing Schedule, in moment: Moment, agenda: inout Agenda) throws(Failure)
        -> Activity
    {
        if try admitter.admit(from: &arrivals, to: &buffer, overall: overall, in: moment, agenda: &agenda) == .acted {
            return .acted
        }
        try shedEarlyRecords(in: moment, agenda: &agenda)
        return agenda.hasSteps ? .acted : .idle
    }

    mutating func notePeak() {
        let early = arrivals.holdsEarlyRecords ? arrivals.intake.total.records : 0
        let most = buffer.lanes.sole == nil ? .max : buffer.capacity.records
        if buffer.capacity.records > 0 { peak = max(peak, min(buffer.count + early, most)) }
    }

    // MARK: Who is next

    /// Brings the order of the lanes up to date, for `nextWaiting` and `nextPassing`.
    mutating func advance(to moment: Moment) {
        if moment.orders.isHurrying { buffer.lanes.keepAgeOrder() }
        buffer.lanes.advance(to: moment.now)
    }

    func nextWaiting(under orders: Orders) -> Contender? {
        if lanes.gathering.isMadeOnDemand, buffer.isEmpty, arrivals.intake.isEmpty, let lane = lanes.sole {
            guard orders.allowsTurns, lanes.mayStart(lane) else { return nil }
            let claim = Claim(Cost(records: 1, bytes: 1, units: 0), since: .zero)
            return Contender(.unmade, in: lane, claim: claim, manner: orders.isStepping ? .hurried : .paced)
        }
        if orders.isHurrying, let lane = lanes.oldest, orders.hurries(lane.queue.first.position), lanes.mayStart(lane) {
            let claim = Claim(lane.queue.first.firstCost, since: lane.queue.first.arrival)
            return Contender(.waiting, in: lane, claim: claim, manner: .hurried)
        }
        guard !orders.isPaused, let lane = lanes.next else { return nil }
        return Contender(.waiting, in: lane, claim: lanes.gathering.claim(of: lane), manner: .paced)
    }

    func nextPassing(under orders: Orders) -> Contender? {
        guard let lane = lanes.nextPassing, orders.allowsRecord(at: lane.passing.first.position) else { return nil }
        return Contender(.passing, in: lane, claim: lane.passingClaim, manner: .passing)
    }

    /// Whether a lane has a record for which a new job could start.
    func hasRecord(for lane: Lane) -> Bool {
        (!lane.queue.isEmpty || lanes.gathering.isMadeOnDemand) && lanes.hasRoomForJob(lane)
    }

    mutating func changeSpeed(to pace: Pace?, doublings: Int, at now: Duration) {
        if let pace { buffer.lanes.change(to: pace) }
        arrivals.gate.changeSpeed(doublings: doublings, at: now)
    }

    // MARK: Going out

    /// Lets a replay see how late a release is, so that it can tell a stall.
    mutating func noteProgress(of draft: Draft, at now: Duration) {
        if arrivals.isReplay { arrivals.gate.noteProgress(allowedAt: draft.allowedSince, at: now) }
    }

    mutating func removeFirst(from lane: Lane) -> Run? { buffer.remove(within: .oneRecord, from: lane) }

    /// Puts the contender's records into its draft, and any others that may go with them.
    mutating func fill(_ draft: inout Draft, in moment: Moment, agenda: inout Agenda) throws(Failure) {
        let lane = draft.entries[0].lane
        buffer.lanes.checkOut(lane, asIndex: 0)
        if draft.manner == .passing {
            for run in buffer.lanes.removePassing(within: draft.room, from: lane) { draft.add(run, from: lane) }
        } else if draft.isOneTurn {
            defer { fillOneTurn(&draft, from: lane) }
            if draft.isBatch { try gather(draft.room, in: lane, in: moment, agenda: &agenda) }
        } else if fillFromLanes(&draft, in: moment) == .hasRoom, lanes.gathering.debounce == nil {
            try fillFromArrivals(&draft, in: moment, agenda: &agenda)
        }
    }

    /// Takes in what has been read until a lane holds a full batch, as far as that overflows no other lane.
    mutating func gather(_ batch: Cost, in target: Lane, in moment: Moment, agenda: inout Agenda) throws(Failure) {
        while lanes.gathering.debounce == nil, target.queue.count < batch.records,
            case .record(_, let lane) = try admitter.next(
                from: &arrivals, to: &buffer, isJoining: true, in: moment, agenda: &agenda)
        {
            let room = lane === target ? batch - lane.queue.total : buffer.makeRoom(in: lane, at: moment.now)
            guard let run = arrivals.intake.take(within: room) else { return }
            buffer.append(run, to: lane)
        }
    }

    /// Charges each lane of a release for its part, and takes the lanes back into the order.
    mutating func charge(_ draft: Draft, wasDelayed: Bool, at now: Duration) {
        for entry in draft.entries {
            buffer.lanes.checkIn(entry.lane) { schedule in
                guard entry.cost.records > 0 else { return }
                draft.charge(draft.turnCost(of: entry), on: entry.claim, to: &schedule, wasDelayed: wasDelayed, at: now)
            }
        }
    }

    private mutating func fillOneTurn(_ draft: inout Draft, from lane: Lane) {
        // Records that came after a debounce's quiet have to have their own.
        if lane.quieted > 0, draft.manner == .paced, lanes.gathering.endOfQuiet(in: lane) > draft.start {
            draft.room.records = min(draft.room.records, lane.quieted)
        }
        while let run = buffer.remove(within: draft.room, from: lane) { draft.add(run, from: lane) }
    }

    private enum Filling { case hasRoom, isBlocked }

    /// Adds waiting records, oldest first, until one of them cannot go or no lane is ready.
    private mutating func fillFromLanes(_ draft: inout Draft, in moment: Moment) -> Filling {
        var next: Lane? = draft.entries[0].lane
        while let lane = next {
            guard
                let room = draft.room(in: lane) ?? join(lane, lanes.gathering.claim(of: lane), to: &draft, in: moment),
                lane.queue.first.firstCost.fits(in: draft.room)
            else { return .isBlocked }
            if let run = buffer.remove(within: room, from: lane) {
                draft.add(run, from: lane)
                if !lane.queue.isEmpty, draft.room(in: lane)?.records != 0 { buffer.lanes.offerAgain(lane) }
            }
            buffer.lanes.advance(to: draft.start)
            next = lanes.nextReady
        }
        return .hasRoom
    }

    /// Adds arriving records that may go, so that they never wait, and puts the records between them into their lanes.
    private mutating func fillFromArrivals(_ draft: inout Draft, in moment: Moment, agenda: inout Agenda)
        throws(Failure)
    {
        while draft.room.records > 0,
            case .record(let label, let lane) = try admitter.next(
                from: &arrivals, to: &buffer, isJoining: true, in: moment, agenda: &agenda),
            label.cost.fits(in: draft.room)
        {
            if lane.queue.isEmpty, lane.opening <= draft.start,
                let room = draft.room(in: lane)
                    ?? join(
                        lane, lanes.gathering.claim(label.cost, arrival: arrivals.intake.arrival), to: &draft,
                        in: moment),
                let cost = arrivals.intake.move(within: room, to: &draft.runs)
            {
                draft.count(cost, from: lane)
                continue
            }
            // A lane that has used its turn in this release can be judged only once it has been charged.
            guard lane.indexInDraft == nil else { return }
            let admission = buffer.admit(from: &arrivals.intake, to: lane, at: moment.now, agenda: &agenda)
            guard try admitter.isDone(admission, arrivals, buffer, at: moment.now, agenda: &agenda) else { return }
        }
    }

    /// Has a lane join a draft if its rules allow the claim, and returns what the lane may give.
    @inline(__always)
    private func join(_ lane: Lane, _ claim: Claim, to draft: inout Draft, in moment: Moment) -> Cost? {
        var claim = Claim(claim.cost, since: max(claim.since, moment.unhinderedSince, arrivals.heldBackUntil))
        guard lane.schedule.earliest(for: claim) <= draft.start else { return nil }
        claim.since = max(claim.since, draft.creditOfLanesFrom)
        buffer.lanes.checkOut(lane, asIndex: draft.entries.count)
        draft.entries.append(
            Draft.Entry(lane: lane, claim: claim, room: lane.schedule.allowance(for: claim, at: draft.start)))
        return draft.room(in: lane)
    }

    // MARK: Leaving without a turn

    mutating func dropAged(at now: Duration, agenda: inout Agenda) {
        guard admitter.expiry(ofArrival: now) != nil else { return }
        buffer.lanes.keepAgeOrder()
        while let lane = lanes.oldest, let expiry = admitter.expiry(ofArrival: lane.queue.first.arrival) {
            guard expiry <= now, let (run, _) = buffer.removeOldest() else { return agenda.wait.wake(at: expiry) }
            agenda.drop(run, from: lane, for: .age)
        }
    }

    mutating func dropAllWaiting(agenda: inout Agenda) {
        while let (run, lane) = buffer.removeOldest() { agenda.drop(run, from: lane, for: .intended) }
        arrivals.gate.restart()
    }

    /// Applies the policy to a lane's records that this process's pace allowed, but the store has not.
    mutating func disallow(_ lane: Lane, agenda: inout Agenda) throws(Failure) {
        try shed(buffer.disallow(lane), from: lane, agenda: &agenda)
    }

    mutating func leaveArrivalsUnsent(agenda: inout Agenda) {
        agenda.settle(arrivals.intake.trim(to: .nothing, fromFront: true), as: .unsent)
    }

    /// Settles the oldest records as unsent, in the order of the input. A full buffer takes many calls, so that it is
    /// never held twice.
    mutating func leaveSomeUnsent(agenda: inout Agenda) {
        var unsent: [Run] = []
        while unsent.count < 1024, let (run, _) = buffer.removeOldest() { unsent.append(run) }
        let end = buffer.isEmpty ? .max : unsent.last?.position ?? 0
        for lane in lanes.totalPassing.records > 0 ? lanes.all : [] {
            while !lane.passing.isEmpty, lane.passing.first.position < end {
                unsent += buffer.lanes.removePassing(within: Cost(records: lane.passing.first.count), from: lane)
            }
        }
        agenda.settle(unsent.sorted { $0.position < $1.position }, as: .unsent)
        if buffer.isEmpty { leaveArrivalsUnsent(agenda: &agenda) }
    }

    private var earlyRoom: Cost { buffer.roomForEarlyRecords(count: arrivals.intake.total.records) }

    /// Applies --unique and the overflow policy to the records of a replay that wait for their time.
    private mutating func shedEarlyRecords(in moment: Moment, agenda: inout Agenda) throws(Failure) {
        guard arrivals.holdsEarlyRecords, !moment.isAwaitingAnswer, arrivals.intake.times?.isSettled == true else {
            return
        }
        if buffer.keeping == .distinct {
            arrivals.intake.dropDuplicates(agenda: &agenda, besides: buffer.texts, in: buffer.lanes.sole)
        }
        guard buffer.capacity.overflow != .block else { return }
        let dropsOldest = buffer.capacity.overflow == .dropOldest
        let isOverfull = !arrivals.intake.isEmpty && !arrivals.intake.total.fits(in: earlyRoom)
        if dropsOldest, isOverfull, let (run, lane) = buffer.removeOldest() {
            try shed([run], from: lane, agenda: &agenda)
        }
        let excess = arrivals.intake.trim(to: earlyRoom.raised(to: .nothing), fromFront: dropsOldest)
        try shed(excess, from: lanes.sole, agenda: &agenda)
    }

    private func shed(_ excess: [Run], from lane: Lane?, agenda: inout Agenda) throws(Failure) {
        if buffer.capacity.overflow == .fail, let first = excess.first {
            agenda.settle(excess, as: .unsent)
            throw Failure(overflowAt: first.position)
        }
        for run in excess { agenda.drop(run, from: lane, for: buffer.overflowCause) }
    }
}
