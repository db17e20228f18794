/// So many records, or bytes, in a period.
package struct Quota: Equatable, Sendable {
    package enum Unit: Sendable {
        case records
        case bytes
    }

    package var count: Int
    package var period: Duration
    package var unit: Unit

    package init(_ count: Int, _ unit: Unit = .records, per period: Duration) {
        self.count = count
        self.period = period
        self.unit = unit
    }
}

package enum Pace: Equatable, Sendable {
    /// A floor under every gap.
    case interval(Duration)
    /// An even spread whose average holds.
    case rate(Quota)

    /// An interval is one record in its period.
    package var quota: Quota {
        switch self {
        case .interval(let interval): Quota(1, per: interval)
        case .rate(let quota): quota
        }
    }
}

extension Duration {
    /// Earlier than any moment of a run.
    package static let distantPast = Duration.seconds(-1 << 40)

    /// How many whole `step`s fit, rounded down and kept well inside `Int`.
    func steps(of step: Duration) -> Int {
        let (quotient, remainder) = attoseconds.quotientAndRemainder(dividingBy: step.attoseconds)
        return Int(Swift.max(-1 << 60, Swift.min(remainder < 0 ? quotient - 1 : quotient, 1 << 60)))
    }
}
