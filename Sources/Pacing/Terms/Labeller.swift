import Messages
import Records
import Timing

/// What is worked out once for a record, when it comes to the front of the intake.
struct Label {
    /// The cost of the record or, if a whole run shares the label, of its first.
    var cost = Cost.nothing
    var size = 0
    /// Both are valid while the record is in the intake. Records without a key share the empty one.
    var text = Bytes.none
    var key = Bytes.none
    var hasKey = false
    /// When a replay has it due, counted from the first record with a time.
    var offset: Duration?
    var hiddenSize = 0
    /// Whether an option exists to leave it out.
    var isUnwanted = false
    /// Whether it goes ahead of the others, and despite the pace.
    var passes = false
}

/// What is to be read out of each record's text.
package struct Labeller {
    /// Finds the key. The pacer stays free of the system's matcher by being handed this.
    package var key: ((Bytes) -> Bytes?)?
    /// Finds the records that say nothing, and are left out: empty rows, or what would be an empty argument.
    package var isEmpty: ((Bytes) -> Bool)?

    package var passes: ((Bytes) -> Bool)?
    /// Says what a record costs in units.
    package var cost: Field?
    /// The least of the limits in units, which no record can get past that costs more.
    package var tightestLimit: Quota?

    var isNeeded: Bool { key != nil || isEmpty != nil || cost != nil || passes != nil }

    @inline(__always)
    func label(_ record: Record, _ label: inout Label) {
        let key = key?(record.text)
        (label.text, label.key, label.hasKey) = (record.text, key ?? .none, key != nil)
        // One without a sound cost has none, and fails when it comes to the front.
        label.cost = Cost(records: 1, bytes: record.bytes.count, units: cost == nil ? 0 : (try? units(of: record)) ?? 0)
        (label.size, label.hiddenSize) = (record.bytes.count, 0)
        (label.passes, label.isUnwanted) = (passes?(record.text) == true, isEmpty?(record.text) == true)
    }

    func units(of record: Record) throws(Failure) -> Int {
        let units = try cost?.units(in: record.text) ?? 0
        guard let limit = tightestLimit, units > limit.count else { return units }
        throw Failure("its cost of \(units) is more than the limit \(limit.spelled) ever allows")
    }
}
