import Units

/// Provides the wall clock and the local time zone, which stamps need.
package protocol TimeOfDay: AnyObject {
    /// The time since 1970 at a moment of the run.
    func wallTime(at moment: Time) -> Time
    /// The local zone's offset, in seconds east of UTC, at a time given in seconds since 1970.
    func zoneOffset(atSecond second: Int) -> Int
    /// Formats a time given in seconds since 1970 as local time, with a pattern of strftime(3).
    func format(second: Int, pattern: [UInt8]) -> [UInt8]
}

extension TimeOfDay {
    /// A moment of the run as a local date and time, for a message. It is rounded up to the second.
    package func spelled(_ moment: Time) -> String {
        let second = wallTime(at: moment).wholeSeconds + 1
        let text = format(second: second, pattern: Array("%Y-%m-%d %H:%M:%S %Z".utf8))
        return String(decoding: text, as: UTF8.self)
    }
}

/// A day of the Gregorian calendar. The arithmetic starts each year in March, so that the leap day comes last.
struct CivilDate: Equatable {
    private static let daysIn400Years = 146_097
    private static let daysFromYearZeroTo1970 = 719_468

    var year: Int
    var month: Int
    var day: Int
}

extension CivilDate {
    var daysSince1970: Int {
        let isBeforeMarch = month <= 2
        let year = UInt32(isBeforeMarch ? self.year - 1 : self.year)
        let monthsSinceMarch = UInt32(isBeforeMarch ? month + 9 : month - 3)
        let days = year &* 365 &+ year / 4 &- year / 100 &+ year / 400 &+ (153 &* monthsSinceMarch &+ 2) / 5
        return Int(days) + day - 1 - Self.daysFromYearZeroTo1970
    }

    init(daysSince1970 days: Int) {
        let (era, dayOfEra) = (days + Self.daysFromYearZeroTo1970).quotientAndRemainder(dividingBy: Self.daysIn400Years)
        let yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36524 - dayOfEra / 146_096) / 365
        let dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100)
        let monthsSinceMarch = (5 * dayOfYear + 2) / 153
        day = dayOfYear - (153 * monthsSinceMarch + 2) / 5 + 1
        month = (monthsSinceMarch + 2) % 12 + 1
        year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0)
    }
}

extension Time {
    /// Returns the first `digits` decimals of the seconds as a whole number. `digits` is at most nine.
    func decimals(_ digits: Int) -> Int {
        (digits..<9).reduce(nanoseconds % 1_000_000_000) { fraction, _ in fraction / 10 }
    }
}

extension Array where Element == UInt8 {
    /// Appends a time that is not negative, in seconds with six decimals.
    package mutating func append(seconds time: Time) {
        appendBackward { text in
            text.prepend(decimal: time.decimals(6), width: 6)
            text.prepend(".")
            text.prepend(decimal: time.wholeSeconds)
        }
    }

    /// Appends a time since 1970 as in RFC 3339, in UTC if there is no `zoneOffset`.
    mutating func append(date time: Time, zoneOffset: Int?, decimals: Int) {
        let localSeconds = Swift.max(time.wholeSeconds + (zoneOffset ?? 0), 0)
        let (days, second) = localSeconds.quotientAndRemainder(dividingBy: 86400)
        let date = CivilDate(daysSince1970: days)
        appendBackward { text in
            text.prependField(".", time.decimals(decimals), width: decimals)
            text.prependField(":", second % 60)
            text.prependField(":", second / 60 % 60)
            text.prependField("T", second / 3600)
            text.prependField("-", date.day)
            text.prependField("-", date.month)
            text.prepend(decimal: date.year, width: 4)
        }
        if let zoneOffset { append(zoneOffset: zoneOffset) } else { append(UInt8(ascii: "Z")) }
    }

    /// Appends seconds east of UTC as `+01:00`.
    mutating func append(zoneOffset: Int) {
        appendBackward { text in
            text.prependField(":", abs(zoneOffset) / 60 % 60)
            text.prependField(zoneOffset < 0 ? "-" : "+", abs(zoneOffset) / 3600)
        }
    }
}

extension BackwardText {
    fileprivate mutating func prependField(_ separator: Unicode.Scalar, _ number: Int, width: Int = 2) {
        prepend(decimal: number, width: width)
        prepend(separator)
    }
}
