/// A time as a log gives it, perhaps without its year or its date.
struct WrittenTime {
    var year: Int?
    var month: Int?
    var day: Int?
    var dayOfYear: Int?
    var hour = 0
    var minute = 0
    var second = 0
    var fraction = Duration.zero
    var isAfternoon: Bool?
    var zoneOffset = 0
    /// A plain count of seconds, in place of all the above.
    var seconds: Duration?

    var isLeapDay: Bool { month == 2 && day == 29 }

    /// The time on its own axis and, if it starts over at midnight or at New Year, the length of that cycle.
    /// - Parameter isLeapYear: What to assume if the year is not given.
    func resolved(isLeapYear: Bool) -> (time: Duration, cycle: Duration?) {
        if let seconds { return (seconds + fraction, nil) }
        let hour = isAfternoon.map { self.hour % 12 + ($0 ? 12 : 0) } ?? self.hour
        let clock = Duration.seconds(hour * 3600 + minute * 60 + second - zoneOffset) + fraction
        guard day != nil || dayOfYear != nil else { return (clock, .seconds(86400)) }
        let assumedYear = year ?? (isLeapYear ? 1972 : 1970)
        let days = CivilDate(year: assumedYear, month: month ?? 1, day: day ?? dayOfYear ?? 1).daysSince1970
        guard year == nil else { return (.seconds(days * 86400) + clock, nil) }
        let newYear = CivilDate(year: assumedYear, month: 1, day: 1).daysSince1970
        return (.seconds((days - newYear) * 86400) + clock, .seconds((isLeapYear ? 366 : 365) * 86400))
    }
}

/// Puts written times on one axis, on which midnight without a date and New Year without a year are steps forward.
struct LogClock {
    private var previous: (written: Duration, cycle: Duration?)?
    private var time = Duration.zero
    private var hasSeenLeapDay = false

    mutating func read(_ written: WrittenTime) -> Duration {
        hasSeenLeapDay = hasSeenLeapDay || written.isLeapDay
        let (value, cycle) = written.resolved(isLeapYear: hasSeenLeapDay)
        var step = value - (previous?.written ?? .zero)
        if let cycle = previous?.cycle {
            if step < cycle / -2 {
                (step, hasSeenLeapDay) = (step + cycle, false)
            } else if step >= cycle - .seconds(60) {
                // A straggler from just before the turn.
                step -= cycle
            }
        }
        previous = (value, cycle)
        time += step
        return time
    }
}
