import Flow
import Foundation
import Units

/// The virtual clock, with timers as late as a test likes, and with events from outside the program.
final class VirtualScheduler: Scheduler, @unchecked Sendable {
    private final class LateAlarm: Alarm {
        weak var scheduler: VirtualScheduler?
        var alarm: (any Alarm)?
        var deadline: Time?

        func set(for deadline: Time?) {
            guard let scheduler, deadline != self.deadline else { return }
            self.deadline = deadline
            alarm?.set(for: deadline.map { max($0, scheduler.now) + scheduler.lateness() })
        }
    }

    private let clock = VirtualClock()
    private var events: [any Alarm] = []
    private(set) var wakeUps = 0
    var lateness: () -> Time = { .zero }
    var longestSpin = Time.zero
    /// Whether another thread is working for the program, and will reply through `perform`. Its work takes no time.
    var awaitsThread = { false }
    private var reply: (() -> Void)?
    private let hasReply = DispatchSemaphore(value: 0)
    var now: Time { clock.now }

    func makeAlarm(_ precision: Precision, _ action: @escaping () -> Void) -> any Alarm {
        let late = LateAlarm()
        late.scheduler = self
        late.alarm = clock.makeAlarm(precision) { [unowned self, weak late] in
            late?.deadline = nil
            wakeUps += 1
            action()
        }
        return late
    }

    func spin(until time: Time) { clock.spin(until: time) }

    func perform(_ action: @escaping @Sendable () -> Void) {
        reply = action
        hasReply.signal()
    }

    /// Something that happens outside the program, on time.
    func at(_ time: Time, _ action: @escaping () -> Void) {
        events.append(clock.makeAlarm(.exact, action))
        events.last?.set(for: time)
    }

    func run(until end: Time = .seconds(1 << 30)) {
        while clock.ringNext(until: end) {
            while awaitsThread() {
                hasReply.wait()
                reply.take()?()
            }
        }
    }

    /// Lets time pass without anything running, as for a stopped process.
    func freeze(until time: Time) { clock.spin(until: time) }
}

func ms(_ milliseconds: Int) -> Time { .milliseconds(milliseconds) }
func s(_ seconds: Int) -> Time { .seconds(seconds) }
