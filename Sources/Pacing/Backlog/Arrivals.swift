import Messages
import Records
import Timing
import Units

/// The records that have been read, up to the moment at which they count as having arrived. That is at once, except in
/// a replay, where a record stays here until it is due.
struct Arrivals: ~Copyable {
    var intake: Intake
    var clock = ReplayClock()
    /// Whether a replayed record counts as arriving at its due time. Otherwise it takes room in the buffer, and can
    /// overflow, from the moment it is read.
    private let arrivesWhenDue: Bool
    let isReplay: Bool

    init(_ intake: consuming Intake, arrivesWhenDue: Bool) {
        self.arrivesWhenDue = arrivesWhenDue
        isReplay = intake.times != nil
        self.intake = intake
    }

    /// Whether records that are not due yet take room in the buffer.
    var holdsEarlyRecords: Bool { isReplay && !arrivesWhenDue }

    /// Until when the replay kept back a record whose arrival does not tell.
    var heldBackUntil: Time { arrivesWhenDue ? .zero : clock.lastPassage }

    /// The first record as it would ask for a turn if it were first in its lane.
    func contender(costing cost: Cost, in lane: Lane, gathering: Gathering) -> Contender {
        let claim = gathering.claim(cost, arrival: intake.arrival)
        return timed(Contender(.waiting, in: lane, at: intake.position, claim: claim, under: lane.schedule))
    }

    func timed(_ contender: Contender) -> Contender {
        var contender = contender
        contender.dueInReplay = heldBackUntil
        return contender
    }

    /// Labels the first record, and returns it if it has arrived.
    /// - Parameter isWayClear: Whether no earlier record waits, or the record could join the release being drafted.
    @inline(__always)
    mutating func takeUpFirst(isWayClear: Bool, in moment: Moment, agenda: inout Agenda) throws(Failure) -> Front? {
        guard !intake.isEmpty else { return nil }
        if isReplay, intake.times?.isSettled == false, intake.arrival + LogTimes.sampleWait > moment.now {
            agenda.wait.wake(at: intake.arrival + LogTimes.sampleWait)
            return nil
        }
        let front = try intake.labelFirst(agenda: &agenda)
        guard isReplay, let offset = intake.offset, intake.dueArrival == nil,
            intake.position > moment.orders.skippedPosition
        else { return front }

        // While nothing can go the replay stands still, or records would pile up and then leave together.
        let mayOvertake = arrivesWhenDue && !moment.orders.isStepping
        guard moment.hasFreeSlot, isWayClear || mayOvertake, moment.orders.allowsRecord(at: intake.position) else {
            return nil
        }
        switch clock.letThrough(offset: offset, isHurried: moment.orders.hurries(intake.position), at: moment.now) {
        case .notBefore(let due):
            agenda.wait.wake(at: due)
            agenda.wait.expectRelease(at: due, because: .replay(position: intake.position))
            return nil
        case .through(let time):
            if arrivesWhenDue { intake.dueArrival = time }
            return front
        }
    }
}
