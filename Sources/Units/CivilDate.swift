/// A day of the Gregorian calendar. The arithmetic starts each year in March, so that the leap day comes last.
public struct CivilDate: Equatable {
    private static let daysIn400Years = 146_097
    private static let daysFromYearZeroTo1970 = 719_468

    public var year: Int
    public var month: Int
    public var day: Int

    /// - Parameter month: It may be 13, for January of the next year.
    public init(year: Int, month: Int, day: Int) {
        (self.year, self.month, self.day) = (year, month, day)
    }

    public var daysSince1970: Int {
        let isBeforeMarch = month <= 2
        let year = UInt32(isBeforeMarch ? self.year - 1 : self.year)
        let monthsSinceMarch = UInt32(isBeforeMarch ? month + 9 : month - 3)
        let days = year &* 365 &+ year / 4 &- year / 100 &+ year / 400 &+ (153 &* monthsSinceMarch &+ 2) / 5
        return Int(days) + day - 1 - Self.daysFromYearZeroTo1970
    }

    public init(daysSince1970 days: Int) {
        let (era, dayOfEra) = (days + Self.daysFromYearZeroTo1970).quotientAndRemainder(dividingBy: Self.daysIn400Years)
        let yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36524 - dayOfEra / 146_096) / 365
        let dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100)
        let monthsSinceMarch = (5 * dayOfYear + 2) / 153
        day = dayOfYear - (153 * monthsSinceMarch + 2) / 5 + 1
        month = (monthsSinceMarch + 2) % 12 + 1
        year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0)
    }
}
