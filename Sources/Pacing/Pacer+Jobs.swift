import Records
import Timing

/// A release from its start until its records are settled.
extension Pacer {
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
            jobs.append(Job(number: lastJobNumber, runs: draft.runs, lane: lane, began: draft.start))
            attempt(jobs.count - 1, as: draft)
        }
        for (record, reason) in refusals { refuse(record, because: reason, at: draft.start) }
    }

    /// Fails a lane's first record if it cannot be delivered, so that no turn is waited for on its account.
    mutating func refuseFirst(of lane: Lane, at now: Duration) -> Bool {
        guard let objection = output.objection,
            exchange(&lastExamined, with: lane.queue.first.position) != lane.queue.first.position,
            let reason = objection(lane.queue.first.shown.firstRecord),
            let record = buffer.remove(within: .oneRecord, from: lane)
        else { return false }
        buffer.lanes.file(lane)
        refuse(record, because: reason, at: now)
        return true
    }

    private mutating func refuse(_ record: Run, because reason: String, at now: Duration) {
        lastJobNumber += 1
        steps.add(
            .settle(
                Settlement(runs: [record], fate: .failed(reason: reason), release: (lastJobNumber, now, attempts: 0))))
        countFailure(of: [record])
    }

    mutating func retry(_ index: Int, as draft: Draft) {
        var draft = draft
        draft.isRepeat = true
        draft.entries[0].cost = jobs[index].runs.cost
        attempt(index, as: draft)
    }

    private mutating func attempt(_ index: Int, as draft: Draft) {
        jobs[index].rest = nil
        jobs[index].attempts += 1
        uncharged = draft
        let runs = plan.replay?.cutsTime == true ? jobs[index].runs.map(\.shown) : jobs[index].runs
        steps.add(.release(Release(number: jobs[index].number, runs: runs, start: draft.start)))
    }

    /// Takes out the records that the output cannot deliver. They fail alone, and take no turn.
    private func removeRefused(from draft: inout Draft) -> [(record: Run, reason: String)] {
        guard let objection = output.objection else { return [] }
        var refusals: [(Run, String)] = []
        for var run in exchange(&draft.runs, with: []) {
            while let record = run.removeFirst(records: 1) {
                if let reason = objection(record.shown.firstRecord) {
                    refusals.append((record, reason))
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
        func spend(_ cost: Cost, on claim: Claim, in schedule: inout Schedule, isHindered: Bool) {
            let charge = Charge(Claim(claim.cost, since: isHindered ? now : claim.since), cost: cost, ended: now)
            if draft.isHurried { schedule.spendOutOfTurn(charge) } else { schedule.spend(charge) }
        }
        // A write that had to wait for its reader is not the rules' to make up.
        let isHindered = isHindered && plan.jobs == nil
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
        remember(draft, at: now)
        steering.noteTurn()
        guard !draft.isRepeat else { return }
        if plan.replay != nil { timeline.keepUp(with: draft.allowedSince, at: now) }
        if let last = draft.runs.last { takenOffset = max(takenOffset, last.offset + last.size) }
        turnsLeft -= min(total.records, draft.runs.reduce(0) { $0 + ($1.isSecondTry ? 0 : $1.count) })
        if turnsLeft == 0 { end(.countReached) }
    }

    private mutating func leave(_ lane: Lane) {
        lane.entry = nil
        buffer.lanes.file(lane)
    }

    mutating func take(_ outcome: Outcome, ofJob number: Int, at now: Duration) {
        guard let index = jobs.firstIndex(where: { $0.number == number }) else { return }
        switch outcome {
        case .delivered:
            if plan.jobs == nil { charge(at: now) }
            settle(index, as: .released)
        case .killed where isInGrace:
            settle(index, as: .unsent)
        case .failed(let reason), .killed(let reason):
            guard let rules = plan.jobs, jobs[index].attempts <= rules.retries else {
                return fail(index, because: reason)
            }
            jobs[index].rest = (now + rules.delay(afterFailure: jobs[index].attempts), reason)
            if !allowsRetries { giveUpRetries() }
        case .comeBack(let delay, let reason):
            jobs[index].attempts -= 1
            jobs[index].rest = (now + delay, reason)
            if !allowsRetries { giveUpRetries() }
        case .cutShort(let delivered):
            var queue = RunQueue()
            for run in jobs[index].runs { queue.append(run) }
            let whole = queue.remove(within: Cost(records: delivered))
            if !whole.isEmpty { steps.add(jobs[index].settlement(of: whole, as: .released)) }
            settle(index, as: .unsent, runs: queue.remove(within: .unlimited))
        case .impossible(let failure):
            settle(index, as: .unsent)
            end(.failed(failure))
        }
    }

    mutating func take(_ answer: StoreAnswer) {
        store?.take(answer)
        switch answer {
        case .failed(let failure): end(.failed(failure))
        case .granted, .refused, .unreachable:
            // What this process's own pace allowed, the others' turns may not.
            let isGranted = if case .granted = answer { true } else { false }
            if !isGranted, isOpen, let lane = buffer.lanes.sole { shed(buffer.disallow(lane)) }
        }
    }

    /// Settles the jobs that rest: as failed if the run halts, and as unsent if it is cut off.
    mutating func giveUpRetries() {
        while let index = jobs.firstIndex(where: { $0.rest != nil }), let rest = jobs[index].rest {
            settle(index, as: isCutOff ? .unsent : .failed(reason: rest.reason))
        }
    }

    private mutating func fail(_ index: Int, because reason: String) {
        let runs = jobs[index].runs
        settle(index, as: .failed(reason: reason))
        countFailure(of: runs)
    }

    /// Records that failed in an earlier run as well must not keep the job from ever getting past them.
    private mutating func countFailure(of runs: [Run]) {
        if plan.jobs?.halts == true, !runs.allSatisfy(\.isSecondTry) { end(.halted) }
    }

    private mutating func settle(_ index: Int, as fate: Fate, runs: [Run]? = nil) {
        let job = jobs.remove(at: index)
        if runs?.isEmpty != true { steps.add(job.settlement(of: runs ?? job.runs, as: fate)) }
        job.lane.jobs -= 1
        if job.lane.place == nil, job.lane.entry == nil { buffer.lanes.file(job.lane) }
    }
}
