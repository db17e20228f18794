import Messages
import Records
import Timing

/// What the outcome of an attempt leads to: its records are settled, or rest until another.
extension Pacer {
    mutating func take(_ outcome: Outcome, ofJob number: Int, at now: Duration) {
        guard let index = jobs.lastIndex(where: { $0.number == number }) else { return }
        switch outcome {
        case .delivered:
            if plan.jobs == nil { charge(at: now) }
            settle(index, as: .released)
        case .attempted(let result, let wait):
            informYieldingJobs(of: result, of: jobs[index])
            take(result, namedWait: wait, of: index, at: now)
        case .comeBack(let delay, let reason):
            jobs[index].attempts -= 1
            rest(index, Job.Rest(kind: .inPlace, until: now + delay, reason: reason))
        case .cutShort(let delivered):
            // The reader may have seen any part of the write, so the rules count all of it.
            if let draft = uncharged.take() { spendTurn(of: draft, at: now) }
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

    private mutating func take(_ result: AttemptResult, namedWait: Duration?, of index: Int, at now: Duration) {
        if case .throttled = result {} else { noteAnswer(to: jobs[index], quotaReset: namedWait, at: now) }
        switch result {
        case .succeeded:
            failures.noteSuccess(of: jobs[index].number)
            settle(index, as: .released)
        case .failed(_, _, wasKilled: true) where isInGrace:
            settle(index, as: .unsent)
        case .failed(let reason, let mayRetry, _):
            (jobs[index].failures, jobs[index].throttles) = (jobs[index].failures + 1, 0)
            guard let rules = plan.jobs, mayRetry, jobs[index].failures <= rules.retries else {
                return fail(index, because: reason)
            }
            let until = now + rules.delay(afterFailure: jobs[index].failures)
            rest(index, Job.Rest(kind: rules.countPerKey == nil ? .inPlace : .aside, until: until, reason: reason))
        case .throttled(let reason):
            jobs[index].throttles += 1
            let wait = backOff(jobs[index], because: reason, for: namedWait, at: now)
            guard jobs[index].throttles < JobRules.mostThrottles else {
                return fail(index, because: "\(reason), \(JobRules.mostThrottles) times in a row")
            }
            rest(index, wait)
        }
    }

    // MARK: Resting

    private mutating func rest(_ index: Int, _ rest: Job.Rest) {
        jobs[index].rest = rest
        for run in jobs[index].runs.indices { jobs[index].runs[run].compact() }
        count(rest, of: jobs[index], times: 1)
        buffer.lanes.file(jobs[index].lane)
        if !allowsRetries { giveUpRetries() }
    }

    mutating func endRest(_ index: Int) {
        if let rest = jobs[index].rest.take() { count(rest, of: jobs[index], times: -1) }
    }

    private mutating func count(_ rest: Job.Rest, of job: Job, times: Int) {
        guard rest.kind != .inPlace else { return }
        jobsAside += times
        buffer.outside += job.runs.size * times
        if rest.kind == .throttled { job.lane.throttled += Int32(times) }
    }

    /// Settles the jobs that rest: as failed if the run halts, and as unsent if it is cut off or they were throttled.
    mutating func giveUpRetries() {
        while let index = jobs.firstIndex(where: { $0.rest != nil }), let rest = jobs[index].rest {
            endRest(index)
            settle(
                index,
                as: isCutOff || rest.kind.isThrottled
                    ? .unsent : .failed(Failure(rest.reason, status: .commandFailed)))
        }
    }

    // MARK: For good

    private mutating func fail(_ index: Int, because reason: String) {
        // Records that failed in an earlier run as well must not keep the job from ever getting past them.
        failures.noteFailure(of: jobs[index].number, records: jobs[index].runs.filter { !$0.isSecondTry }.recordCount)
        settle(index, as: .failed(Failure(reason, status: .commandFailed)))
        haltIfTooManyFailures()
    }

    mutating func haltIfTooManyFailures() {
        guard let length = failures.lengthToHaltAt else { return }
        if plan.jobs?.haltsAfter != 1, allowsRetries {
            steps.add(.notice("halting, because \(length) records in a row have failed"))
        }
        end(.halted)
    }

    private mutating func settle(_ index: Int, as fate: Fate, runs: [Run]? = nil) {
        let job = jobs.remove(at: index)
        if runs?.isEmpty != true { steps.add(job.settlement(of: runs ?? job.runs, as: fate)) }
        job.lane.jobs -= 1
        if job.lane.place == nil { buffer.lanes.file(job.lane) }
    }
}
