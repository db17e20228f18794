import Messages
import Records
import Timing
import Units

/// Decides what becomes of each record that arrives: it is dropped, passes, or waits in the lane of its key.
struct Admitter {
    struct Settings {
        var maxAge: Time?
        var batch: Cost?
        var batchBoundaries: [Int] = []
        /// Whether a record that the rules allow may still wait for the records that follow it.
        var waitsToCollect = false
        var runsCommands = false
        /// Whether each key's drops are counted until they have been told.
        var talliesDrops = false
    }

    /// Where the next record belongs.
    enum Arrival {
        case record(costing: Cost, for: Lane)
        case passing(key: Bytes, size: Int)
        case keyWithoutRoom
        case none
    }

    let settings: Settings
    private var hasToldOfWaitingPass = false

    init(_ settings: Settings) {
        self.settings = settings
    }

    /// Moves records into the buffer, up to the first that may go at once.
    /// - Throws: What ends the input: an overflow under `-o fail`, or a time that cannot be read.
    mutating func admit(
        from arrivals: inout Arrivals, to buffer: inout Buffer, gate: borrowing Gate, in moment: Moment,
        agenda: inout Agenda
    ) throws(Failure) -> Activity {
        guard !moment.isAwaitingAnswer else { return .idle }
        let now = moment.now
        var activity = Activity.idle
        admitting: while true {
            switch try next(from: &arrivals, to: &buffer, isJoining: false, in: moment, agenda: &agenda) {
            case .none:
                break admitting
            case .passing(let key, let size):
                let admission = letPass(
                    key: key, size: size, from: &arrivals.intake, to: &buffer, at: now, agenda: &agenda)
                if admission == .done { activity = .acted }
                // No later record may go, or be marked as dropped, before this one. Only a batch reads on.
                guard admission == .done, settings.batch != nil else { break admitting }
            case .keyWithoutRoom:
                let admission = buffer.refuse(from: &arrivals.intake, to: nil, records: 1, agenda: &agenda)
                guard try isDone(admission, &arrivals, &buffer, at: now, agenda: &agenda) else { break admitting }
                activity = .acted
            case .record(let cost, let lane):
                if let parcel = takeAllowed(
                    costing: cost, from: &arrivals, for: lane, in: &buffer, gate: gate, in: moment)
                {
                    buffer.lanes.allow(parcel.count, in: lane)
                    buffer.append(parcel, to: lane)
                    if moment.hasFreeSlot { return .acted }
                } else {
                    let admission = buffer.admit(from: &arrivals.intake, to: lane, at: now, agenda: &agenda)
                    guard try isDone(admission, &arrivals, &buffer, at: now, agenda: &agenda) else { break admitting }
                }
                let hasBatchToGo =
                    buffer.lanes.gathering.hasFullBatch(lane) && moment.hasFreeSlot && lane.opening <= now
                if arrivals.holdsEarlyRecords || hasBatchToGo { return .acted }
                activity = .acted
            }
        }
        return agenda.hasSteps ? .acted : activity
    }

    /// Finds the next record that is not to be dropped at once, and drops those that are.
    /// Outside a draft, it finds none while the tally of drops is full.
    /// - Parameter isJoining: Whether a release is being drafted that the record could go with.
    @inline(__always)
    func next(
        from arrivals: inout Arrivals, to buffer: inout Buffer, isJoining: Bool, in moment: Moment, agenda: inout Agenda
    ) throws(Failure) -> Arrival {
        while isJoining || !agenda.isTallyFull,
            let front = try arrivals.takeUpFirst(isWayClear: isJoining || buffer.isEmpty, in: moment, agenda: &agenda)
        {
            if front.passes, !front.isUnwanted {
                return .passing(key: front.key, size: front.cost.bytes)
            } else if let (room, cause) = reasonToDrop(front, arrivals.intake, buffer, in: moment) {
                let lane = settings.talliesDrops ? buffer.makeLane(for: front.key, at: moment.now) : nil
                arrivals.intake.drop(within: room, from: lane, for: cause, agenda: &agenda)
            } else {
                return buffer.makeLane(for: front.key, at: moment.now).map { .record(costing: front.cost, for: $0) }
                    ?? .keyWithoutRoom
            }
        }
        return .none
    }

