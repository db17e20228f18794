import Flow

/// Time that passes only when a test says so, with timers as late as it likes.
final class VirtualScheduler: Scheduler, @unchecked Sendable {
    private final class VirtualAlarm: Alarm {
        let action: () -> Void
        weak var scheduler: VirtualScheduler?
        var deadline: Duration?

        init(_ scheduler: VirtualScheduler, _ action: @escaping () -> Void) {
            self.scheduler = scheduler
            self.action = action
        }

        func set(for deadline: Duration?) {
            guard let scheduler, deadline != self.deadline else { return }
            self.deadline = deadline
            scheduler.agenda.removeAll { $0.alarm === self }
            if let deadline { scheduler.insert(self, at: max(deadline, scheduler.now) + scheduler.lateness()) }
        }
    }

    private var agenda: [(time: Duration, alarm: VirtualAlarm)] = []
    private(set) var now = Duration.zero
    private(set) var wakeUps = 0
    var lateness: () -> Duration = { .zero }

    func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm {
        VirtualAlarm(self) { [unowned self] in
            wakeUps += 1
            action()
        }
    }

    var longestSpin = Duration.zero

    func spin(until time: Duration) { now = max(now, time) }
    func perform(_ action: @escaping @Sendable () -> Void) { action() }

    /// Something that happens outside the program, on time.
    func at(_ time: Duration, _ action: @escaping () -> Void) {
        insert(VirtualAlarm(self, action), at: time)
    }

    func run(until end: Duration = .seconds(1 << 30)) {
        while let (time, alarm) = agenda.first, time <= end {
            agenda.removeFirst()
            now = max(now, time)
            alarm.deadline = nil
            alarm.action()
        }
    }

    /// Lets time pass without anything running, as for a stopped process.
    func freeze(until time: Duration) { now = time }

    private func insert(_ alarm: VirtualAlarm, at time: Duration) {
        agenda.insert((time, alarm), at: agenda.firstIndex { $0.time > time } ?? agenda.count)
    }
}

func ms(_ milliseconds: Int) -> Duration { .milliseconds(milliseconds) }
func s(_ seconds: Int) -> Duration { .seconds(seconds) }
