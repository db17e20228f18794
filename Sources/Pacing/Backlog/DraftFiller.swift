import Messages
import Records
import Timing
import Units

/// Puts the contender's records into its draft, and any other records that may go with them.
struct DraftFiller {
    private enum Filling {
        case hasRoom
        case isBlocked
    }

    let admitter: Admitter
    let moment: Moment

    func fill(
        _ draft: inout Draft, from arrivals: inout Arrivals, _ buffer: inout Buffer, gate: borrowing Gate,
        agenda: inout Agenda
    )
        throws(Failure)
    {
        let lane = draft.shares[0].lane
        buffer.lanes.checkOut(lane, asIndex: 0)
        if draft.manner == .passing {
            let hasRival = buffer.lanes.nextReady != nil
            for parcel in buffer.lanes.removePassing(within: draft.room(inShare: 0), from: lane) {
                draft.add(parcel, from: lane)
            }
            // Reading on would put later records before a record that may go, or before the mark of a drop.
            guard !draft.isOneTurn, !hasRival, buffer.lanes.totalPassing.records == 0, !admitter.settings.talliesDrops,
                !admitter.settings.waitsToCollect
            else { return }
            try addFurtherPassing(to: &draft, &arrivals, &buffer, agenda: &agenda)
        } else if draft.isOneTurn {
            defer { fillOneTurn(&draft, from: lane, in: &buffer) }
            if draft.isBatch { try gather(draft.room, in: lane, from: &arrivals, &buffer, agenda: &agenda) }
        } else {
            guard fillFromLanes(&draft, in: &buffer, arrivals: arrivals, gate: gate) == .hasRoom,
                buffer.lanes.gathering.debounce == nil
            else { return }
            try fillFromArrivals(&draft, &arrivals, &buffer, gate: gate, agenda: &agenda)
        }
    }

    /// Takes in what has been read until a lane holds a full batch, as far as that overflows no other lane.
    func gather(
        _ batch: Cost, in target: Lane, from arrivals: inout Arrivals, _ buffer: inout Buffer, agenda: inout Agenda
    )
        throws(Failure)
    {
        while buffer.lanes.gathering.debounce == nil, target.queue.count < batch.records,
            case .record(_, let lane) = try admitter.next(
                from: &arrivals, to: &buffer, isJoining: true, in: moment, agenda: &agenda)
        {
            let room = lane === target ? batch - lane.queue.total : buffer.makeRoom(in: lane, at: moment.now)
            guard let parcel = arrivals.intake.take(within: room) else { return }
            buffer.append(parcel, to: lane)
        }
    }

    /// Adds the lane's further records that pass, for as long as the records between them have to wait anyway.
    private func addFurtherPassing(
        to draft: inout Draft, _ arrivals: inout Arrivals, _ buffer: inout Buffer, agenda: inout Agenda
    )
        throws(Failure)
    {
        let lane = draft.shares[0].lane
        while draft.room(inShare: 0).records > 0 {
            switch try admitter.next(from: &arrivals, to: &buffer, isJoining: true, in: moment, agenda: &agenda) {
            case .passing(let key, _):
                guard buffer.lanes.lane(for: key) === lane,
                    let cost = arrivals.intake.move(within: draft.room(inShare: 0), to: &draft.parcels)
                else { return }
                draft.count(cost, from: lane)
            case .record(_, let other) where other.opening > draft.start:
                let admission = buffer.admit(from: &arrivals.intake, to: other, at: moment.now, agenda: &agenda)
                guard try admitter.isDone(admission, &arrivals, &buffer, at: moment.now, agenda: &agenda) else {
                    return
                }
            case .record, .keyWithoutRoom, .none:
                return
            }
        }
    }

