/// Decides which of many like events are told: the first, and then the count so far at most every ten seconds.
struct RecurringNotice {
    enum Occasion {
        case first
        case again
    }

    private static let interval = Duration.seconds(10)

    private var last: Duration?

    mutating func occasion(at now: Duration) -> Occasion? {
        guard last.map({ now - $0 >= Self.interval }) != false else { return nil }
        return exchange(&last, with: now) == nil ? .first : .again
    }
}
