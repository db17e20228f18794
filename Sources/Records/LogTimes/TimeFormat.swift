/// One way in which logs write the time.
package struct TimeFormat: Equatable, Sendable {
    /// The kinds of format, ordered by how surely a match is a time. The surest kind comes first.
    enum Kind: Int {
        /// Seconds with six decimals that open a record, as pace and dmesg write them.
        case stamp
        case dateAndTime
        /// A date without a time of day. This kind is tried only in a field that the user names.
        case date
        case timeOfDay
        case epoch
        /// Digits that may well not be a time: seconds in brackets, or a date and a time without separators.
        case digits
        /// Any number. This kind is chosen only if the user names its field or its format.
        case number
    }

    /// The name to show in messages. If this is `nil`, messages show the pattern instead.
    let name: String?
    /// The patterns that the format may stand for. There are several if the order of day, month and year is not known.
    var readings: [TimePattern]
    let kind: Kind
    /// Whether each value is the time since the record before.
    package private(set) var isDelta = false

    package init(_ pattern: TimePattern) {
        name = nil
        readings = [pattern]
        kind = .dateAndTime
    }

    private init(_ kind: Kind, _ patterns: [String], name: String? = nil) {
        self.name = name
        self.kind = kind
        readings = patterns.map { TimePattern($0, isGuess: true)! }
    }

    static let seconds = TimeFormat(.number, ["%s"], name: "seconds")
    /// A field of six digits may also be a time of day without colons, as GPS receivers write it.
    static let numberInField = TimeFormat(.number, ["%s", "%H%M%S"], name: "seconds")

    package static var delta: TimeFormat {
        var format = TimeFormat(.number, ["%s"], name: "delta")
        format.isDelta = true
        return format
    }

    /// The formats that pace detects by itself. If two formats match equally well, the earlier one wins.
    static let known: [TimeFormat] = {
        let named = [
            ("ISO 8601", "%F%~%T"), ("access log", "%d/%b/%Y%~%T"), ("Apache error log", "%a %b %d %T %Y"),
            ("syslog", "%b %d %T"),
            ("logcat", "%m-%d %T"), ("glog", "%!%m%d %T"), ("glog", "%!%Y%m%d %T"),
        ]
        let dates = [
            "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d.%m.%Y", "%d.%m.%y",
        ]
        let others = dates.map { $0 + "%~%T" } + ["%Y%m%dT%H%M%S", "%FT%R", "%F %R", "%Y/%m/%d %R"]
        let orders = [
            ["%d/%m/%Y%~%T", "%m/%d/%Y%~%T"], ["%d/%m/%Y %R", "%m/%d/%Y %R"], ["%d-%m-%Y%~%T", "%m-%d-%Y%~%T"],
            ["%d/%m/%y%~%T", "%m/%d/%y%~%T", "%y/%m/%d%~%T"], ["%d-%m-%y%~%T", "%m-%d-%y%~%T", "%y-%m-%d%~%T"],
        ]
        var formats = [TimeFormat(.stamp, ["%s"], name: "seconds")]
        formats +=
            named.map { TimeFormat(.dateAndTime, [$1], name: $0) }
            + (others.map { [$0] } + orders).map { TimeFormat(.dateAndTime, $0) }
        formats += [TimeFormat(.timeOfDay, ["%T"], name: "time of day"), TimeFormat(.epoch, ["%s"], name: "epoch")]
        return formats + [
            TimeFormat(.digits, ["%s"], name: "seconds"), TimeFormat(.digits, ["%y%m%d %H%M%S", "%d%m%y %H%M%S"]),
        ]
    }()

    static let datesAlone: [TimeFormat] = {
        let dates = [
            "%F", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d.%m.%Y",
            "%d.%m.%y",
        ]
        let orders = [
            ["%d/%m/%Y", "%m/%d/%Y"], ["%d-%m-%Y", "%m-%d-%Y"], ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"],
            ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
        ]
        return (dates.map { [$0] } + orders).map { TimeFormat(.date, $0) }
    }()

    /// Reads a time at `start`, and returns its range. Returns `nil` if the pattern does not match, or if the match is
    /// implausible for this kind of format, as when it is only part of a longer number.
    func read(
        _ text: Bytes, at start: Int, as reading: TimePattern, into time: inout WrittenTime,
        after minute: KnownMinute? = nil
    ) -> Range<Int>? {
        guard let end = reading.read(text, at: start, into: &time, after: minute) else { return nil }
        let before = TextCursor(text: text, index: start)
        let after = TextCursor(text: text, index: end)
        func isJoined(by separators: StaticString) -> Bool {
            if before.peek(-1)?.isOne(of: separators) == true, before.peek(-2)?.isAlphanumeric == true { return true }
            return after.next?.isOne(of: separators) == true && after.peek(1)?.isDigit == true
        }
        let isCutShort =
            after.next?.isDigit == true || (after.next == UInt8(ascii: ":") && after.peek(1)?.isDigit == true)
        var digits: Int { text[start..<end].prefix(while: \.isDigit).count }
        let isPlausible =
            switch kind {
            case .stamp: end - start == digits + 7 && digits <= 10 && Self.isStampPlace(start..<end, in: text)
            case .dateAndTime: !reading.isGuess || !isCutShort
            case .date: !isCutShort && !isJoined(by: ".") && (digits < end - start || digits == 8)
            case .timeOfDay: !isCutShort && !isJoined(by: ":")
            case .epoch:
                digits >= 10 && after.next?.isAlphanumeric != true && !isJoined(by: "-./")
                    && Self.plausibleEpochs.contains(time.seconds ?? 0)
            case .digits where time.seconds == nil: start == 0 && end == 13 && !isCutShort
            case .digits: end - start > digits + 3 && Self.isBracketed(start..<end, in: text)
            case .number where time.seconds == nil: digits == 6 && !isCutShort
            case .number:
                // The first part of `2020-11`, `10:30` or `1.2.3` is not a number of seconds.
                after.peek(1)?.isDigit != true || after.next?.isOne(of: digits == end - start ? "-/:" : ".") != true
            }
        return isPlausible ? start..<end : nil
    }

    /// The seconds since 1970 that fall in the years 2001 to 2065.
    private static let plausibleEpochs = 1_000_000_000..<3_000_000_000

    private static func isStampPlace(_ range: Range<Int>, in text: Bytes) -> Bool {
        guard range.lowerBound > 0 else { return range.upperBound == text.count || text[range.upperBound] == .space }
        // A stamp may also stand in brackets after a kernel log level, as in `<6>[   12.345678]`.
        return isBracketed(range, in: text)
            && text[..<range.lowerBound].allSatisfy { $0.isDigit || $0.isOne(of: "<>[( ") }
    }

    /// Whether the range stands in brackets, as in `(12.5)` or `[  12.5]`. The form `[12.5 <0.1>]`, which adds the time
    /// since the previous line, counts too.
    private static func isBracketed(_ range: Range<Int>, in text: Bytes) -> Bool {
        text[..<range.lowerBound].last { $0 != .space }?.isOne(of: "[(") == true
            && text[range.upperBound...].first { $0 != .space }?.isOne(of: "])<") == true
    }
}
