import Flow
import Messages
import Records
import Timing

/// The way from the buffer to the output.
extension Pacer {
    /// Who is next in line for a turn.
    private struct Contender {
        enum Kind {
            case waiting
            case retry(index: Int)
            /// A record that has yet to be made.
            case unmade
        }

        let kind: Kind
        let lane: Lane
        let claim: Claim
        let isHurried: Bool

        /// When the lane's own rules allow it.
        var time: Duration {
            isHurried ? lane.schedule.earliestUnderLimits(for: claim) : lane.schedule.earliest(for: claim)
        }
    }

    var hasFreeJob: Bool { condition == .ready && jobs.count < min(plan.jobs?.count ?? 1, output.jobs) }

    /// Whether a release is one turn, rather than all the records that may go.
    private var releasesByTurn: Bool { plan.batch != nil || plan.jobs != nil || store != nil }

    /// Under an interval lateness is never made up, so a release is handed over early enough to get it ready.
    private var headStart: Duration {
        if case .interval(let length) = buffer.lanes.rules.pace { min(length / 200, longestHeadStart) } else { .zero }
    }

    func unhindered(_ claim: Claim) -> Claim {
        Claim(claim.cost, since: max(claim.since, unhinderedSince))
    }

    /// Starts a release if one may go, and otherwise notes when one may. Says whether it did something.
    mutating func release(at now: Duration) -> Bool {
        guard condition == .ready, uncharged == nil, let contender = nextContender(at: now) else { return false }
        if case .waiting = contender.kind, refuseFirst(of: contender.lane, at: now) { return true }
        if let limit = plan.rules.limit(exceededBy: contender.claim.cost), case .waiting = contender.kind {
            let (record, size) = (contender.lane.queue.first.position, contender.claim.cost.bytes.counting("byte"))
            end(.failed(Failure("record \(record) has \(size), more than --limit \(limit.spelled) ever allows")))
            return true
        }
        let claim = Claim(contender.claim.cost, since: max(contender.time, unhinderedSince))
        let time = contender.isHurried ? overall.earliestUnderLimits(for: claim) : overall.earliest(for: claim)
        guard isTurn(at: time, now: now) else { return !steps.isEmpty }
        var draft = makeDraft(for: contender, at: max(time, now))
        switch contender.kind {
        case .unmade:
            let room = draft.room(in: contender.lane) ?? .oneRecord
            contender.lane.entry = nil
            read(Demand(records: room.records, bytes: room.bytes))
        case .retry(let index):
            retry(index, as: draft)
        case .waiting:
            if plan.replay != nil { timeline.keepUp(with: draft.allowedSince, at: now) }
            fill(&draft, beginningWith: contender.lane)
            start(draft)
        }
        return true
    }

    private mutating func nextContender(at now: Duration) -> Contender? {
        let fresh = isOpen && hasFreeJob ? nextFresh(at: now) : nil
        guard !steering.isPaused || steering.steps > 0, plan.jobs != nil else { return fresh }
        let retries = jobs.indices.compactMap { index in
            jobs[index].rest.map { rest in
                let claim = Claim(turnCost(jobs[index].runs.cost), since: rest.until)
                return Contender(
                    kind: .retry(index: index), lane: jobs[index].lane, claim: claim, isHurried: steering.steps > 0)
            }
        }
        guard let retry = retries.first(where: { $0.time <= now }) ?? retries.min(by: { $0.time < $1.time }) else {
            return fresh
        }
        return fresh.map { max($0.time, now) < retry.time } == true ? fresh : retry
    }

    private mutating func nextFresh(at now: Duration) -> Contender? {
        if plan.isMadeOnDemand, buffer.isEmpty, intake.isEmpty, let lane = buffer.lanes.sole {
            guard !steering.isPaused || steering.steps > 0 else { return nil }
            let claim = Claim(Cost(records: 1, bytes: 1), since: .zero)
            return Contender(kind: .unmade, lane: lane, claim: claim, isHurried: steering.steps > 0)
        }
        if steering.isHurrying, let lane = buffer.lanes.oldest(), steering.hurries(lane.queue.first.position) {
            let claim = Claim(lane.queue.first.firstCost, since: lane.queue.first.arrival)
            return Contender(kind: .waiting, lane: lane, claim: claim, isHurried: true)
        }
        guard !steering.isPaused, let lane = buffer.lanes.next(at: now) else { return nil }
        return Contender(kind: .waiting, lane: lane, claim: buffer.lanes.claim(of: lane), isHurried: false)
    }

