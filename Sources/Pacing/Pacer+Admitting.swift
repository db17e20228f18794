import Messages
import Records
import Timing

/// The way from the input into the buffer.
extension Pacer {
    enum Arrival {
        case bound(for: Lane)
        case keyWithoutRoom
    }

    mutating func receive(_ runs: [Run], at now: Duration) {
        steering.skipIfBacklog(runs, at: now)
        for run in runs {
            if buffer.unpin(beforeTaking: run), holdsEarlyRecords { intake.compact() }
            intake.append(run)
            untold.syntax = run.syntax
        }
        settleTimes(isAtEnd: false)
    }

    mutating func settleTimes(isAtEnd: Bool) {
        do {
            try intake.settleTimes(isAtEnd: isAtEnd)
        } catch {
            cutInput(because: error)
        }
    }

    var wantsInput: Bool {
        guard !plan.isMadeOnDemand else { return false }
        guard intake.total.bytes > plan.readAhead, intake.times?.wantsSample != true else { return true }
        guard holdsEarlyRecords else { return false }
        return plan.capacity.overflow == .block ? intake.total.fits(in: earlyRoom) : !isBusy
    }

    /// Whether somebody is about to answer, so that what has not gone yet is no overflow.
    var isBusy: Bool { condition == .slow || store?.isAboutToKnow == true }

    /// Moves records from the intake into the buffer, up to one that may go at once. Says whether any moved.
    mutating func admit(at now: Duration) -> Bool {
        guard !isBusy else { return false }
        let passing = fastTrack.size
        var hasMoved = false
        while let arrival = nextArrival(at: now) {
            guard case .bound(let lane) = arrival else {
                guard take(buffer.refuse(from: &intake, to: nil, records: 1, steps: &steps)) else { break }
                hasMoved = true
                continue
            }
            if !plan.waitsToCollect, let run = takeAllowed(for: lane, at: now) {
                isInputHeld = false
                buffer.allow(run.count, in: lane)
                buffer.append(run, to: lane)
                guard !hasFreeJob else { return true }
            } else {
                guard take(buffer.admit(from: &intake, to: lane, at: now, steps: &steps)) else { break }
            }
            hasMoved = true
            if holdsEarlyRecords || buffer.lanes.hasFullBatch(lane) && hasFreeJob && lane.opening <= now { break }
        }
        if isInputHeld, plan.hasKeys { wake(at: buffer.lanes.nextExpiry.flatMap { $0 > now ? $0 : nil }) }
        return hasMoved || fastTrack.size > passing || !steps.isEmpty
    }

    /// Where the next record belongs that is to go or wait.
    /// Records that pass, or are to be left out, are dealt with on the way.
    @inline(__always)
    mutating func nextArrival(at now: Duration, isJoining: Bool = false) -> Arrival? {
        while hasFront(at: now, isJoining: isJoining) {
            if intake.label.passes, !intake.label.isUnwanted {
                // Nothing that has come after it may go, or be marked as dropped, before it. Only a batch reads on.
                guard !isJoining, letPass(at: now), plan.batch != nil else { return nil }
            } else if let (room, cause) = reasonToDrop(at: now) {
                dropFront(within: room, for: cause, at: now)
            } else {
                return buffer.lane(for: intake.label.key, at: now).map(Arrival.bound) ?? .keyWithoutRoom
            }
        }
        return nil
    }

    /// Labels the intake's first record, and says whether there is one that is due.
    /// - Parameter isJoining: Whether a release is being put together that it could go with.
    @inline(__always)
    mutating func hasFront(at now: Duration, isJoining: Bool = false) -> Bool {
        guard !intake.isEmpty else { return false }
        if intake.times?.isSettled == false, case let end = intake.arrival + LogTimes.sampleWait, end > now {
            wake(at: end)
            return false
        }
        do {
            try intake.labelFirst(steps: &steps)
            guard let offset = intake.label.offset, intake.position > steering.skippedPosition else { return true }
            return isDue(offset, at: now, isJoining: isJoining)
        } catch {
            cutInput(because: error)
            return false
        }
    }

    private mutating func dropFront(within room: Cost, for cause: DropCause, at now: Duration) {
        intake.drop(
            within: room, from: plan.tellsDrops ? buffer.lane(for: intake.label.key, at: now) : nil, for: cause,
            steps: &steps)
    }

