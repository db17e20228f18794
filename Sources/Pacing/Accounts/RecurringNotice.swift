import Units

/// Decides when to report an event that keeps recurring: the first time, and then at most every ten seconds with the
/// count so far.
struct RecurringNotice {
    enum Occasion {
        case first
        case again
    }

    private static let interval = Time.seconds(10)

    private var last: Time?

    mutating func occasion(at now: Time) -> Occasion? {
        guard last.map({ now - $0 >= Self.interval }) != false else { return nil }
        return exchange(&last, with: now) == nil ? .first : .again
    }
}
