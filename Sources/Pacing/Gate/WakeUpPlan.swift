import Timing
import Units

/// Why the next record cannot go yet.
package enum CauseOfWait: Equatable {
    case pace
    /// The quota is stored apart, because a wait is copied at every step.
    indirect case limit(Quota, isPerKey: Bool)
    /// The server has asked to be left alone.
    case hold(until: Time)
    /// Others who share the name have used its turns.
    case store
    /// The timetable is off.
    case timetable
    /// The next record has a new key, and no other key can be forgotten yet to make room.
    case roomForKey
    /// The record at this position is not due in the replay yet.
    case replay(position: Int)
}

/// When the pacer has to be woken, and what it waits for until then.
package struct WakeUpPlan {
    /// When the pacer wants to be asked again. With `nil` it waits for the next event.
    package private(set) var wakeTime: Time?
    /// When the next record may go, if a record is waiting only for its time.
    package private(set) var nextRelease: Time?
    package private(set) var cause: CauseOfWait?
    /// Whether this process's own rules allow a record, which waits only for its turn from a store.
    var isRecordDue = false

    /// Of several times the soonest counts.
    mutating func wake(at time: Time?) {
        if let time, time < .never { wakeTime = min(time, wakeTime ?? time) }
    }

    /// Of several times the soonest counts.
    mutating func expectRelease(at time: Time, because cause: CauseOfWait) {
        if let nextRelease, nextRelease <= time { return }
        nextRelease = time
        self.cause = cause
    }

    func merged(with other: WakeUpPlan) -> WakeUpPlan {
        var wait = self
        wait.wake(at: other.wakeTime)
        wait.isRecordDue = isRecordDue || other.isRecordDue
        if let time = other.nextRelease, let cause = other.cause { wait.expectRelease(at: time, because: cause) }
        return wait
    }
}
