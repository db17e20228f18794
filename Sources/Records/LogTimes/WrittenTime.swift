import Units

/// A time as a log gives it, perhaps without its year or its date.
struct WrittenTime {
    var year: Int?
    var month: Int?
    /// The day of the month or, if `month` is `nil`, the day of the year.
    var day: Int?
    var hour = 0
    var minute = 0
    var second = 0
    var nanoseconds = 0
    var isAfternoon: Bool?
    var zoneOffset: Int?
    /// A plain count of seconds, in place of the date and the time of day.
    var seconds: Int?

    var isLeapDay: Bool { month == 2 && day == 29 }

    /// Converts the time to seconds. A full date counts from 1970, a date without a year from New Year, and a time
    /// without a date from midnight. In the last two cases the count starts over, and `cycle` is the number of seconds
    /// after which it does.
    /// - Parameter isLeapYear: Whether to assume a leap year if the year is not given.
    func resolved(isLeapYear: Bool) -> (seconds: Int, cycle: Int?) {
        if let seconds { return (seconds, nil) }
        let hour = isAfternoon.map { self.hour % 12 + ($0 ? 12 : 0) } ?? self.hour
        let clock = hour * 3600 + minute * 60 + second - (zoneOffset ?? 0)
        guard let day else { return (clock, 86400) }
        let assumedYear = year ?? (isLeapYear ? 1972 : 1970)
        let days = CivilDate(year: assumedYear, month: month ?? 1, day: day).daysSince1970
        guard year == nil else { return (days * 86400 + clock, nil) }
        let newYear = CivilDate(year: assumedYear, month: 1, day: 1).daysSince1970
        return ((days - newYear) * 86400 + clock, (isLeapYear ? 366 : 365) * 86400)
    }
}

/// Converts the successive times of a log to one continuous timeline. Time keeps moving forward at midnight in a log
/// without dates, and at New Year in a log without years.
struct LogClock {
    private var previous: (seconds: Int, cycle: Int?) = (0, nil)
    private var seconds = 0
    private var hasSeenLeapDay = false
    /// A time without a zone has that of the time before it or, at the start of a log, that of the first time with one.
    private var zoneOffset: Int?

    mutating func read(_ written: WrittenTime) -> Duration {
        var written = written
        if zoneOffset == nil, let first = written.zoneOffset, written.seconds == nil { previous.seconds -= first }
        zoneOffset = written.zoneOffset ?? zoneOffset
        written.zoneOffset = zoneOffset
        hasSeenLeapDay = hasSeenLeapDay || written.isLeapDay
        let resolved = written.resolved(isLeapYear: hasSeenLeapDay)
        var step = resolved.seconds - previous.seconds
        if let cycle = previous.cycle {
            if step < cycle / -2 {
                step += cycle
                hasSeenLeapDay = false
            } else if step >= cycle - 60 {
                // This record is slightly out of order: it is from just before the midnight or New Year that has
                // already passed.
                step -= cycle
            }
        }
        previous = resolved
        seconds += step
        return Duration(attoseconds: (Int128(seconds) * 1_000_000_000 + Int128(written.nanoseconds)) &* 1_000_000_000)
    }
}
