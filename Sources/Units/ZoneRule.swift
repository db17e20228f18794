/// A zone as POSIX spells it in TZ: a standard time, and perhaps a summer time with the days on which it begins and ends.
struct ZoneRule: Equatable, Sendable {
    /// When the clocks change each year.
    private struct Change: Equatable {
        enum Day: Equatable {
            /// Week 5 is the last, and weekday 0 is Sunday.
            case weekday(Int, week: Int, month: Int)
            /// The days since New Year, with or without February 29.
            case ordinal(Int, countsLeapDay: Bool)
        }

        let day: Day
        /// The seconds after midnight, on the clock as it is before the change.
        var time = 7200

        func localTime(in year: Int) -> Int {
            func first(of month: Int) -> Int { CivilDate(year: year, month: month, day: 1).daysSince1970 }
            switch day {
            case .weekday(let weekday, let week, let month):
                // 1970 began on a Thursday, which is weekday 4.
                let days = first(of: month) + (weekday - 4 - first(of: month) % 7 + 14) % 7 + 7 * (week - 1)
                return (days < first(of: month + 1) ? days : days - 7) * 86400 + time
            case .ordinal(let count, let countsLeapDay):
                return (countsLeapDay || count < 59 ? first(of: 1) + count : first(of: 3) + count - 59) * 86400 + time
            }
        }
    }

    private let standard: Int
    private var summer: Int?
    /// Where a zone names no days, libc takes those of the United States.
    private var start = Change(day: .weekday(0, week: 2, month: 3))
    private var end = Change(day: .weekday(0, week: 1, month: 11))

    init?(_ text: [UInt8]) {
        var scanner = Scanner(rest: text[...])
        guard scanner.skipName(), let west = scanner.seconds() else { return nil }
        standard = -west
        if scanner.skipName() { summer = scanner.seconds().map(-) ?? standard + 3600 }
        if summer != nil, !scanner.rest.isEmpty {
            guard let start = scanner.change(), let end = scanner.change() else { return nil }
            (self.start, self.end) = (start, end)
        }
        guard scanner.rest.isEmpty, abs(standard) <= 86400, abs(summer ?? 0) <= 86400 else { return nil }
    }

    func offset(at second: Int) -> Int {
        guard let summer else { return standard }
        let year = CivilDate(daysSince1970: max(second + standard, 0) / 86400).year
        let (begins, ends) = (start.localTime(in: year) - standard, end.localTime(in: year) - summer)
        // In the southern hemisphere, summer spans New Year.
        let isSummer = begins < ends ? begins <= second && second < ends : second < ends || begins <= second
        return isSummer ? summer : standard
    }

    private struct Scanner {
        var rest: ArraySlice<UInt8>

        /// Skips an abbreviation such as `CET` or `<+03>`, and returns whether there was one.
        mutating func skipName() -> Bool {
            if take("<") {
                rest = rest.drop { $0 != UInt8(ascii: ">") }
                return take(">")
            }
            let letters = rest.prefix { (UInt8(ascii: "a")...UInt8(ascii: "z")).contains($0 | 0x20) }.count
            if letters >= 3 { rest = rest.dropFirst(letters) }
            return letters >= 3
        }

        /// Reads `[+-]HOURS[:MINUTES[:SECONDS]]`.
        mutating func seconds() -> Int? {
            let sign = take("-") ? -1 : 1
            _ = take("+")
            guard let hours = number(in: 0...167) else { return nil }
            let minutes = take(":") ? number(in: 0...59) ?? 0 : 0
            return sign * (hours * 3600 + minutes * 60 + (take(":") ? number(in: 0...59) ?? 0 : 0))
        }

        mutating func change() -> Change? {
            guard take(","), let day = day() else { return nil }
            return take("/") ? seconds().map { Change(day: day, time: $0) } : Change(day: day)
        }

        private mutating func day() -> Change.Day? {
            if take("J") { return number(in: 1...365).map { .ordinal($0 - 1, countsLeapDay: false) } }
            guard take("M") else { return number(in: 0...365).map { .ordinal($0, countsLeapDay: true) } }
            guard let month = number(in: 1...12), take("."), let week = number(in: 1...5), take(".") else { return nil }
            return number(in: 0...6).map { .weekday($0, week: week, month: month) }
        }

        private mutating func number(in range: ClosedRange<Int>) -> Int? {
            let digits = rest.prefix { (UInt8(ascii: "0")...UInt8(ascii: "9")).contains($0) }
            rest = rest.dropFirst(digits.count)
            return Int(String(decoding: digits, as: UTF8.self)).flatMap { range.contains($0) ? $0 : nil }
        }

        private mutating func take(_ character: Unicode.Scalar) -> Bool {
            guard rest.first == UInt8(ascii: character) else { return false }
            rest.removeFirst()
            return true
        }
    }
}