    /// How much of the intake is not to wait at all, and why.
    @inline(__always)
    private func reasonToDrop(at now: Duration) -> (Cost, DropCause)? {
        if intake.label.isUnwanted || buffer.holds(intake.label.text) { return (.oneRecord, .intended) }
        if intake.position <= steering.skippedPosition {
            return (Cost(records: steering.skippedPosition - intake.position + 1), .intended)
        }
        guard let expiry = expiry(ofArrival: intake.arrival), expiry <= now else { return nil }
        return (.unlimited, .age)
    }

    /// Acts on the buffer's answer, and says whether to go on with the next record.
    mutating func take(_ admission: Buffer.Admission) -> Bool {
        isInputHeld = admission == .held
        if admission == .held { wake(at: expiry(ofArrival: intake.arrival)) }
        if admission == .overflowed { overflow(at: intake.position) }
        return admission == .done
    }

    /// Takes leading records that the pace allows now. They are about to go, or wait only for a job.
    private mutating func takeAllowed(for lane: Lane, at now: Duration) -> Run? {
        guard lane.queue.count == lane.allowed || plan.jobs != nil else { return nil }
        if steering.hurries(intake.position) {
            return buffer.isEmpty && hasFreeJob ? intake.take(within: .oneRecord) : nil
        }
        guard lane.opening <= now, !steering.isPaused, store?.mightGo(at: now) != false else { return nil }
        let claim = lanesClaim
        guard max(lane.schedule.earliest(for: claim), overall.earliest(for: claim)) <= now else { return nil }
        if hasFreeJob, buffer.lanes.mayStart(lane) {
            return lane.queue.isEmpty && !buffer.lanes.hasReady ? intake.take(within: .oneRecord) : nil
        }
        guard plan.jobs != nil else { return nil }
        // Those that already wait have the first right.
        let room = roomForJobs(in: lane, claim: claim, at: now)
        buffer.allow(max(min(room.records, lane.queue.count) - lane.allowed, 0), in: lane)
        return lane.queue.count == lane.allowed ? intake.take(within: buffer.bound(room - lane.queue.total)) : nil
    }

    /// How much of a lane may wait for a job beyond the capacity: what the rules allow now, up to the burst.
    private func roomForJobs(in lane: Lane, claim: Claim, at now: Duration) -> Cost {
        var shared = overall.allowance(for: claim, at: now)
        shared.records -= buffer.allowed - lane.allowed
        var room = lane.schedule.allowance(for: claim, at: now).capped(by: shared)
        let rules = buffer.lanes.rules
        if rules.pace?.quota.measure == .records || rules.burst == 1 && (rules.pace != nil || plan.quotas.isEmpty) {
            room.records = min(room.records, rules.burst - lane.jobs)
        }
        let (records, isHuge) = max(room.records, 0).multipliedReportingOverflow(by: plan.batch?.records ?? 1)
        return Cost(records: isHuge ? .max : records, bytes: room.bytes, units: room.units)
    }

    /// The claim of the intake's first record.
    @inline(__always)
    var lanesClaim: Claim {
        unhindered(buffer.lanes.claim(intake.label.cost, arrival: intake.arrival))
    }

    mutating func overflow(at position: Int) {
        let way = "raise --buffer or --buffer-bytes, or choose another --overflow"
        cutInput(because: Failure("record \(position) did not fit into the buffer; \(way)", status: .overflow))
    }

    /// Applies the policy to records that have been found to be too many.
    mutating func shed(_ excess: [Run], from lane: Lane?) {
        guard plan.capacity.overflow == .fail, let first = excess.first else {
            for run in excess { steps.drop(run, from: lane, for: plan.overflowCause) }
            return
        }
        steps.settle(excess, as: .unsent)
        overflow(at: first.position)
    }

    // MARK: Age

    /// The first moment at which a record has waited too long.
    private func expiry(ofArrival arrival: Duration) -> Duration? {
        plan.maxAge.map { arrival + $0 + .nanoseconds(1) }
    }

    mutating func dropAged(at now: Duration) -> Bool {
        while plan.maxAge != nil, let lane = buffer.lanes.oldest(),
            let expiry = expiry(ofArrival: lane.queue.first.arrival)
        {
            guard expiry <= now, let (run, _) = buffer.removeOldest() else {
                wake(at: expiry)
                break
            }
            steps.drop(run, from: lane, for: .age)
        }
        return !steps.isEmpty
    }
}
