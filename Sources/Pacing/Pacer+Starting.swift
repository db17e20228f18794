import Messages
import Records
import Timing

/// The start of an attempt, and the turn that it takes.
extension Pacer {
    func key(of lane: Lane) -> [UInt8]? { plan.hasKeys ? Array(lane.key.bytes) : nil }

    /// What one turn costs, however many records it carries.
    func turnCost(_ cost: Cost) -> Cost {
        plan.batch == nil ? cost : cost.capped(by: .oneRecord)
    }

    mutating func start(_ draft: Draft) {
        var draft = draft
        let refusals = removeRefused(from: &draft)
        if draft.runs.isEmpty {
            for entry in draft.entries { leave(entry.lane) }
        } else {
            lastJobNumber += 1
            let lane = draft.entries[0].lane
            lane.jobs += 1
            let job = Job(
                number: lastJobNumber, runs: draft.runs, lane: lane, began: draft.start,
                passes: draft.manner == .passing, notes: takeNotes(from: lane))
            jobs.append(job)
            attempt(jobs.count - 1, as: draft)
        }
        // The failures are counted in the order of the input, in which refused records lie among the job's own.
        let job = lastJobNumber
        var accepted = draft.runs[...]
        for (record, failure) in refusals {
            let before = accepted.prefix { $0.position < record.position }
            if !before.isEmpty { failures.noteRecord(of: job) }
            accepted = accepted.dropFirst(before.count)
            refuse(record, because: failure, at: draft.start)
        }
        if !accepted.isEmpty, plan.jobs != nil { failures.noteRecord(of: job) }
    }

    /// Fails a lane's first record if it cannot be delivered, so that no turn is waited for on its account.
    mutating func refuseFirst(of lane: Lane, at now: Duration) -> Bool {
        guard mayObject, exchange(&lastExamined, with: lane.queue.first.position) != lane.queue.first.position,
            let failure = objection(to: lane.queue.first), let record = buffer.remove(within: .oneRecord, from: lane)
        else { return false }
        buffer.lanes.file(lane)
        refuse(record, because: failure, at: now)
        return true
    }

    var mayObject: Bool { output.objection != nil || plan.labels.cost != nil }

    /// Why the first record of a run cannot go at all, if so.
    private func objection(to run: Run) -> Failure? {
        do {
            _ = try plan.labels.units(of: run.firstRecord)
            return output.objection?(run.shown.firstRecord).map { Failure($0, status: .commandFailed) }
        } catch {
            return error
        }
    }

    private mutating func refuse(_ record: Run, because failure: Failure, at now: Duration) {
        lastJobNumber += 1
        steps.add(
            .settle(Settlement(runs: [record], fate: .failed(failure), release: (lastJobNumber, now, attempts: 0))))
        if !record.isSecondTry, plan.jobs != nil { failures.noteRefusal() }
        haltIfTooManyFailures()
    }

    mutating func retry(_ index: Int, as draft: Draft) {
        var draft = draft
        draft.isRepeat = true
        draft.entries[0].cost = jobs[index].runs.cost
        attempt(index, as: draft)
    }

    private mutating func attempt(_ index: Int, as draft: Draft) {
        endRest(index)
        jobs[index].holdsSeen = jobs[index].lane.hold?.count ?? 0
        jobs[index].attempts += 1
        uncharged = draft
        let runs = plan.replay?.cutsTime == true ? jobs[index].runs.map(\.shown) : jobs[index].runs
        steps.add(
            .release(
                Release(
                    number: jobs[index].number, runs: runs, start: draft.start, attempt: jobs[index].attempts,
                    notes: jobs[index].notes)))
    }

    /// Takes out the records that the output cannot deliver. They fail alone, and take no turn.
    private func removeRefused(from draft: inout Draft) -> [(record: Run, failure: Failure)] {
        guard mayObject else { return [] }
        var refusals: [(Run, Failure)] = []
        for var run in exchange(&draft.runs, with: []) {
            while let record = run.removeFirst(records: 1) {
                if let failure = objection(to: record) {
                    refusals.append((record, failure))
                    draft.entries[0].cost -= record.cost
                } else {
                    draft.runs.join(record)
                }
            }
        }
        return refusals
    }

    /// Counts the latest release's turn, which ends now.
    mutating func charge(at now: Duration) {
        guard let draft = uncharged.take() else { return }
        let total = spendTurn(of: draft, at: now)
        steering.noteTurn()
        guard !draft.isRepeat else { return }
        if plan.replay != nil { timeline.keepUp(with: draft.allowedSince, at: now) }
        if let last = draft.runs.last { takenOffset = max(takenOffset, last.offset + last.size) }
        turnsLeft -= min(total.records, draft.runs.reduce(0) { $0 + ($1.isSecondTry ? 0 : $1.count) })
        if turnsLeft == 0 { end(.countReached) }
    }

    /// Tells every rule of the turn that a draft has taken, and returns what the turn cost.
    @discardableResult
    mutating func spendTurn(of draft: Draft, at now: Duration) -> Cost {
        func spend(_ cost: Cost, on claim: Claim, in schedule: inout Schedule, isHindered: Bool) {
            let charge = Charge(Claim(claim.cost, since: isHindered ? now : claim.since), cost: cost, ended: now)
            switch draft.manner {
            case .paced: schedule.spend(charge)
            case .hurried: schedule.spendOutOfTurn(charge)
            case .passing: schedule.spendUnderLimits(charge)
            }
        }
        // A write that had to wait for its reader is not the rules' to make up.
        let isHindered = isHindered && plan.jobs == nil || output.waitsForReader
        var total = Cost.nothing
        for entry in draft.entries {
            let cost = turnCost(entry.cost)
            if cost.records > 0 {
                entry.lane.changeSchedule { spend(cost, on: entry.claim, in: &$0, isHindered: isHindered) }
            }
            total += cost
            leave(entry.lane)
        }
        spend(total, on: draft.claim, in: &overall, isHindered: isHindered)
        store?.spend()
        remember(draft, total: total, at: now)
        return total
    }

    private mutating func leave(_ lane: Lane) {
        lane.entry = nil
        buffer.lanes.countHistory(of: lane)
        buffer.lanes.file(lane)
    }

}
