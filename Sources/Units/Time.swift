/// A length of time, or a moment as the time since some start, in whole nanoseconds.
///
/// Its 64 bits reach 292 years in either direction. A result beyond that stays at the end of the range instead of
/// overflowing, because nobody will wait that long. The times in logs can lie further apart, and are `Duration`s.
public struct Time: Hashable, Comparable, AdditiveArithmetic, Sendable {
    public static var zero: Time { .nanoseconds(0) }
    /// Earlier than any moment of a run.
    public static var distantPast: Time { .nanoseconds(.min) }
    /// Later than any moment of a run.
    public static var never: Time { .nanoseconds(.max) }

    public let nanoseconds: Int

    public static func nanoseconds(_ count: Int) -> Time { Time(nanoseconds: count) }
    public static func microseconds(_ count: Int) -> Time { .nanoseconds(1000) * count }
    public static func milliseconds(_ count: Int) -> Time { .nanoseconds(1_000_000) * count }
    public static func seconds(_ count: Int) -> Time { .nanoseconds(1_000_000_000) * count }
    public static func seconds(_ count: Double) -> Time { .seconds(1) * count }

    public var seconds: Double { Double(nanoseconds) / 1e9 }
    /// The seconds without their fraction.
    public var wholeSeconds: Int { nanoseconds / 1_000_000_000 }

    public static func < (one: Time, other: Time) -> Bool { one.nanoseconds < other.nanoseconds }

    public static func + (one: Time, other: Time) -> Time {
        let (sum, overflows) = one.nanoseconds.addingReportingOverflow(other.nanoseconds)
        return overflows ? end(isPast: one < .zero) : .nanoseconds(sum)
    }

    public static func - (one: Time, other: Time) -> Time {
        let (difference, overflows) = one.nanoseconds.subtractingReportingOverflow(other.nanoseconds)
        return overflows ? end(isPast: one < .zero) : .nanoseconds(difference)
    }

    public static func * (time: Time, factor: Int) -> Time {
        let (product, overflows) = time.nanoseconds.multipliedReportingOverflow(by: factor)
        return overflows ? end(isPast: (time < .zero) != (factor < 0)) : .nanoseconds(product)
    }

    /// Rounds to the nearest nanosecond.
    public static func * (time: Time, factor: Double) -> Time {
        let product = (Double(time.nanoseconds) * factor).rounded()
        return Int(exactly: product).map(Time.nanoseconds) ?? end(isPast: product < 0)
    }

    public static func / (time: Time, divisor: Int) -> Time { .nanoseconds(time.nanoseconds / divisor) }
    public static func / (one: Time, other: Time) -> Double { Double(one.nanoseconds) / Double(other.nanoseconds) }

    private static func end(isPast: Bool) -> Time { isPast ? .distantPast : .never }
}

extension Time {
    public init(_ duration: Duration) {
        self = .nanoseconds(Int(clamping: duration.attoseconds / 1_000_000_000))
    }
}
