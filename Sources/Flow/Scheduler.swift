/// A clock and a place to run. All stages live on one scheduler, and so need no locks.
package protocol Scheduler: AnyObject, Sendable {
    /// The monotonic time since the start. Every moment in the program is such a duration.
    var now: Duration { get }

    func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm

    /// The longest that it is reasonable to keep everything else waiting in `spin`.
    var longestSpin: Duration { get }
    /// Returns at `time`, having run nothing else meanwhile.
    func spin(until time: Duration)

    /// Runs `action` on the scheduler: at once if the caller is already there. Any thread may call this.
    func perform(_ action: @escaping @Sendable () -> Void)
}

/// A one-shot timer that can be set again and again. It never rings early, and never inside `set`.
package protocol Alarm: AnyObject {
    /// Replaces the deadline; `nil` turns the alarm off.
    func set(for deadline: Duration?)
}

package enum Precision {
    /// Worth some processor time to ring within microseconds.
    case exact
    case relaxed
}
