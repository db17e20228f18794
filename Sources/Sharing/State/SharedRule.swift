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
    let count: Int
    let period: Microseconds
    package let burst: Int

    /// The rules to share. It fails for a burst that would take more than thirty years to refill.
    package static func all(in rules: Rules) -> [SharedRule]? {
        let pace = rules.pace.flatMap { $0 == .interval(.zero) ? nil : (Kind.pace, $0.quota, rules.burst) }
        let wanted = [pace].compactMap { $0 } + rules.limits.map { (Kind.limit, $0, 1) }
        let shared = wanted.compactMap {
            SharedRule(kind: $0, count: $1.count, period: Microseconds($1.period), burst: $2)
        }
        return shared.count == wanted.count ? shared : nil
    }

    init?(kind: Kind, count: Int, period: Microseconds, burst: Int) {
        guard [count, period, burst].allSatisfy((1...Self.largest).contains) else { return nil }
        (self.kind, self.count, self.period, self.burst) = (kind, count, period, burst)
        guard burst <= Self.largest / spacing else { return nil }
    }

    /// Reads the four words of `text`.
    init?(words: some Collection<Substring>) {
        let numbers = words.dropFirst().compactMap { Int($0) }
        guard words.count == 4, numbers.count == 3, let kind = words.first.flatMap({ Kind(rawValue: String($0)) })
        else { return nil }
        self.init(kind: kind, count: numbers[0], period: numbers[1], burst: numbers[2])
    }

    package var isLimit: Bool { kind == .limit }
    package var quota: Quota { Quota(count, per: .microseconds(period)) }

    var text: String { "\(kind) \(count) \(period) \(burst)" }
    var spacing: Microseconds { (period + count - 1) / count }
    /// How long the rule is kept after its last use.
    var lifetime: Microseconds { kind == .pace ? max(period, spacing * burst) : period }
}
