import Timing
import Units

/// Which pace is in force. The pace moves along a ramp, with a timetable, or by the user's orders, and each move is a
/// `Change` for the schedules of all lanes.
struct Tempo {
    enum Change: Equatable {
        case pace(Pace)
        /// The clock of the ramp has started or stopped.
        case ramp(Ramp)
        /// The timetable has reached an entry that is off, and expects the next pace at this time.
        case off(until: Time)
    }

    /// What an order to set the pace must fit.
    struct Settings {
        var burst = 1
        var hasCosts = false
        var copiesBytes = false
    }

    private enum Course {
        case fixed
        /// The clock of a ramp runs from the first turn on, except during a pause.
        case ramp(Ramp, hasHadTurn: Bool)
        case timetable(Timetable, present: Timetable.Period?)
    }

    private let settings: Settings
    private var course: Course
    /// The pace that was asked for, before any doubling.
    private var askedPace: Pace?
    private(set) var doublings = 0
    /// While the timetable is off, the time of its next pace.
    private(set) var offUntil: Time?
    /// When the timetable comes to its next entry.
    private(set) var nextChange: Time?
    /// When the time of day has to be read again.
    private(set) var nextReading: Time?
    /// When the run is to stop by itself, because its ramp has slowed to nothing.
    private(set) var stopTime: Time?

    init(_ settings: Settings = Settings(), pace: Pace?, ramp: Ramp? = nil, timetable: Timetable? = nil) {
        self.settings = settings
        askedPace = pace
        course = ramp.map { .ramp($0, hasHadTurn: false) } ?? timetable.map { .timetable($0, present: nil) } ?? .fixed
        nextReading = timetable == nil ? nil : .distantPast
    }

    var isOnRamp: Bool { if case .ramp = course { true } else { false } }
    private var change: Change? { askedPace.map { .pace($0.doubled(times: doublings)) } }

    // MARK: Orders

    /// Why an order cannot be obeyed, if it cannot.
    func objection(to order: Order) -> String? {
        if case .speed = order, isOnRamp {
            return "the speed cannot be changed during --ramp; 'pace ctl PATH set' can replace the ramp with a pace"
        }
        guard case .set(let pace) = order else { return nil }
        if settings.copiesBytes, pace.quota.measure != .bytes, pace != .interval(.zero) {
            return "set: this run copies bytes, so its pace is a rate in bytes, as in: set 1MB/s"
        }
        if settings.burst > 1, let measure = askedPace?.quota.measure, pace.quota.measure != measure {
            return "set: --burst was given for a pace in \(measure), so the new pace must be in \(measure) too"
        }
        return pace.quota.measure == .units && !settings.hasCosts
            ? "set: a pace in units works only if pace was started with --cost or --cost-field" : nil
    }

    mutating func obey(_ order: Order) -> Change? {
        switch order {
        case .set(let pace):
            (askedPace, course) = (pace, .fixed)
            (offUntil, nextChange, nextReading, stopTime) = (nil, nil, nil, nil)
        case .speed(let doublings): self.doublings = doublings
        default: return nil
        }
        return change
    }

    // MARK: A ramp

    mutating func noteTurn(isPaused: Bool, at now: Time) -> Change? {
        guard case .ramp(let ramp, hasHadTurn: false) = course else { return nil }
        course = .ramp(ramp, hasHadTurn: true)
        return runRamp(isPaused: isPaused, at: now)
    }

    /// Starts or stops the clock of the ramp, if that is due.
    mutating func runRamp(isPaused: Bool, at now: Time) -> Change? {
        guard case .ramp(let old, hasHadTurn: true) = course, old.isRunning == isPaused else { return nil }
        let ramp = old.running(!isPaused, from: now)
        (course, stopTime) = (.ramp(ramp, hasHadTurn: true), ramp.end)
        return .ramp(ramp)
    }

    // MARK: A timetable

    mutating func follow(_ clock: ClockReading, at now: Time) -> Change? {
        guard case .timetable(let timetable, let earlier) = course else { return nil }
        let second = (clock.origin + now).wholeSeconds
        let present =
            earlier.flatMap { $0.times.contains(second) ? $0 : nil }
            ?? timetable.period(at: second)
        let end = .seconds(present.times.upperBound) - clock.origin
        course = .timetable(timetable, present: present)
        nextChange = end
        nextReading = min(end, now + clock.lifetime)
        offUntil = present.pace == nil ? end : nil
        guard earlier == nil || earlier?.pace != present.pace else { return nil }
        guard let pace = present.pace else { return .off(until: end) }
        askedPace = pace
        return change
    }
}
