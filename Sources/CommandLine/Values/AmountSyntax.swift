import Records
import Timing

/// A number of records, bytes or units. The number may be a fraction.
struct Amount {
    static let largest = 1_000_000_000_000_000

    var value: ExactNumber
    var unit: Cost.Measure

    /// Reads `5`, `10k` or `1MiB` from `part` of `text`.
    /// - Parameter unit: The measure to assume if the number does not end in `B` or `units`.
    init?(parsing part: Substring, of text: String, unit: Cost.Measure) throws(ValueError) {
        var suffix = part.drop { $0 == " " }
        guard let number = try ExactNumber.take(from: &suffix, of: text) else { return nil }
        suffix = suffix.prefix(suffix.count - suffix.reversed().prefix { $0 == " " }.count)
        func respelled(_ replacement: some StringProtocol) -> String {
            "'\(text[..<suffix.startIndex])\(replacement)\(text[suffix.endIndex...])'"
        }
        let unitsWord = ["units", "unit"].first(where: suffix.lowercased().hasSuffix)
        if let unitsWord { suffix = suffix.dropLast(unitsWord.count).prefix { $0 != " " } }
        if unitsWord == nil, suffix.last == "b", Self.byteFactor(suffix.dropLast() + "B") != nil {
            let factorPart = suffix.prefix(1).uppercased() + suffix.dropFirst().dropLast()
            let bytes = respelled(suffix == "b" ? factorPart : factorPart + "B")
            throw .ambiguous("\(bytes) for bytes", "an eighth of that for bits")
        }
        if unitsWord != nil {
            self.unit = .units
        } else if suffix.last == "B" {
            self.unit = .bytes
        } else {
            self.unit = unit
        }
        if self.unit != .bytes, suffix == "m" {
            throw .ambiguous("\(respelled("M")) for millions", "a fraction such as 0.001 for thousandths")
        }
        let factor =
            self.unit == .bytes ? Self.byteFactor(suffix) : ["": 1, "k": 1000, "K": 1000, "M": 1_000_000][suffix]
        guard let factor else { return nil }
        value = number.times(factor)
        guard value.numerator <= Self.largest else { throw ValueError(reason: "is too large") }
    }

    /// Returns the number of bytes that a suffix stands for. As in coreutils, K and KiB mean 1024, and kB means 1000.
    private static func byteFactor(_ suffix: Substring) -> Int? {
        guard suffix != "", suffix != "B" else { return 1 }
        guard let power = ["K": 1, "M": 2, "G": 3, "T": 4][suffix.prefix(1).uppercased()],
            let base = ["": 1024, "iB": 1024, "B": 1000][suffix.dropFirst()]
        else { return nil }
        return (0..<power).reduce(1) { factor, _ in factor * base }
    }
}

extension Int {
    init(count text: String, in range: ClosedRange<Int> = 0...Amount.largest) throws(ValueError) {
        try self.init(text, .records, in: range)
    }

    init(size text: String, in range: ClosedRange<Int> = 1...Amount.largest) throws(ValueError) {
        try self.init(text, .bytes, in: range)
    }

    init(_ text: String, _ unit: Cost.Measure, in range: ClosedRange<Int>) throws(ValueError) {
        let reason =
            unit == .bytes
            ? "is not a size; write one like 512, 64K or 16MiB"
            : "is not a count; write a whole number like 5, 10k or 1M"
        guard let amount = try Amount(parsing: text[...], of: text, unit: unit), amount.unit == unit,
            amount.value.denominator == 1
        else { throw ValueError(reason: reason, isUnrecognized: true) }
        self = Int(amount.value.numerator)
        if self < range.lowerBound { throw ValueError(reason: "is too small; the least is \(range.lowerBound)") }
        if self > range.upperBound { throw ValueError(reason: "is too large; the most is \(range.upperBound)") }
    }
}

extension Int {
    /// Reads a cost in units, and rounds it up to a whole number.
    init(cost text: String) throws(ValueError) {
        guard let amount = try Amount(parsing: text[...], of: text, unit: .units), amount.unit == .units else {
            throw ValueError(reason: "is not a cost; write a number like 250 or 1.5k")
        }
        self = Int((amount.value.numerator + amount.value.denominator - 1) / amount.value.denominator)
        guard self <= Field.mostUnits else { throw ValueError(reason: "is too large; the most is \(Field.mostUnits)") }
    }
}
