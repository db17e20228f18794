import Timing

/// Records that neither wait for the pace nor use it.
extension Pacer {
    /// Moves the first of the intake onto the fast track, unless that is full.
    mutating func letPass(at now: Duration) -> Bool {
        let label = intake.label
        isInputHeld = !fastTrack.isEmpty && fastTrack.size + label.size > plan.capacity.bytes
        guard !isInputHeld else { return false }
        let lane = buffer.lane(for: label.key, at: now) ?? buffer.lanes.add(key: label.key)
        if let record = intake.take(within: .oneRecord) { changeFastTrack { $0.append(record, to: lane) } }
        return true
    }

    /// Of those that may go the oldest, or else the one that may go soonest.
    func nextPassing(at now: Duration) -> Contender? {
        var best: (contender: Contender, order: (Duration, Int))?
        for (lane, run) in fastTrack.fronts
        where buffer.lanes.mayStart(lane) && (!steering.isPaused || steering.hurries(run.position)) {
            let contender = Contender(
                kind: .passing(position: run.position), lane: lane, claim: Claim(run.cost, since: run.arrival),
                manner: .passing)
            let order = (max(contender.time, now), run.position)
            if best.map({ order < $0.order }) != false { best = (contender, order) }
        }
        return best?.contender
    }

    mutating func fillFromFastTrack(_ draft: inout Draft, of lane: Lane) {
        let room = draft.room
        for run in changeFastTrack({ $0.remove(within: room, from: lane) }) { draft.add(run, from: lane) }
    }

    mutating func changeFastTrack<Value>(_ change: (inout FastTrack) -> Value) -> Value {
        buffer.outside -= fastTrack.size
        defer { buffer.outside += fastTrack.size }
        return change(&fastTrack)
    }
}
