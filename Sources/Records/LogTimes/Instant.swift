import Units

extension Time {
    private static let datePatterns = [
        "%a, %d %b %Y %T", "%a, %d-%b-%y %T", "%a %b %d %T %Y", "%FT%T", "%F %T", "%FT%H:%M", "%F %H:%M",
    ]
    .compactMap { TimePattern($0, isGuess: true) }

    /// Parses a date as HTTP or RFC 3339 writes it, and gives the time since 1970.
    package init?(date text: some Collection<UInt8>) {
        var time = WrittenTime()
        let isDate = Array(text).withUnsafeBytes { text in
            Self.datePatterns.contains { $0.read(text, at: 0, into: &time) != nil }
        }
        guard isDate else { return nil }
        self = .seconds(time.resolved(isLeapYear: false).seconds) + .nanoseconds(time.nanoseconds)
    }
}
