import Flow
import Messages
import Records
import Timing

/// Who goes next, and when.
extension Pacer {
    /// Who is next in line for a turn.
    struct Contender {
        enum Kind {
            case waiting
            case passing(position: Int)
            case retry(index: Int)
            /// A record that has yet to be made.
            case unmade
        }

        let kind: Kind
        let lane: Lane
        let claim: Claim
        let manner: Manner

        /// When the lane's own rules allow it.
        var time: Duration {
            manner == .paced ? lane.schedule.earliest(for: claim) : lane.schedule.earliestUnderLimits(for: claim)
        }
    }

    var hasFreeJob: Bool { condition == .ready && jobs.count - jobsAside < min(plan.jobs?.count ?? 1, output.jobs) }

    /// Whether a release is one turn, rather than all the records that may go.
    var releasesByTurn: Bool {
        plan.batch != nil || plan.jobs != nil || store != nil || mayObject || plan.hasKeys && plan.dropMarks != nil
    }

    /// Under an interval lateness is never made up, so a release is handed over early enough to get it ready.
    /// After a long sleep the caches are cold, and that takes longer.
    private var headStart: Duration {
        if case .interval(let length) = buffer.lanes.rules.pace {
            min(length / (length < .milliseconds(5) ? 200 : 80), longestHeadStart)
        } else {
            .zero
        }
    }

    func unhindered(_ claim: Claim) -> Claim {
        Claim(claim.cost, since: max(claim.since, unhinderedSince))
    }

    /// Starts a release if one may go, and otherwise notes when one may. Says whether it did something.
    mutating func release(at now: Duration) -> Bool {
        guard condition == .ready, uncharged == nil, let contender = nextContender(at: now) else { return false }
        if case .waiting = contender.kind, refuseFirst(of: contender.lane, at: now) { return true }
        if endIfTooLarge(contender) { return true }
        let claim = Claim(contender.claim.cost, since: max(contender.time, unhinderedSince))
        let time = contender.manner == .paced ? overall.earliest(for: claim) : overall.earliestUnderLimits(for: claim)
        guard isTurn(of: contender, at: time, now: now) else {
            noteWait(of: contender.lane, at: now)
            if plan.isWatched { hint(atWaitOf: contender, until: time, at: now) }
            return !steps.isEmpty
        }
        if mark(contender.lane, at: now) { return true }
        var draft = makeDraft(for: contender, at: max(time, now))
        switch contender.kind {
        case .unmade:
            let room = draft.room(in: contender.lane) ?? .oneRecord
            contender.lane.entry = nil
            read(Demand(records: room.records, bytes: room.bytes))
        case .passing:
            fillFromFastTrack(&draft, of: contender.lane)
            start(draft)
        case .retry(let index):
            retry(index, as: draft)
        case .waiting:
            if plan.replay != nil { timeline.keepUp(with: draft.allowedSince, at: now) }
            fill(&draft, beginningWith: contender.lane)
            start(draft)
        }
        return true
    }

    /// Ends the run at a record that a limit in bytes will never allow, and says whether it has.
    private mutating func endIfTooLarge(_ contender: Contender) -> Bool {
        guard
            let limit = buffer.lanes.rules.limit(exceededBy: contender.claim.cost)
                ?? overall.rules.limit(exceededBy: contender.claim.cost)
        else { return false }
        let position: Int
        switch contender.kind {
        case .waiting: position = contender.lane.queue.first.position
        case .passing(let own): position = own
        case .retry, .unmade: return false
        }
        let (size, option) = (
            contender.claim.cost.bytes.counting("byte"), plan.keyLimits.contains(limit) ? "--key-limit" : "--limit"
        )
        end(.failed(Failure("record \(position) has \(size), more than \(option) \(limit.spelled) ever allows")))
        return true
    }

    private mutating func nextContender(at now: Duration) -> Contender? {
        let paced = nextPaced(at: now)
        guard !fastTrack.isEmpty, isOpen, hasFreeJob, let passing = nextPassing(at: now) else { return paced }
        return paced.map { max($0.time, now) < passing.time } == true ? paced : passing
    }

    private mutating func nextPaced(at now: Duration) -> Contender? {
        let fresh = isOpen && hasFreeJob ? nextFresh(at: now) : nil
        guard !steering.isPaused || steering.steps > 0, plan.jobs != nil else { return fresh }
        let retries = jobs.indices.compactMap { index in
            jobs[index].rest.flatMap { rest -> Contender? in
                guard rest.kind == .inPlace || hasFreeJob, !isGivingWay(jobs[index]) else { return nil }
                let claim = Claim(turnCost(jobs[index].runs.cost), since: rest.until)
                return Contender(
                    kind: .retry(index: index), lane: jobs[index].lane, claim: claim,
                    manner: jobs[index].passes ? .passing : steering.steps > 0 ? .hurried : .paced)
            }
        }
        guard let retry = retries.first(where: { $0.time <= now }) ?? retries.min(by: { $0.time < $1.time }) else {
            return fresh
        }
        return fresh.map { max($0.time, now) < retry.time } == true ? fresh : retry
    }

    private mutating func nextFresh(at now: Duration) -> Contender? {
        if plan.isMadeOnDemand, buffer.isEmpty, intake.isEmpty, let lane = buffer.lanes.sole {
            guard !steering.isPaused || steering.steps > 0, buffer.lanes.mayStart(lane) else { return nil }
            let claim = Claim(Cost(records: 1, bytes: 1, units: 0), since: .zero)
            return Contender(kind: .unmade, lane: lane, claim: claim, manner: steering.steps > 0 ? .hurried : .paced)
        }
        if steering.isHurrying, let lane = buffer.lanes.oldest(), steering.hurries(lane.queue.first.position),
            buffer.lanes.mayStart(lane)
        {
            let claim = Claim(lane.queue.first.firstCost, since: lane.queue.first.arrival)
            return Contender(kind: .waiting, lane: lane, claim: claim, manner: .hurried)
        }
        guard !steering.isPaused, let lane = buffer.lanes.next(at: now) else { return nil }
        return Contender(kind: .waiting, lane: lane, claim: buffer.lanes.claim(of: lane), manner: .paced)
    }

    /// Says whether a record that the rules allow at `time` may go now, and otherwise sees to what has to come first.
    private mutating func isTurn(of contender: Contender, at time: Duration, now: Duration) -> Bool {
        let early = time - headStart
        let bid = store == nil ? nil : bid(for: contender, at: time, now: now)
        switch bid.flatMap({ store?.advice(on: $0, readyAt: time, at: now) })
            ?? (early <= now ? .go : .wait(until: early))
        {
        case .go: return true
        case .wait(let time): wake(at: time)
        case .ask(let question): steps.add(.ask(question))
        case .awaitAnswer: break
        }
        let expected = max(time, store?.expected ?? time)
        nextRelease = min(expected, nextRelease ?? expected)
        return false
    }

}
