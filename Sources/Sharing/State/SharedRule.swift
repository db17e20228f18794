import Timing

/// Shared times are whole microseconds, which Redis's Lua can hold exactly.
typealias Microseconds = Int

extension Microseconds {
    /// Rounds up, so that no wait gets shorter.
    init(_ duration: Duration) {
        self.init(clamping: (duration.attoseconds + 999_999_999_999) / 1_000_000_000_000)
    }
}

/// A rule as it is stored under a name. An interval is a pace of one in its period.
package struct SharedRule: Equatable, Sendable {
    enum Kind: String {
        case pace
        case limit
    }

    /// The most that a count, a period or the refill of a burst can be.
    static let largest = 1_000_000_000_000_000

    let kind: Kind
    let measure: Cost.Measure
    let count: Int
    let period: Microseconds
    package let burst: Int

    /// The rules to share. It fails for a burst that would take more than thirty years to refill.
    package static func all(in rules: Rules) -> [SharedRule]? {
        let pace = rules.pace.flatMap { $0 == .interval(.zero) ? nil : (Kind.pace, $0.quota, rules.burst) }
        let wanted = [pace].compactMap { $0 } + rules.limits.map { (Kind.limit, $0, 1) }
        let shared = wanted.compactMap {
            SharedRule(kind: $0, measure: $1.measure, count: $1.count, period: Microseconds($1.period), burst: $2)
        }
        return shared.count == wanted.count ? shared : nil
    }

    init?(kind: Kind, measure: Cost.Measure, count: Int, period: Microseconds, burst: Int) {
        guard [count, period, burst].allSatisfy((1...Self.largest).contains) else { return nil }
        (self.kind, self.count, self.period, self.burst) = (kind, count, period, burst)
        self.measure = measure
        guard measure == .records ? burst <= Self.largest / spacing : span(of: burst) < Self.largest else { return nil }
    }

    /// Reads the four words of `text`.
    init?(words: some Collection<Substring>) {
        let numbers = words.dropFirst().compactMap { Int($0) }
        let names = words.first?.split(separator: "-", maxSplits: 1, omittingEmptySubsequences: false) ?? []
        guard words.count == 4, numbers.count == 3, let kind = names.first.flatMap({ Kind(rawValue: String($0)) }),
            let measure = names.count == 1 ? .records : ["bytes": .bytes, "units": Cost.Measure.units][names[1]]
        else { return nil }
        self.init(kind: kind, measure: measure, count: numbers[0], period: numbers[1], burst: numbers[2])
    }

    package var isLimit: Bool { kind == .limit }
    package var quota: Quota { Quota(count, measure, per: .microseconds(period)) }

    var text: String { "\(kind)\(measure == .records ? "" : "-\(measure)") \(count) \(period) \(burst)" }
    private var spacing: Microseconds { (period + count - 1) / count }
    /// How long the rule is kept after its last use.
    var lifetime: Microseconds { kind == .pace ? max(period, span(of: burst)) : period }

    /// The time that so much takes under a pace. A byte or a unit may take less than a microsecond.
    func span(of amount: Int) -> Microseconds {
        guard measure != .records else { return min(amount, Self.largest / spacing) * spacing }
        return Int(min((Double(amount) * Double(period) / Double(count)).rounded(.up), Double(Self.largest)))
    }

    /// As one would type it.
    var spelled: String {
        guard !isLimit else { return "--limit \(quota.spelled)" }
        return (count == 1 && measure == .records ? quota.period.spelled : quota.spelled)
            + (burst > 1 ? " --burst \(burst)" : "")
    }
}
