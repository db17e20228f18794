import Messages

/// A number of records, bytes or units for each period.
package struct Quota: Equatable, Sendable {
    package var count: Int
    package var period: Duration
    package var measure: Cost.Measure

    package init(_ count: Int, _ measure: Cost.Measure = .records, per period: Duration) {
        self.count = count
        self.period = period
        self.measure = measure
    }

    package var perSecond: Double { Double(count) / period.seconds }

    /// The quota as a user would type it: `30/m`, `64000B/10ms`.
    package var spelled: String {
        let time = period.spelled
        let isOneUnit = time.first == "1" && !time.dropFirst().contains(where: \.isNumber)
        let unit: String =
            switch measure {
            case .records: ""
            case .bytes: "B"
            case .units: "units"
            }
        return "\(count)\(unit)/\(isOneUnit ? String(time.dropFirst()) : time)"
    }
}

package enum Pace: Equatable, Sendable {
    /// The shortest gap allowed between two releases.
    case interval(Duration)
    /// Releases are spread evenly, and keep to the quota on average.
    case rate(Quota)

    package var spelled: String {
        if case .interval(let length) = self { length.spelled } else { quota.spelled }
    }

    /// Returns this pace with its speed doubled `times` times. A negative number halves the speed instead.
    package func doubled(times: Int) -> Pace {
        let speedUp = 1 << max(times, 0)
        let slowDown = 1 << max(-times, 0)
        return switch self {
        case .interval(let length): .interval(length * slowDown / speedUp)
        case .rate(let quota):
            .rate(Quota(min(quota.count, (1 << 50) / speedUp) * speedUp, quota.measure, per: quota.period * slowDown))
        }
    }

    /// The pace as a quota. An interval counts as one record for each period of that length.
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

    /// No one will wait out a century, and without a bound a sum or product of waits could overflow.
    static var longestWait: Duration { .seconds(36525 * 86400) }

    /// This duration `count` times over, up to the longest wait.
    func repeated(_ count: Int) -> Duration {
        let (product, overflows) = attoseconds.multipliedReportingOverflow(by: Int128(count))
        return overflows ? .longestWait : Swift.min(Duration(attoseconds: product), .longestWait)
    }

    /// How many whole `step`s fit, rounded down and kept well inside `Int`.
    func steps(of step: Duration) -> Int {
        guard self != .zero else { return 0 }
        let (quotient, remainder) = attoseconds.quotientAndRemainder(dividingBy: step.attoseconds)
        return Int(Swift.max(-1 << 60, Swift.min(remainder < 0 ? quotient - 1 : quotient, 1 << 60)))
    }
}
