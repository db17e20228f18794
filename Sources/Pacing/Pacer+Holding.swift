import Timing

/// Holds: the times for which the other side has asked to be left alone.
extension Pacer {
    /// A finite job does not sit out a longer one.
    private static let longestHold = Duration.seconds(2 * 3600)
    /// A hold that has been earned by no refusal is worth a notice from this length on.
    private static let noticeableHold = Duration.seconds(10)

    /// When this many other records have been refused too, the server is refusing everyone, and a job stops yielding.
    private static let mostYields = 3

    /// Notes an attempt that was not throttled, and holds its lane if it has used up a quota.
    mutating func noteAnswer(to job: Job, quotaReset wait: Duration?, at now: Duration) {
        if beganAfterLatestHold(job) { job.lane.hold?.streak = 0 }
        guard let wait else { return }
        hold(job.lane, for: wait, because: wait < Self.noticeableHold ? nil : "a quota is used up", at: now)
    }

    /// Holds the lane of a job that has been throttled, and returns how the job is to wait.
    mutating func backOff(_ job: Job, because reason: String, for namedWait: Duration?, at now: Duration) -> Job.Rest {
        throttled += 1
        let rules = plan.jobs ?? JobRules()
        let subject = "record \(job.runs[0].position): \(reason)"
        if job.isRefusedAlone {
            if let namedWait {
                hold(job.lane, for: namedWait, because: namedWait < Self.noticeableHold ? nil : subject, at: now)
            }
            return Job.Rest(
                kind: .throttledAlone, until: now + rules.delay(afterFailure: job.throttles), reason: reason)
        }
        let isNewHold = beganAfterLatestHold(job)
        let latest = job.lane.hold ?? Hold()
        job.lane.hold = latest
        if isNewHold {
            latest.count += 1
            latest.streak += 1
        }
        let unnamedWait = rules.delay(afterFailure: max(latest.streak, 1))
        // A second refusal in a row shows that the wait that the server named was too short.
        let isWaitOurOwn = namedWait.map { job.throttles > 1 && $0 < unnamedWait } ?? true
        let length = isWaitOurOwn ? unnamedWait : namedWait ?? unnamedWait
        let isWorthNotice = isNewHold || now + length > latest.until + .seconds(1)
        hold(job.lane, for: length, because: isWorthNotice ? subject : nil, at: now)
        let yields = isWaitOurOwn && job.throttles > 1 && !rules.keepsStrictOrder && job.othersRefused < Self.mostYields
        return Job.Rest(kind: yields ? .yielding : .throttled, until: now, reason: reason)
    }

    /// An attempt that began before the latest hold says nothing about whether that hold was long enough.
    private func beganAfterLatestHold(_ job: Job) -> Bool { job.holdsSeen == job.lane.hold?.count ?? 0 }

    /// Tells the jobs that yield how the attempt has gone that they let go first.
    mutating func informYieldingJobs(of result: AttemptResult, of other: Job) {
        guard other.lane.hold != nil, beganAfterLatestHold(other) else { return }
        for index in jobs.indices where jobs[index].rest?.kind == .yielding && jobs[index].lane === other.lane {
            if result == .succeeded {
                jobs[index].isRefusedAlone = true
                jobs[index].rest?.kind = .throttledAlone
            } else if case .throttled = result, other.throttles == 0 {
                jobs[index].othersRefused += 1
                guard jobs[index].othersRefused == Self.mostYields else { continue }
                jobs[index].rest?.kind = .throttled
                other.lane.throttled += 1
            }
        }
    }

    /// Whether a job yields, and another record of its key is running or could go.
    func isGivingWay(_ job: Job) -> Bool {
        guard job.rest?.kind == .yielding else { return false }
        let hasRecord = isOpen && (!job.lane.queue.isEmpty || plan.isMadeOnDemand)
        return hasRecord && job.lane.jobs < plan.jobs?.countPerKey ?? .max
            || jobs.contains { $0.lane === job.lane && ($0.rest == nil || $0.rest?.kind == .throttled) }
    }

    /// - Parameter reason: Is given if it is worth a notice.
    private mutating func hold(_ lane: Lane, for length: Duration, because reason: String?, at now: Duration) {
        hold(lane, until: now + length)
        if store != nil, length > .zero { steps.add(.shareHold(length, key: key(of: lane))) }
        guard let reason, let until = lane.hold?.until else { return }
        let subject = plan.hasKeys ? "the key \(lane.key.bytes.excerpt)" : "all starts"
        steps.add(.notice("\(reason); holding \(subject) for \((until - now).rough)"))
    }

    mutating func hold(_ lane: Lane, until time: Duration) {
        let hold = lane.hold ?? Hold()
        (lane.hold, hold.until, latestHold) = (hold, max(hold.until, time), max(latestHold, time))
        lane.bar(until: time)
        buffer.lanes.file(lane)
        let key = key(of: lane)
        changes?.histories[key, default: ScheduleHistory()].hold = ScheduleHistory.Hold(
            until: hold.until, streak: hold.streak)
    }

    /// Notes that the lane that is next has to wait.
    mutating func noteWait(of lane: Lane, at now: Duration) {
        guard lane.hold != nil || store?.heldUntil != nil else { return }
        let until = max(lane.hold?.until ?? now, store?.heldUntil ?? now)
        if until - now > Self.longestHold { longHold = until }
    }

    /// Ends a finite job that could do nothing but sit out a long hold, and says whether it has.
    mutating func giveUpOnHold() -> Bool {
        guard let until = longHold, phase != .reading || isInputFinite && !(plan.hasKeys && wantsInput),
            jobs.allSatisfy({ $0.rest != nil })
        else { return false }
        end(.held(until: until))
        return true
    }
}
