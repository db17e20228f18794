import Units

/// A clock and a place to run. All stages run on one scheduler, one at a time, and so need no locks.
package protocol Scheduler: AnyObject, Sendable {
    /// The monotonic time since the start. Every moment in the program is given this way.
    var now: Time { get }

    func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm

    /// The longest time for which `spin` may keep everything else waiting.
    var longestSpin: Time { get }
    /// Returns at `time`, having run nothing else meanwhile.
    func spin(until time: Time)

    /// Runs `action` on the scheduler: at once if the caller is already on it. Any thread may call this.
    func perform(_ action: @escaping @Sendable () -> Void)
}

extension Scheduler {
    /// Makes an alarm that calls the object that keeps it. The alarm must not outlive that owner.
    package func makeAlarm<Owner: AnyObject>(
        _ precision: Precision, for owner: Owner, _ action: @escaping (Owner) -> Void
    )
        -> any Alarm
    {
        makeAlarm(precision) { [unowned owner] in action(owner) }
    }
}

/// A one-shot timer that can be set again and again. It never rings early, and never inside `set`.
package protocol Alarm: AnyObject {
    /// Replaces the deadline; `nil` turns the alarm off.
    func set(for deadline: Time?)
}

package enum Precision {
    /// The alarm uses some processor time in order to ring within microseconds.
    case exact
    case relaxed
}
