/// An amount of each thing that a rule can count. It describes what records cost, or how much room there is for them.
package struct Cost: Equatable, Sendable {
    package enum Measure: Int, Sendable {
        case records
        case bytes
        /// The cost that each record states in one of its own fields.
        case units
    }

    package static let nothing = Cost(records: 0, bytes: 0, units: 0)
    /// The least that a record can cost.
    package static let least = Cost(records: 1, bytes: 0, units: 0)
    package static let oneRecord = Cost(records: 1)
    package static let unlimited = Cost()

    package var records: Int
    package var bytes: Int
    package var units: Int

    /// A measure that is left out has no bound.
    package init(records: Int = .max, bytes: Int = .max, units: Int = .max) {
        self.records = records
        self.bytes = bytes
        self.units = units
    }

    init(_ amount: Int, _ measure: Measure) {
        self.init()
        self[measure] = amount
    }

    package subscript(measure: Measure) -> Int {
        get {
            switch measure {
            case .records: records
            case .bytes: bytes
            case .units: units
            }
        }
        set {
            switch measure {
            case .records: records = newValue
            case .bytes: bytes = newValue
            case .units: units = newValue
            }
        }
    }

    package func fits(in room: Cost) -> Bool {
        records <= room.records && bytes <= room.bytes && units <= room.units
    }

    package func capped(by other: Cost) -> Cost { combined(with: other, min) }
    package func raised(to other: Cost) -> Cost { combined(with: other, max) }

    package static func + (one: Cost, other: Cost) -> Cost { one.combined(with: other, +) }
    package static func - (one: Cost, other: Cost) -> Cost { one.combined(with: other, -) }
    package static func += (one: inout Cost, other: Cost) { one = one + other }
    package static func -= (one: inout Cost, other: Cost) { one = one - other }

    /// What each of the records costs on average.
    var perRecord: Cost { combined(with: self) { amount, _ in amount / max(records, 1) } }

    private func combined(with other: Cost, _ combine: (Int, Int) -> Int) -> Cost {
        Cost(
            records: combine(records, other.records), bytes: combine(bytes, other.bytes),
            units: combine(units, other.units))
    }
}
