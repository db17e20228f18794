import Messages

extension Field {
    /// The highest cost that a record may state. This bound keeps sums of costs from overflowing.
    package static let mostUnits = 1_000_000_000_000

    /// The field as a cost, rounded up to a whole number.
    package func units(in record: Record) throws(Failure) -> Int {
        guard let value = value(in: record) else { throw Failure("it has no cost in field \(self)") }
        return try Self.units(writtenAs: value)
    }

    package static func units(writtenAs value: some BidirectionalCollection<UInt8>) throws(Failure) -> Int {
        // Nearly every cost is a short whole number, which needs no text to be made.
        if (1...9).contains(value.count), value.allSatisfy(\.isDigit) {
            return value.reduce(0) { 10 * $0 + Int($1 - UInt8(ascii: "0")) }
        }
        let written = String(decoding: value.trimmed, as: UTF8.self)
        guard written.utf8.allSatisfy({ $0.isDigit || $0.isOne(of: "+-.eE") }), let number = Double(written) else {
            throw Failure("its cost \(value.excerpt) is not a number")
        }
        guard number >= 0 else { throw Failure("its cost \(value.excerpt) is negative") }
        guard number <= Double(Self.mostUnits) else {
            throw Failure("its cost \(value.excerpt) is more than \(Self.mostUnits)")
        }
        return Int(number.rounded(.up))
    }
}
