import Messages
import Records
import Timing
import Units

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
    var oldestArrival: Time? {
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

    mutating func receive(_ parcels: [Parcel]) throws(Failure) {
        for parcel in parcels {
            if buffer.unpinBlocks(beforeOneOfSize: parcel.pinnedSize) == .acted, arrivals.holdsEarlyRecords {
                arrivals.intake.compact()
            }
            arrivals.intake.append(parcel)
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
    mutating func prepareForRelease(gate: borrowing Gate, in moment: Moment, agenda: inout Agenda)
        throws(Failure) -> Activity
    {
        if buffer.lanes.gathering.debounce != nil, try admit(gate: gate, in: moment, agenda: &agenda) == .acted {
            return .acted
        }
        if arrivals.isReplay { _ = try arrivals.takeUpFirst(isWayClear: buffer.isEmpty, in: moment, agenda: &agenda) }
        return .idle
    }

    mutating func admit(gate: borrowing Gate, in moment: Moment, agenda: inout Agenda) throws(Failure)
        -> Activity
    {
        if try admitter.admit(from: &arrivals, to: &buffer, gate: gate, in: moment, agenda: &agenda) == .acted {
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
        if moment.orders.isHurrying || moment.awaitedPosition != nil { buffer.lanes.keepAgeOrder() }
        buffer.lanes.advance(to: moment.now)
    }

    func nextWaiting(in moment: Moment) -> Contender? {
        let orders = moment.orders
        if let awaited = moment.awaitedPosition {
            guard let lane = lanes.oldest, lane.queue.first.position <= awaited, lanes.mayStart(lane) else {
                return nil
            }
        }
        if lanes.gathering.isMadeOnDemand, buffer.isEmpty, arrivals.intake.isEmpty, let lane = lanes.sole {
            guard lanes.mayStart(lane) else { return nil }
            let claim = Claim(Cost(records: 1, bytes: 1, units: 0), since: .zero)
            return Contender(.unmade, in: lane, claim: claim, orders.manner(ofRecordAt: .max), under: lane.schedule)
        }
        if orders.isHurrying, let lane = lanes.oldest, orders.hurries(lane.queue.first.position), lanes.mayStart(lane) {
            let claim = Claim(lane.queue.first.firstCost, since: lane.queue.first.arrival)
            return arrivals.timed(
                Contender(
                    .waiting, in: lane, at: lane.queue.first.position, claim: claim, .hurried, under: lane.schedule))
        }
        return (moment.awaitedPosition == nil ? lanes.next : lanes.oldest).map {
            arrivals.timed(lanes.contender(in: $0))
        }
    }

    var nextPassing: Contender? {
        lanes.nextPassing.map {
            Contender(
                .passing, in: $0, at: $0.passing.first.position, claim: $0.passingClaim, .passing, under: $0.schedule)
        }
    }

    mutating func changeSpeed(doublings: Int, at now: Time) {
        arrivals.clock.changeSpeed(doublings: doublings, at: now)
    }

    // MARK: Going out

    /// Lets a replay see how late a release is, so that it can tell a stall.
    mutating func noteProgress(of draft: Draft, at now: Time) {
        if arrivals.isReplay { arrivals.clock.noteProgress(allowedAt: draft.allowedSince, at: now) }
    }

    mutating func removeFirst(from lane: Lane) -> Parcel? { buffer.remove(within: .oneRecord, from: lane) }

    mutating func fill(_ draft: inout Draft, gate: borrowing Gate, in moment: Moment, agenda: inout Agenda)
        throws(Failure)
    {
        try DraftFiller(admitter: admitter, moment: moment).fill(
            &draft, from: &arrivals, &buffer, gate: gate, agenda: &agenda)
    }

    mutating func gather(_ batch: Cost, in lane: Lane, in moment: Moment, agenda: inout Agenda) throws(Failure) {
        try DraftFiller(admitter: admitter, moment: moment).gather(
            batch, in: lane, from: &arrivals, &buffer, agenda: &agenda)
    }

    /// Charges each lane of a release for its part, and takes the lanes back into the order.
    mutating func charge(_ draft: Draft, at now: Time) {
        for share in draft.shares {
            buffer.lanes.checkIn(share.lane) { schedule in
                guard share.cost.records > 0 else { return }
                schedule.spend(Charge(share.claim, cost: draft.turnCost(of: share), ended: now), draft.manner)
            }
        }
    }

    // MARK: Leaving without a turn

    mutating func dropAged(at now: Time, agenda: inout Agenda) {
        guard admitter.expiry(ofArrival: now) != nil else { return }
        buffer.lanes.keepAgeOrder()
        while let lane = lanes.oldest, let expiry = admitter.expiry(ofArrival: lane.queue.first.arrival) {
            guard expiry <= now, let (parcel, _) = buffer.removeOldest() else { return agenda.wait.wake(at: expiry) }
            agenda.drop(parcel, from: lane, for: .age)
        }
    }

    mutating func dropAllWaiting(agenda: inout Agenda) {
        while let (parcel, lane) = buffer.removeOldest() { agenda.drop(parcel, from: lane, for: .intended) }
        arrivals.clock.restart()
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
        var unsent: [Parcel] = []
        while unsent.count < 1024, let (parcel, _) = buffer.removeOldest() { unsent.append(parcel) }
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
        if dropsOldest, isOverfull, let (parcel, lane) = buffer.removeOldest() {
            try shed([parcel], from: lane, agenda: &agenda)
        }
        let excess = arrivals.intake.trim(to: earlyRoom.raised(to: .nothing), fromFront: dropsOldest)
        try shed(excess, from: lanes.sole, agenda: &agenda)
    }

    private func shed(_ excess: [Parcel], from lane: Lane?, agenda: inout Agenda) throws(Failure) {
        if buffer.capacity.overflow == .fail, let first = excess.first {
            agenda.settle(excess, as: .unsent)
            throw Failure(overflowAt: first.position)
        }
        for parcel in excess { agenda.drop(parcel, from: lane, for: buffer.overflowCause) }
    }
}
