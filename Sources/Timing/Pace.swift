import Messages
import Units

/// A number of records, bytes or units for each period.
package struct Quota: Equatable, Sendable {
    package var count: Int
    package var period: Time
    package var measure: Cost.Measure
    /// If this is set, the periods follow a calendar instead of sliding.
    package var periods: Periods?

    package init(_ count: Int, _ measure: Cost.Measure = .records, per period: Time) {
        self.count = count
        self.period = period
        self.measure = measure
    }

    package var perSecond: Double { Double(count) / period.seconds }

    /// The quota as a user would type it: `30/m`, `64000B/10ms`, `1000/d@UTC`.
    package var spelled: String { spelled(inZone: periods?.zoneName) }

    package func spelled(inZone zone: String?) -> String {
        let time = period.spelled
        let isOneUnit = time.first == "1" && !time.dropFirst().contains(where: \.isNumber)
        let unit: String =
            switch measure {
            case .records: ""
            case .bytes: "B"
            case .units: "units"
            }
        let length = isOneUnit ? String(time.dropFirst()) : time
        return "\(count)\(unit)/" + (zone.map { "\(Periods.name(of: period) ?? length)@\($0)" } ?? length)
    }
}

package enum Pace: Equatable, Sendable {
    /// The shortest gap allowed between two releases.
    case interval(Time)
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
