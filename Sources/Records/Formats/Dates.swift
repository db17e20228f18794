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
        let second = (wallTime(at: moment) + .milliseconds(999)).wholeSeconds
        let text = format(second: second, pattern: Array("%Y-%m-%d %H:%M:%S %Z".utf8))
        return String(decoding: text, as: UTF8.self)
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
