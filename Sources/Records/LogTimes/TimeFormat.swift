/// One way in which logs write the time.
package struct TimeFormat: Equatable, Sendable {
    /// How sure a match makes us that it is the record's time; the best comes first.
    enum Rank: Int {
        /// Seconds with six decimals at the very start, as pace and dmesg write them.
        case stamp
        case dateAndTime
        case timeOfDay
        case epoch
        /// Any number will do, because the user has pointed at it.
        case number
    }

    package let name: String
    /// More than one, if day and month can be read either way.
    let readings: [TimePattern]
    let rank: Rank
    /// Whether each value is the time since the record before.
    package private(set) var isDelta = false

    package init(_ pattern: TimePattern) {
        (name, readings, rank) = (pattern.source, [pattern], .dateAndTime)
    }

    private init(_ name: String, _ rank: Rank, _ patterns: String...) {
        self.name = name
        self.rank = rank
        readings = patterns.map { TimePattern($0, isGuess: true)! }
    }

    static let seconds = TimeFormat("seconds", .number, "%s")

    package static var delta: TimeFormat {
        var format = TimeFormat("delta", .number, "%s")
        format.isDelta = true
        return format
    }

    /// The formats that are found without being asked for. Of two that match alike, the earlier wins.
    static let known: [TimeFormat] =
        [
            TimeFormat("seconds", .stamp, "%s"),
            TimeFormat("ISO 8601", .dateAndTime, "%FT%T"),
            TimeFormat("ISO 8601", .dateAndTime, "%F %T"),
            TimeFormat("access log", .dateAndTime, "%d/%b/%Y:%T"),
            TimeFormat("Apache error log", .dateAndTime, "%a %b %d %T %Y"),
            TimeFormat("syslog", .dateAndTime, "%b %d %T"),
            TimeFormat("logcat", .dateAndTime, "%m-%d %T"),
        ]
        + [
            "%Y/%m/%d %T", "%Y/%m/%dT%T", "%Y.%m.%d %T", "%Y%m%dT%H%M%S", "%Ft%T", "%F_%T", "%F,%T", "%d/%b/%Y %T",
            "%d %b %Y %T",
            "%d-%b-%Y %T", "%b %d, %Y %T", "%b %d %Y %T", "%d.%m.%Y %T", "%FT%R", "%F %R", "%Y/%m/%d %R",
        ].map { TimeFormat($0, .dateAndTime, $0) }
        + ["/%Y %T", "/%Y, %T", "/%Y,%T", "/%y %T", "/%Y %R", "-%Y %T"].map { rest in
            TimeFormat(
                "day and month in either order", .dateAndTime, "%d\(rest.prefix(1))%m\(rest)",
                "%m\(rest.prefix(1))%d\(rest)")
        }
        + [TimeFormat("time of day", .timeOfDay, "%T"), TimeFormat("epoch", .epoch, "%s")]

    /// Reads a time at `start`, unless it is only part of something that looks like one.
    func read(_ text: Bytes, at start: Int, as reading: TimePattern, into time: inout WrittenTime) -> Range<Int>? {
        guard let end = reading.read(text, at: start, into: &time) else { return nil }
        let (before, after) = (TextCursor(text: text, index: start), TextCursor(text: text, index: end))
        func isJoined(by separators: String) -> Bool {
            before.peek(-1).map(separators.utf8.contains) == true && before.peek(-2)?.isAlphanumeric == true
                || after.next.map(separators.utf8.contains) == true && after.peek(1)?.isDigit == true
        }
        let isCutShort =
            after.next?.isDigit == true || after.next == UInt8(ascii: ":") && after.peek(1)?.isDigit == true
        var digits: Int { text[start..<end].prefix(while: \.isDigit).count }
        let isSound =
            switch rank {
            case .stamp: end - start == digits + 7 && digits <= 10 && Self.isStampPlace(start..<end, in: text)
            case .dateAndTime: !reading.isGuess || !isCutShort
            case .timeOfDay: !isCutShort && !isJoined(by: ":")
            case .epoch:
                digits >= 10 && after.next?.isAlphanumeric != true && !isJoined(by: "-./")
                    && Self.plausibleEpochs.contains(time.seconds ?? 0)
            case .number: true
            }
        return isSound ? start..<end : nil
    }

    func range(in text: Bytes, at start: Int, as reading: TimePattern) -> Range<Int>? {
        var time = WrittenTime()
        return read(text, at: start, as: reading, into: &time)
    }

    /// From 2001 to 2065.
    private static let plausibleEpochs = 1_000_000_000..<3_000_000_000

    private static func isStampPlace(_ range: Range<Int>, in text: Bytes) -> Bool {
        let after = TextCursor(text: text, index: range.upperBound).next
        guard range.lowerBound > 0 else { return after == .space || after == nil }
        // As in `<6>[   12.345678]`.
        return after == UInt8(ascii: "]")
            && text[..<range.lowerBound].allSatisfy { $0.isDigit || "<>[ ".utf8.contains($0) }
    }
}
