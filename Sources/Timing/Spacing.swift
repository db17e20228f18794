import Units

/// The time that a rate allows for one record, byte or unit. It is an exact fraction, so that a rate neither drifts nor
/// has an upper bound, although `Time` counts whole nanoseconds.
struct Spacing: Sendable {
    static let none = Spacing(.zero, for: 1)

    private let period: Time
    private let count: Int

    init(_ period: Time, for count: Int) {
        self.period = period
        self.count = count
    }

    init(_ quota: Quota) { self.init(quota.period, for: quota.count) }

    /// The time for `amount`, which may be negative. It is rounded up, so that nothing goes early.
    func time(for amount: Int) -> Time {
        guard count > 1 else { return period * amount }
        let (quotient, remainder) = (Int128(period.nanoseconds) * Int128(amount))
            .quotientAndRemainder(dividingBy: Int128(count))
        return .nanoseconds(Int(clamping: remainder > 0 ? quotient + 1 : quotient))
    }

    /// The amount that fits into `time`, rounded down and kept well inside `Int`.
    func amount(in time: Time) -> Int {
        guard time != .zero else { return 0 }
        let (quotient, remainder) = (Int128(time.nanoseconds) * Int128(count))
            .quotientAndRemainder(dividingBy: Int128(period.nanoseconds))
        return Int(max(-1 << 60, min(remainder < 0 ? quotient - 1 : quotient, 1 << 60)))
    }
}
