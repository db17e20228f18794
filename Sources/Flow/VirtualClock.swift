/// A scheduler whose time jumps from one alarm to the next. A dry run uses it to do in a moment what would take days,
/// and the tests use it to check timing exactly.
package final class VirtualClock: Scheduler, @unchecked Sendable {
    private final class VirtualAlarm: Alarm {
        let action: () -> Void
        unowned let clock: VirtualClock
        var deadline: Duration?

        init(on clock: VirtualClock, action: @escaping () -> Void) {
            self.clock = clock
            self.action = action
        }

        func set(for deadline: Duration?) {
            defer { clock.onSetting() }
            guard exchange(&self.deadline, with: deadline) != deadline else { return }
            clock.pending.removeAll { $0.alarm === self }
            guard let time = deadline.map({ max($0, clock.now) }) else { return }
            clock.pending.insert((time, self), at: clock.pending.firstIndex { $0.time > time } ?? clock.pending.count)
        }
    }

    /// The alarms that are set, in the order in which they will ring.
    private var pending: [(time: Duration, alarm: VirtualAlarm)] = []
    private let onSetting: () -> Void
    package private(set) var now = Duration.zero
    package let longestSpin = Duration.zero

    /// - Parameter onSetting: Is called whenever an alarm is set or turned off.
    package init(onSetting: @escaping () -> Void = {}) {
        self.onSetting = onSetting
    }

    package func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm {
        VirtualAlarm(on: self, action: action)
    }

    package func spin(until time: Duration) { now = max(now, time) }
    package func perform(_ action: @escaping @Sendable () -> Void) { action() }

    /// Moves the time on to the next alarm and rings it, unless it is later than `end`. Returns whether an alarm rang.
    package func ringNext(until end: Duration?) -> Bool {
        guard let (time, alarm) = pending.first, time <= end ?? time else { return false }
        pending.removeFirst()
        now = max(now, time)
        alarm.deadline = nil
        alarm.action()
        return true
    }
}
