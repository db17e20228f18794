import Units

/// The time of day, which the pacer asks for because it has no clock of its own.
package struct ClockReading {
    /// Nothing tells a process that the wall clock has been set or that the machine has slept, so it looks this often.
    static let interval = Time.seconds(55)

    /// The time since 1970 at which the run's own clock read zero.
    let origin: Time
    /// How soon the clock has to be read again during a wait.
    var lifetime = interval
}

/// Keeps the limits that follow a calendar in step with the time of day.
struct ClockWatch {
    /// Nothing is decided by a reading that is older than this, so a clock that was set during a wait lets no record go early.
    private static let oldestForDecision = Time.milliseconds(10)

    private var origin: Time
    private var lastReading = Time.distantPast
    /// When the clock has to be read even if nothing is to be decided.
    private(set) var nextReading = Time.zero

    init(origin: Time) { self.origin = origin }

    func needsReading(at now: Time) -> Bool { now > lastReading + Self.oldestForDecision }

    /// - Returns: Whether the time of day has jumped.
    mutating func note(_ clock: ClockReading, at now: Time) -> Bool {
        (lastReading, nextReading) = (now, now + clock.lifetime)
        return exchange(&origin, with: clock.origin) != clock.origin
    }
}