    private func fillOneTurn(_ draft: inout Draft, from lane: Lane, in buffer: inout Buffer) {
        // Records that came after a debounce's quiet have to have their own.
        if lane.quieted > 0, draft.manner == .paced, buffer.lanes.gathering.endOfQuiet(in: lane) > draft.start {
            draft.room.records = min(draft.room.records, lane.quieted)
        }
        let end = lane.queue.isEmpty ? .max : boundary(after: lane.queue.first.position)
        while !lane.queue.isEmpty, lane.queue.first.position < end,
            let parcel = buffer.remove(within: draft.room, from: lane)
        {
            draft.add(parcel, from: lane)
        }
    }

    private func boundary(after position: Int) -> Int {
        let boundaries = admitter.settings.batchBoundaries
        return boundaries.dropFirst(boundaries.countOfLeading { $0 <= position }).first ?? .max
    }

    /// Adds waiting records, oldest first, until one of them cannot go or no lane is ready.
    private func fillFromLanes(
        _ draft: inout Draft, in buffer: inout Buffer, arrivals: borrowing Arrivals, gate: borrowing Gate
    ) -> Filling {
        var next: Lane? = draft.shares[0].lane
        while let lane = next {
            guard
                let room = draft.room(in: lane)
                    ?? join(arrivals.timed(buffer.lanes.contender(in: lane)), to: &draft, in: buffer, gate: gate),
                lane.queue.first.firstCost.fits(in: draft.room)
            else { return .isBlocked }
            if let parcel = buffer.remove(within: room, from: lane) {
                draft.add(parcel, from: lane)
                if !lane.queue.isEmpty, draft.room(in: lane)?.records != 0 { buffer.lanes.offerAgain(lane) }
            }
            buffer.lanes.advance(to: draft.start)
            next = buffer.lanes.nextReady
        }
        return .hasRoom
    }

    /// Adds arriving records that may go, so that they never wait, and puts the records between them into their lanes.
    private func fillFromArrivals(
        _ draft: inout Draft, _ arrivals: inout Arrivals, _ buffer: inout Buffer, gate: borrowing Gate,
        agenda: inout Agenda
    )
        throws(Failure)
    {
        while draft.room.records > 0,
            case .record(let firstCost, let lane) = try admitter.next(
                from: &arrivals, to: &buffer, isJoining: true, in: moment, agenda: &agenda),
            firstCost.fits(in: draft.room)
        {
            if lane.queue.isEmpty, lane.opening <= draft.start,
                let room = draft.room(in: lane)
                    ?? join(
                        arrivals.contender(costing: firstCost, in: lane, gathering: buffer.lanes.gathering), to: &draft,
                        in: buffer, gate: gate),
                let cost = arrivals.intake.move(within: room, to: &draft.parcels)
            {
                draft.count(cost, from: lane)
                continue
            }
            // A lane that has used its turn in this release can be judged only once it has been charged.
            guard lane.indexInDraft == nil else { return }
            let admission = buffer.admit(from: &arrivals.intake, to: lane, at: moment.now, agenda: &agenda)
            guard try admitter.isDone(admission, &arrivals, &buffer, at: moment.now, agenda: &agenda) else { return }
        }
    }

    /// Has a lane join a draft if its rules allow the claim, and returns what the lane may give.
    @inline(__always)
    private func join(_ contender: Contender, to draft: inout Draft, in buffer: borrowing Buffer, gate: borrowing Gate)
        -> Cost?
    {
        guard let share = gate.share(of: contender, under: contender.lane.schedule, in: draft) else { return nil }
        buffer.lanes.checkOut(contender.lane, asIndex: draft.shares.count)
        draft.shares.append(share)
        return draft.room(in: contender.lane)
    }
}

extension Draft {
    fileprivate func room(in lane: Lane) -> Cost? { lane.indexInDraft.map { room(inShare: Int($0)) } }
    fileprivate mutating func add(_ parcel: Parcel, from lane: Lane) {
        add(parcel, toShare: Int(lane.indexInDraft ?? 0))
    }
    fileprivate mutating func count(_ cost: Cost, from lane: Lane) { count(cost, inShare: Int(lane.indexInDraft ?? 0)) }
}
