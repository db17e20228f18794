import Messages
import Records
import Timing
import Units

/// Shared times are whole microseconds, which Redis's Lua can hold exactly.
typealias Microseconds = Int

extension Microseconds {
    /// Rounds up, so that no wait gets shorter.
    init(_ duration: Time) {
        self = (duration + .nanoseconds(999)).nanoseconds / 1000
    }
}

/// A pace or a limit, as it is stored under a shared name. An interval is stored as a pace with a count of one.
package struct SharedRule: Equatable, Sendable {
    /// Whether a rule spaces turns evenly, caps them in every window of its period, or caps them in each period of a calendar.
    enum Kind: String {
        case pace
        case limit
        case calendar
    }

    /// The largest value allowed for a count, a period, or the time that a burst takes to refill.
    static let largest = 1_000_000_000_000_000

    let kind: Kind
    let measure: Cost.Measure
    let count: Int
    let period: Microseconds
    package let burst: Int
    /// The name of a calendar's time zone.
    let zone: String?

    /// Converts the user's rules to shared ones. Returns `nil` if a rule is too large to store, such as a burst that
    /// would take more than thirty years to refill.
    package static func all(in rules: Rules) -> [SharedRule]? {
        let pace = rules.pace.flatMap { $0 == .interval(.zero) ? nil : (Kind.pace, $0.quota, rules.burst) }
        let wanted = [pace].compactMap { $0 } + rules.limits.map { ($0.periods == nil ? .limit : .calendar, $0, 1) }
        let shared = wanted.compactMap { kind, quota, burst in
            SharedRule(
                kind: kind, measure: quota.measure, count: quota.count, period: Microseconds(quota.period),
                burst: burst,
                zone: quota.periods?.zone.name)
        }
        return shared.count == wanted.count ? shared : nil
    }

    init?(kind: Kind, measure: Cost.Measure, count: Int, period: Microseconds, burst: Int, zone: String? = nil) {
        guard [count, period, burst].allSatisfy((1...Self.largest).contains) else { return nil }
        self.kind = kind
        self.measure = measure
        self.count = count
        self.period = period
        self.burst = burst
        self.zone = zone
        let refillsInTime = measure == .records ? burst <= Self.largest / spacing : span(of: burst) < Self.largest
        guard refillsInTime else { return nil }
    }

    /// Reads a rule from the four words that the property `text` produces, such as `pace-bytes 100 1000000 1`.
    init?(words: some Collection<Substring>) {
        let names = words.first?.split(separator: "-", maxSplits: 1, omittingEmptySubsequences: false) ?? []
        guard let name = names.first, let kind = Kind(rawValue: String(name)), words.count == 4 else { return nil }
        // A calendar has the name of its zone in place of the burst.
        let zone =
            kind == .calendar ? words.dropFirst(3).first.map { String(systemBytes: $0.utf8.percentDecoded) } : nil
        let numbers = words.dropFirst().prefix(zone == nil ? 3 : 2).compactMap { Int($0) } + (zone == nil ? [] : [1])
        guard numbers.count == 3 else { return nil }
        let measure: Cost.Measure
        switch names.dropFirst().first {
        case nil: measure = .records
        case "bytes": measure = .bytes
        case "units": measure = .units
        default: return nil
        }
        self.init(kind: kind, measure: measure, count: numbers[0], period: numbers[1], burst: numbers[2], zone: zone)
    }

    package var isLimit: Bool { kind != .pace }
    package var quota: Quota { Quota(count, measure, per: .microseconds(period)) }

    var text: String {
        let last = zone?.systemBytes.percentEncoded { $0.isAlphanumeric || $0.isOne(of: "/_+-") } ?? "\(burst)"
        return "\(kind)\(measure == .records ? "" : "-\(measure)") \(count) \(period) \(last)"
    }

    private var spacing: Microseconds { (period + count - 1) / count }
    /// How long the rule is kept after its last use.
    var lifetime: Microseconds { kind == .pace ? max(period, span(of: burst)) : period }

    /// The time that `amount` turns, bytes or units take under a pace. Bytes and units are multiplied before the result
    /// is rounded, because a single one may take less than a microsecond.
    func span(of amount: Int) -> Microseconds {
        guard measure != .records else { return min(amount, Self.largest / spacing) * spacing }
        return Int(min((Double(amount) * Double(period) / Double(count)).rounded(.up), Double(Self.largest)))
    }

    /// The rule as a user would type it on the command line.
    var spelled: String {
        guard !isLimit else { return "--limit \(quota.spelled(inZone: zone))" }
        let isInterval = count == 1 && measure == .records
        let pace = isInterval ? quota.period.spelled : quota.spelled
        return burst > 1 ? "\(pace) --burst \(burst)" : pace
    }
}
