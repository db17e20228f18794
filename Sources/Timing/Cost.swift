/// An amount of each thing that a rule can count. It describes what records cost, or how much room there is for them.
public struct Cost: Equatable, Sendable {
    public enum Measure: Int, Sendable {
        case records
        case bytes
        /// The cost that each record states in one of its own fields.
        case units
    }

    public static var nothing: Cost { Cost(records: 0, bytes: 0, units: 0) }
    /// The least that a record can cost.
    public static var least: Cost { Cost(records: 1, bytes: 0, units: 0) }
    public static var oneRecord: Cost { Cost(records: 1) }
    public static var unlimited: Cost { Cost() }

    public var records: Int
    public var bytes: Int
    public var units: Int

    /// A measure that is left out has no bound.
    public init(records: Int = .max, bytes: Int = .max, units: Int = .max) {
        self.records = records
        self.bytes = bytes
        self.units = units
    }

    init(_ amount: Int, _ measure: Measure) {
        self.init()
        self[measure] = amount
    }

    public subscript(measure: Measure) -> Int {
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

    public func fits(in room: Cost) -> Bool {
        records <= room.records && bytes <= room.bytes && units <= room.units
    }

    public func capped(by other: Cost) -> Cost { combined(with: other, min) }
    public func raised(to other: Cost) -> Cost { combined(with: other, max) }

    public static func + (one: Cost, other: Cost) -> Cost { one.combined(with: other, +) }
    public static func - (one: Cost, other: Cost) -> Cost { one.combined(with: other, -) }
    public static func += (one: inout Cost, other: Cost) { one = one + other }
    public static func -= (one: inout Cost, other: Cost) { one = one - other }

    /// What each of the records costs on average.
    var perRecord: Cost { combined(with: self) { amount, _ in amount / max(records, 1) } }

    private func combined(with other: Cost, _ combine: (Int, Int) -> Int) -> Cost {
        Cost(
            records: combine(records, other.records), bytes: combine(bytes, other.bytes),
            units: combine(units, other.units))
    }
}