    /// Says whether a record that the rules allow at `time` may go now, and otherwise sees to what has to come first.
    private mutating func isTurn(at time: Duration, now: Duration) -> Bool {
        let early = time - headStart
        switch store?.advice(readyAt: time, at: now) ?? (early <= now ? .go : .wait(until: early)) {
        case .go: return true
        case .wait(let time): wake(at: time)
        case .ask(let question): steps.add(.ask(question))
        case .awaitAnswer: break
        }
        let expected = max(time, store?.expected ?? time)
        nextRelease = min(expected, nextRelease ?? expected)
        return false
    }

    // MARK: Putting a release together

    private func makeDraft(for contender: Contender, at start: Duration) -> Draft {
        // Time that the rules over all lanes cost is not a lane's to make up, nor the other way round.
        let opening = overall.earliest(for: Claim(contender.claim.cost, since: .distantPast))
        let ownClaim = unhindered(Claim(contender.claim.cost, since: max(contender.claim.since, min(opening, start))))
        let claim = unhindered(Claim(contender.claim.cost, since: contender.time))
        let allowedSince = max(
            contender.time, opening, store?.expected ?? .zero, plan.arrivesWhenDue ? .zero : timeline.lastDue)
        var draft = Draft(start: start, claim: claim, allowedSince: allowedSince, isHurried: contender.isHurried)
        let lane = contender.lane
        if releasesByTurn || contender.isHurried {
            // A rate does not cut one turn short, but waits the longer after it.
            var limits = overall.allowanceUnderLimits(for: claim, at: start)
                .capped(by: lane.schedule.allowanceUnderLimits(for: claim, at: start))
            limits.records = .max
            draft.room = (steering.steps > 0 ? .oneRecord : plan.batch ?? .oneRecord).capped(by: output.batch).capped(
                by: limits)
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

    private mutating func fill(_ draft: inout Draft, beginningWith first: Lane) {
        if plan.batch != nil, plan.debounce == nil { gather(draft.room, in: first, at: draft.start) }
        guard !releasesByTurn, !draft.isHurried else {
            buffer.lanes.withdraw(first)
            // What came after the quiet has to have its own.
            if first.quieted > 0, !draft.isHurried, buffer.lanes.endOfQuiet(in: first) > draft.start {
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
        while draft.room.records > 0, case (let label, let lane?)? = nextArrival(at: draft.start, isJoining: true) {
            guard label.cost.fits(in: draft.room) else { return }
            if lane.queue.isEmpty, lane.opening <= draft.start,
                let room = draft.room(in: lane) ?? join(lane, with: lanesClaim(label), to: &draft),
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
    private func join(_ lane: Lane, with claim: Claim, to draft: inout Draft) -> Cost? {
        let claim = unhindered(claim)
        guard lane.schedule.earliest(for: claim) <= draft.start else { return nil }
        let since = overall.rules.limits.isEmpty ? claim.since : max(claim.since, draft.entries[0].claim.since)
        let own = Claim(claim.cost, since: since)
        draft.join(lane, claim: own, room: lane.schedule.allowance(for: own, at: draft.start))
        return draft.room(in: lane)
    }

    /// Takes in what has been read until a lane holds a full batch, as far as that overflows no other.
    private mutating func gather(_ batch: Cost, in target: Lane, at now: Duration) {
        while target.queue.count < batch.records, case (_, let lane?)? = nextArrival(at: now, isJoining: true) {
            let room = lane === target ? batch - lane.queue.total : buffer.space(in: lane, at: now)
            guard let run = intake.take(within: room) else { return }
            buffer.append(run, to: lane)
        }
    }
}
