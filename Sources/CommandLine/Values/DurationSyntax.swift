import Records
import Units

extension Time {
    static let longestAllowed = Time.seconds(366 * 86400)

    /// Reads a duration such as `250ms`, `1.5`, `1h30m` or `2 hours` from `part` of `text`, or from the whole of `text`
    /// if `part` is `nil`.
    /// - Parameter impliesOne: Whether a unit may stand without a number, as after the slash of a rate.
    init(parsing text: String, part: Substring? = nil, impliesOne: Bool = false) throws(ValueError) {
        let unrecognized = ValueError(
            reason: "is not a duration; write one like 250ms, 1.5s or 1h30m", isUnrecognized: true)
        var rest = (part ?? text[...]).drop { $0 == " " }
        var total: Int128 = 0
        var lastUnit: Int?
        repeat {
            let mayOmitNumber = impliesOne && lastUnit == nil && !rest.isEmpty
            let implied = mayOmitNumber ? ExactNumber(numerator: 1) : nil
            guard let number = try ExactNumber.take(from: &rest, of: text) ?? implied else { throw unrecognized }
            let name = rest.prefix { !$0.isDigit && !" .,".contains($0) }
            guard let unit = try Self.unit(named: name, in: text, after: lastUnit), unit < lastUnit ?? .max else {
                throw unrecognized
            }
            // The nanoseconds are rounded up, so that a tiny positive duration does not become zero.
            total += (number.numerator * Int128(unit) + number.denominator - 1) / number.denominator
            rest = rest[name.endIndex...].drop { $0 == " " }
            lastUnit = unit
            if name.isEmpty, !rest.isEmpty { throw unrecognized }
        } while !rest.isEmpty
        guard total <= Self.longestAllowed.nanoseconds else {
            throw ValueError(reason: "is longer than 366 days, which is the longest duration allowed")
        }
        self = .nanoseconds(Int(total))
    }

    init(positive text: String) throws(ValueError) {
        try self.init(parsing: text)
        guard self > .zero else { throw ValueError(reason: "is zero; give more than 0, or leave it out") }
    }

    /// Returns the nanoseconds in the unit called `name`, or `nil` if there is no such unit.
    /// - Parameter larger: The nanoseconds in the preceding unit, such as the hours in `1h30m`.
    private static func unit(named name: Substring, in text: String, after larger: Int?) throws(ValueError) -> Int? {
        if name == "M" {
            let minutes = text[..<name.startIndex] + "m" + text[name.endIndex...]
            throw .ambiguous("'\(minutes)' for minutes", "days for months, which vary: 30d")
        }
        if name.isEmpty, let larger, name.endIndex == text.endIndex {
            guard let next = units.first(where: { $0.nanoseconds < larger }) else { return nil }
            let smaller = next.names.prefix { $0 != " " }
            throw .ambiguous("'\(text)\(smaller)'", "'\(text)\(smaller == "s" ? "ms" : "s")'")
        }
        guard !name.isEmpty else { return 1_000_000_000 }
        if let usual = units.first(where: { $0.names.prefix { $0 != " " } == name }) { return usual.nanoseconds }
        let lowered = name.lowercased()[...]
        return units.first { $0.names.split(separator: " ").contains(lowered) }?.nanoseconds
    }
}