    /// Whether the buffer has dealt with a record. If the record is held, this asks to be woken when that could change.
    /// The arrivals and the buffer are `inout` only because the compiler would copy them for each record to lend them.
    func isDone(
        _ admission: Buffer.Admission, _ arrivals: inout Arrivals, _ buffer: inout Buffer, at now: Time,
        agenda: inout Agenda
    ) throws(Failure) -> Bool {
        switch admission {
        case .done:
            return true
        case .held:
            agenda.wait.wake(at: expiry(ofArrival: arrivals.intake.arrival))
            wakeAtExpiryOfKey(in: buffer, at: now, agenda: &agenda)
            return false
        case .overflowed:
            throw Failure(overflowAt: arrivals.intake.position)
        }
    }

    /// The first moment at which a record has waited too long.
    func expiry(ofArrival arrival: Time) -> Time? {
        settings.maxAge.map { arrival + $0 + .nanoseconds(1) }
    }

    private func wakeAtExpiryOfKey(in buffer: borrowing Buffer, at now: Time, agenda: inout Agenda) {
        if let expiry = buffer.lanes.keys.nextExpiry, expiry > now { agenda.wait.wake(at: expiry) }
    }

    /// A record that passes is never dropped, so without room it holds the input back under every policy.
    private mutating func letPass(
        key: Bytes, size: Int, from intake: inout Intake, to buffer: inout Buffer, at now: Time,
        agenda: inout Agenda
    ) -> Buffer.Admission {
        guard buffer.hasRoomToPass(recordOfSize: size) else { return .held }
        guard let lane = buffer.makeLane(for: key, at: now) else {
            wakeAtExpiryOfKey(in: buffer, at: now, agenda: &agenda)
            if !hasToldOfWaitingPass {
                agenda.add(
                    .notice(
                        "record \(intake.position) matches --pass, but has to wait until there is room for its key; raise --buffer-bytes"
                    ))
            }
            hasToldOfWaitingPass = true
            return .held
        }
        if let record = intake.take(within: .oneRecord) { buffer.lanes.appendPassing(record, to: lane) }
        return .done
    }

    /// How much of the intake is not to wait at all, and why.
    @inline(__always)
    private func reasonToDrop(_ front: Front, _ intake: borrowing Intake, _ buffer: borrowing Buffer, in moment: Moment)
        -> (Cost, DropCause)?
    {
        if front.isUnwanted || buffer.holds(front.text) { return (.oneRecord, .intended) }
        let skipped = moment.orders.skippedPosition - intake.position + 1
        if skipped > 0 { return (Cost(records: skipped), .intended) }
        guard let expiry = expiry(ofArrival: intake.arrival), expiry <= moment.now else { return nil }
        return (.unlimited, .age)
    }

    /// Takes the leading records that the pace allows now. They are about to go, or wait only for a job, and so must
    /// not count as overflow.
    @inline(__always)
    private func takeAllowed(
        costing cost: Cost, from arrivals: inout Arrivals, for lane: Lane, in buffer: inout Buffer,
        gate: borrowing Gate, in moment: Moment
    ) -> Parcel? {
        let now = moment.now
        guard !settings.waitsToCollect, lane.queue.count == lane.allowed || settings.runsCommands else { return nil }
        if moment.orders.hurries(arrivals.intake.position) {
            return buffer.isEmpty && moment.hasFreeSlot ? arrivals.intake.take(within: .oneRecord) : nil
        }
        guard lane.opening <= now else { return nil }
        let contender = arrivals.contender(costing: cost, in: lane, gathering: buffer.lanes.gathering)
        guard gate.allows(contender, at: now) else { return nil }
        if moment.hasFreeSlot, buffer.lanes.mayStart(lane) {
            let isFirstInLine = lane.queue.isEmpty && buffer.lanes.nextReady == nil
            return isFirstInLine ? arrivals.intake.take(within: .oneRecord) : nil
        }
        guard settings.runsCommands else { return nil }

        let room = gate.roomToAwaitSlot(
            for: contender, under: lane.schedule, started: Int(lane.load.errands),
            allowedElsewhere: buffer.lanes.allowed - lane.allowed, at: now)
        // The records that already wait have the first right to that room.
        buffer.lanes.allow(max(min(room.records, lane.queue.count) - lane.allowed, 0), in: lane)
        guard lane.queue.count == lane.allowed else { return nil }
        return arrivals.intake.take(within: buffer.bound(room - lane.queue.total))
    }
}

extension Failure {
    init(overflowAt position: Int) {
        let way = "raise --buffer or --buffer-bytes, or choose another --overflow"
        self.init("record \(position) did not fit into the buffer; \(way)", status: .overflow)
    }
}
