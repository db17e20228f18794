import Timing

/// Holds: the times for which the other side has asked to be left alone.
extension Pacer {
    /// A finite job does not sit out a longer one.
    private static let longestHold = Duration.seconds(2 * 3600)
    /// A hold that has been earned by no refusal is worth a notice from this length on.
    private static let noticeableHold = Duration.seconds(10)

    /// Holds a job's lane if its attempt was throttled, or has used up a quota.
    mutating func backOff(after result: AttemptResult, of job: Job, for wait: Duration?, at now: Duration) {
        // An attempt that began before the latest hold says nothing about whether that was long enough.
        let isNews = job.holdsSeen == job.lane.hold?.count ?? 0
        guard case .throttled(let reason) = result else {
            if isNews { job.lane.hold?.streak = 0 }
            if let wait {
                hold(job.lane, for: wait, because: wait < Self.noticeableHold ? nil : "a quota is used up", at: now)
            }
            return
        }
        let latest = job.lane.hold ?? Hold()
        job.lane.hold = latest
        if isNews { (latest.count, latest.streak) = (latest.count + 1, latest.streak + 1) }
        throttled += 1
        let length = wait ?? plan.jobs?.delay(afterFailure: max(latest.streak, 1)) ?? .zero
        hold(
            job.lane, for: length, because: isNews || now + length > latest.until + .seconds(1) ? reason : nil, at: now)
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
        changes?.pasts[key, default: Past()].hold = Past.Hold(until: hold.until, streak: hold.streak)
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
