import Dispatch
import Flow

/// An alarm on a one-shot Dispatch timer. A timer lands some tens of microseconds late, so an exact alarm wakes that
/// much before its time and watches the clock for the rest.
final class DispatchAlarm: Alarm {
    private let loop: EventLoop
    private let precision: Precision
    private let action: () -> Void
    private var timer: (any DispatchSourceTimer)?
    private var deadline: Duration?
    private var wakeTime = Duration.zero
    /// Settles where one wake-up in three is early. More would cost more processor time than it gains.
    private var lead = Duration.microseconds(150)

    init(on loop: EventLoop, precision: Precision, action: @escaping () -> Void) {
        self.loop = loop
        self.precision = precision
        self.action = action
    }

    deinit { timer?.cancel() }

    func set(for deadline: Duration?) {
        guard deadline != self.deadline else { return }
        self.deadline = deadline
        guard let deadline else {
            timer?.schedule(deadline: .distantFuture)
            return
        }
        let wait = max(deadline - loop.now, .zero)
        wakeTime = precision == .exact ? deadline - min(lead, wait / 8) : deadline
        let nanoseconds = UInt64(clamping: min(wakeTime.attoseconds / 1_000_000_000 + 1, 1 << 62))
        let timer = timer ?? makeTimer()
        timer.schedule(deadline: DispatchTime(uptimeNanoseconds: loop.start + nanoseconds), leeway: .nanoseconds(0))
        if self.timer == nil { timer.activate() }
        self.timer = timer
    }

    private func makeTimer() -> any DispatchSourceTimer {
        let timer = DispatchSource.makeTimerSource(flags: .strict, queue: loop.queue)
        timer.setEventHandler { [weak self] in self?.ring() }
        return timer
    }

    private func ring() {
        // The timer may have fired for a deadline that has since been replaced.
        guard let deadline, loop.now >= wakeTime else { return }
        let step = Duration.microseconds(loop.now < deadline ? -6 : 3)
        lead = min(max(deadline - wakeTime + step, .zero), .microseconds(400))
        loop.spin(until: deadline)
        self.deadline = nil
        action()
    }
}
