import Flow
import Messages
import Pacing
import Records
import Timing
import Units

/// Tells the pacer, which knows no time of day, when the timetable of --at gives another pace.
final class TimetableClock {
    /// Nothing tells a process that the wall clock has been set or that the machine has slept, so it looks this often.
    private static let checkInterval = Time.seconds(55)

    private let timetable: Timetable
    private let subscriber: SteppingSubscriber
    private let calendar: any TimeOfDay
    private let scheduler: any Scheduler
    private let console: (any Messenger)?
    private var period: Timetable.Period?
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.check() }

    /// - Parameter console: Is told of each period in which nothing is released.
    init(
        _ timetable: Timetable, steering subscriber: SteppingSubscriber, calendar: any TimeOfDay,
        on scheduler: any Scheduler, console: (any Messenger)?
    ) {
        self.timetable = timetable
        self.subscriber = subscriber
        self.calendar = calendar
        self.scheduler = scheduler
        self.console = console
    }

    func check() {
        guard subscriber.pacer.status.followsTimetable else { return }
        let now = scheduler.now
        let wallTime = calendar.wallTime(at: now)
        let second = wallTime.wholeSeconds
        let earlier = period
        let present =
            earlier.flatMap { $0.times.contains(second) ? $0 : nil }
            ?? timetable.period(at: second, offset: calendar.zoneOffset)
        period = present
        let end = now + .seconds(present.times.upperBound) - wallTime
        alarm.set(for: min(end, now + Self.checkInterval))
        guard earlier == nil || earlier?.pace != present.pace else { return }
        if present.pace == nil {
            console?.notice(
                "--at: the timetable is off, so nothing is released until \(calendar.spelled(end - .milliseconds(500)))"
            )
        }
        try? subscriber.steer(present.pace.map(Order.timetable) ?? .off(until: end)) {}
    }
}
