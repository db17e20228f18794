import Units

/// Divides time into the periods of a calendar, such as the days of one time zone. All times are times since 1970.
package final class Periods: Equatable, Sendable {
    package static let week = Time.seconds(7 * day)
    /// Months vary, and are known by the length of the longest.
    package static let month = Time.seconds(31 * day)
    private static let day = 86400

    package let length: Time
    package let zone: Zone
    /// The zone as the user has named it.
    package let zoneName: String

    /// Fails unless `length` is a week, a month, or divides a day evenly.
    package init?(_ length: Time, in zone: Zone, named zoneName: String) {
        guard Self.allows(length) else { return nil }
        self.length = length
        self.zone = zone
        self.zoneName = zoneName
    }

    package static func allows(_ length: Time) -> Bool {
        length == week || length == month || Time.seconds(day).nanoseconds.isMultiple(of: length.nanoseconds)
    }

    /// The word for a period that no duration can spell.
    package static func name(of length: Time) -> String? { length == week ? "week" : length == month ? "month" : nil }

    package static func == (one: Periods, other: Periods) -> Bool {
        one.length == other.length && one.zone == other.zone
    }

    /// The end of the period in which `time` lies.
    package func end(after time: Time) -> Time {
        let time = min(max(time, .zero), .never - Self.month * 2)
        guard length > .seconds(3600) else { return endOfShortPeriod(after: time) }
        // A boundary in the repeated hour counts only the first time.
        var boundary = local(time).wholeSeconds
        while true {
            boundary = localBoundary(after: boundary)
            let end = Time.seconds(Timetable.moment(ofLocalTime: boundary, offset: zone.offset))
            if end > time { return end }
        }
    }

    /// Short periods follow the clock on the wall, and so go on through the repeated hour.
    private func endOfShortPeriod(after time: Time) -> Time {
        let end = time + length - .nanoseconds(local(time).nanoseconds % length.nanoseconds)
        let offset = zone.offset(at: time.wholeSeconds)
        guard zone.offset(at: end.wholeSeconds) != offset else { return end }
        let change = Time.seconds((time.wholeSeconds...).first { zone.offset(at: $0) != offset } ?? 0)
        let (period, rest) = local(change).nanoseconds.quotientAndRemainder(dividingBy: length.nanoseconds)
        return rest == 0 || period != local(time).nanoseconds / length.nanoseconds ? change : self.end(after: change)
    }

    private func local(_ time: Time) -> Time { max(time + .seconds(zone.offset(at: time.wholeSeconds)), .zero) }

    private func localBoundary(after second: Int) -> Int {
        let days = second / Self.day
        switch length {
        case Self.month:
            let date = CivilDate(daysSince1970: days)
            return CivilDate(year: date.year, month: date.month + 1, day: 1).daysSince1970 * Self.day
        case Self.week:
            // 1970 began three days after a Monday.
            return (days + 7 - (days + 3) % 7) * Self.day
        default:
            return (second / length.wholeSeconds + 1) * length.wholeSeconds
        }
    }
}
