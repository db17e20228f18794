import Dispatch
import Flow
import Units

/// An alarm on a one-shot Dispatch timer. A timer lands some tens of microseconds late, so an exact alarm wakes that
/// much before its time and watches the clock for the rest.
final class DispatchAlarm: Alarm {
    /// How far a repeating timer may fall behind its deadlines, because its period is rounded, before it is set anew.
    private static let longestDrift = Time.microseconds(10)

    private let loop: EventLoop
    private let precision: Precision
    private let action: () -> Void
    private var timer: (any DispatchSourceTimer)?
    private var deadline: Time?
    private var wakeTime = Time.zero
    /// Settles where one wake-up in three is early. More would cost more processor time than it gains.
    private var lead = Time.microseconds(150)
    /// The deadline that rang last, and how long after the deadline before it.
    private var lastRing = (deadline: Time.zero, period: Time.zero)
    /// While the timer repeats by itself: its period, and when it fires next.
    private var repetition: (period: Time, next: Time)?

    init(on loop: EventLoop, precision: Precision, action: @escaping () -> Void) {
        self.loop = loop
        self.precision = precision
        self.action = action
    }

    deinit { timer?.cancel() }

    func set(for deadline: Time?) {
        guard deadline != self.deadline else { return }
        self.deadline = deadline
        guard let deadline else { return stop() }
        let now = loop.now
        wakeTime = precision == .exact ? deadline - min(lead, max(deadline - now, .zero) / 8) : deadline
        if let next = repetition?.next, next > now, (deadline...deadline + Self.longestDrift).contains(next) { return }

        // Setting a timer wakes Dispatch's manager thread. A steady rate avoids that with a timer that repeats.
        let period = deadline - lastRing.deadline
        let isSteady = precision == .relaxed && period == lastRing.period && period >= .milliseconds(1)
        let start = min(wakeTime.nanoseconds, 1 << 62) + 1
        repetition = isSteady ? (.nanoseconds(period.nanoseconds + 1), .nanoseconds(start)) : nil
        let timer = timer ?? makeTimer()
        timer.schedule(
            deadline: DispatchTime(uptimeNanoseconds: loop.start + UInt64(clamping: start)),
            repeating: repetition.map { .nanoseconds($0.period.nanoseconds) } ?? .never, leeway: .nanoseconds(0))
        if self.timer == nil { timer.activate() }
        self.timer = timer
    }

    private func stop() {
        repetition = nil
        timer?.schedule(deadline: .distantFuture)
    }

    private func makeTimer() -> any DispatchSourceTimer {
        let timer = DispatchSource.makeTimerSource(flags: .strict, queue: loop.queue)
        timer.setEventHandler { [weak self] in self?.ring() }
        return timer
    }

    private func ring() {
        // The timer may have fired for a deadline that has since been replaced.
        guard let deadline, loop.now >= wakeTime else { return }
        let step = Time.microseconds(loop.now < deadline ? -6 : 3)
        lead = min(max(deadline - wakeTime + step, .zero), .microseconds(400))
        loop.spin(until: deadline)
        self.deadline = nil
        lastRing = (deadline, deadline - lastRing.deadline)
        if let period = repetition?.period { repetition?.next += period }
        action()
        if self.deadline == nil, repetition != nil { stop() }
    }
}
