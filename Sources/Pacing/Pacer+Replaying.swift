import Timing

/// A replayed record stays in the intake until it is due. From there on it is a record like any other.
extension Pacer {
    /// Whether records that are not due yet count as waiting in the buffer.
    var holdsEarlyRecords: Bool { plan.replay != nil && !plan.arrivesWhenDue }

    var earlyRoom: Cost { Cost(records: plan.capacity.records, bytes: plan.capacity.bytes) - buffer.total }

    @inline(__always)
    mutating func isDue(_ offset: Duration, at now: Duration, isJoining: Bool) -> Bool {
        guard intake.dueArrival == nil else { return true }
        // While nothing can go the replay stands still, or records would pile up and then leave together.
        guard hasFreeJob, isJoining || buffer.isEmpty || plan.arrivesWhenDue else { return false }
        if steering.hurries(intake.position) {
            guard buffer.isEmpty || isJoining || steering.steps == 0 else { return false }
            timeline.jump(to: offset, at: now)
        }
        guard !steering.isPaused || steering.hurries(intake.position) else { return false }
        let due = timeline.due(offset, at: now)
        guard due <= now else {
            nextRelease = min(due, nextRelease ?? due)
            wake(at: due)
            if plan.isWatched { hintAtGap(of: due - now) }
            return false
        }
        let arrival = timeline.pass(due: due, at: now)
        if plan.arrivesWhenDue {
            intake.dueArrival = arrival
        } else {
            unhinderedSince = max(unhinderedSince, arrival)
        }
        return true
    }

    /// Applies the policy to records that wait for their time. Says whether any were too many.
    mutating func shedEarlyRecords() -> Bool {
        guard holdsEarlyRecords, !isBusy, intake.times?.isSettled == true else { return false }
        if plan.dropsDuplicates { intake.dropDuplicates(steps: &steps, besides: buffer.texts, in: buffer.lanes.sole) }
        guard plan.capacity.overflow != .block else { return !steps.isEmpty }
        let dropsOldest = plan.capacity.overflow == .dropOldest
        if dropsOldest, !intake.total.fits(in: earlyRoom), !intake.isEmpty, let (run, lane) = buffer.removeOldest() {
            shed([run], from: lane)
        }
        shed(intake.trim(to: earlyRoom.raised(to: .nothing), fromFront: dropsOldest), from: buffer.lanes.sole)
        return !steps.isEmpty
    }
}
