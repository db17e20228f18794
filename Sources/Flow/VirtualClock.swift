import Units

/// A scheduler whose time jumps from one alarm to the next. A dry run uses it to do in a moment what would take days,
/// and the tests use it to check timing exactly.
package final class VirtualClock: Scheduler, @unchecked Sendable {
    private final class VirtualAlarm: Alarm {
        let action: () -> Void
        let clock: VirtualClock
        var deadline: Time?

        init(on clock: VirtualClock, action: @escaping () -> Void) {
            self.clock = clock
            self.action = action
        }

        deinit { withdraw() }

        func set(for deadline: Time?) {
            defer { clock.onSetting() }
            guard deadline != self.deadline else { return }
            if exchange(&self.deadline, with: deadline) != nil { withdraw() }
            guard let time = deadline.map({ max($0, clock.now) }) else { return }
            clock.pending.append((time, .passUnretained(self)))
            var index = clock.pending.count - 1
            while index > 0, clock.pending[index - 1].time <= time {
                clock.pending.swapAt(index - 1, index)
                index -= 1
            }
        }

        private func withdraw() {
            let identity = Unmanaged.passUnretained(self).toOpaque()
            clock.pending.removeAll { $0.alarm.toOpaque() == identity }
        }
    }

    /// The alarms that are set, with the next to ring last. As with a real timer, an alarm that nobody keeps
    /// does not ring.
    private var pending: [(time: Time, alarm: Unmanaged<VirtualAlarm>)] = []
    private let onSetting: () -> Void
    package private(set) var now = Time.zero
    package let longestSpin = Time.zero

    /// - Parameter onSetting: Is called whenever an alarm is set or turned off.
    package init(onSetting: @escaping () -> Void = {}) {
        self.onSetting = onSetting
    }

    package func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm {
        VirtualAlarm(on: self, action: action)
    }

    package func spin(until time: Time) { now = max(now, time) }
    package func perform(_ action: @escaping @Sendable () -> Void) { action() }

    /// Moves the time on to the next alarm and rings it, unless it is later than `end`. Returns whether an alarm rang.
    package func ringNext(until end: Time?) -> Bool {
        guard let time = pending.last?.time, time <= end ?? time else { return false }
        let alarm = pending.removeLast().alarm.takeUnretainedValue()
        now = max(now, time)
        alarm.deadline = nil
        alarm.action()
        return true
    }
}
