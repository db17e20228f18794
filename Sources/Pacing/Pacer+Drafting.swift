import Records
import Timing

/// Putting a release together.
extension Pacer {

    func makeDraft(for contender: Contender, at start: Duration) -> Draft {
        // Time that the rules over all lanes cost is not a lane's to make up, nor the other way round.
        let opening = overall.earliest(for: Claim(contender.claim.cost, since: .distantPast))
        let ownClaim = unhindered(Claim(contender.claim.cost, since: max(contender.claim.since, min(opening, start))))
        let claim = unhindered(Claim(contender.claim.cost, since: contender.time))
        let allowedSince = max(
            contender.time, opening, store?.expected ?? .zero, plan.arrivesWhenDue ? .zero : timeline.lastDue)
        var draft = Draft(start: start, claim: claim, allowedSince: allowedSince, manner: contender.manner)
        let lane = contender.lane
        if releasesByTurn || contender.manner != .paced {
            draft.room = roomInOneTurn(for: claim, in: lane, at: start)
            if plan.isWeighed, let granted = store?.bid?.cost {
                draft.room = draft.room.capped(by: Cost(bytes: granted.bytes, units: granted.units))
            }
            draft.join(contender.lane, claim: ownClaim, room: .unlimited)
        } else {
            draft.room = overall.allowance(for: claim, at: start).capped(by: output.room).capped(
                by: Cost(records: turnsLeft))
            draft.join(
                contender.lane, claim: ownClaim,
                room: lane.schedule.allowance(for: ownClaim, at: start).raised(to: claim.cost))
        }
        draft.room = draft.room.raised(to: claim.cost)
        return draft
    }

    /// A rate does not cut one turn short, but waits the longer after it.
    func roomInOneTurn(for claim: Claim, in lane: Lane, at start: Duration) -> Cost {
        var limits = overall.allowanceUnderLimits(for: claim, at: start).capped(
            by: lane.schedule.allowanceUnderLimits(for: claim, at: start))
        limits.records = .max
        return (steering.steps > 0 ? .oneRecord : plan.batch ?? .oneRecord).capped(by: output.batch).capped(by: limits)
    }

    mutating func fill(_ draft: inout Draft, beginningWith first: Lane) {
        if plan.batch != nil, plan.debounce == nil { gather(draft.room, in: first, at: draft.start) }
        guard !releasesByTurn, draft.manner == .paced else {
            buffer.lanes.withdraw(first)
            // What came after the quiet has to have its own.
            if first.quieted > 0, draft.manner == .paced, buffer.lanes.endOfQuiet(in: first) > draft.start {
                draft.room.records = min(draft.room.records, first.quieted)
            }
            while let run = buffer.remove(within: draft.room, from: first) { draft.add(run, from: first) }
            return
        }
        var next: Lane? = first
        while let lane = next {
            guard let room = draft.room(in: lane) ?? join(lane, with: buffer.lanes.claim(of: lane), to: &draft),
                lane.queue.first.firstCost.fits(in: draft.room)
            else { return }
            buffer.lanes.withdraw(lane)
            if let run = buffer.remove(within: room, from: lane) {
                draft.add(run, from: lane)
                if !lane.queue.isEmpty, draft.room(in: lane)?.records != 0 { buffer.lanes.markReady(lane) }
            }
            next = buffer.lanes.next(at: draft.start).flatMap { $0.place == .ready ? $0 : nil }
        }
        if plan.debounce == nil { fillFromIntake(&draft) }
    }

    /// Lets records that may go do so without ever waiting, and puts those between them in their lanes.
    private mutating func fillFromIntake(_ draft: inout Draft) {
        while draft.room.records > 0, case .bound(let lane) = nextArrival(at: draft.start, isJoining: true) {
            guard intake.label.cost.fits(in: draft.room) else { return }
            if lane.queue.isEmpty, lane.opening <= draft.start,
                let room = draft.room(in: lane) ?? join(lane, with: lanesClaim, to: &draft),
                let cost = intake.move(within: room, to: &draft.runs)
            {
                draft.count(cost, from: lane)
            } else {
                // A lane that has just used its turn is judged when that has been counted.
                guard lane.entry == nil, take(buffer.admit(from: &intake, to: lane, at: draft.start, steps: &steps))
                else { return }
            }
        }
    }

    /// Has a lane join a draft if its rules allow the claim, and returns what it may give.
    @inline(__always)
    private func join(_ lane: Lane, with claim: Claim, to draft: inout Draft) -> Cost? {
        let claim = unhindered(claim)
        guard lane.schedule.earliest(for: claim) <= draft.start else { return nil }
        let since = overall.rules.limits.isEmpty ? claim.since : max(claim.since, draft.entries[0].claim.since)
        let own = Claim(claim.cost, since: since)
        draft.join(lane, claim: own, room: lane.schedule.allowance(for: own, at: draft.start))
        return draft.room(in: lane)
    }

    /// Takes in what has been read until a lane holds a full batch, as far as that overflows no other.
    mutating func gather(_ batch: Cost, in target: Lane, at now: Duration) {
        while target.queue.count < batch.records, case .bound(let lane) = nextArrival(at: now, isJoining: true) {
            let room = lane === target ? batch - lane.queue.total : buffer.space(in: lane, at: now)
            guard let run = intake.take(within: room) else { return }
            buffer.append(run, to: lane)
        }
    }
}
