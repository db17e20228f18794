import Messages
import Records
import Timing
import Units

/// What is worked out once for a record, when it comes to the front of the inbox.
struct Label {
    /// The cost of the record or, if a whole parcel shares the label, of its first.
    var cost = Cost.nothing
    var size = 0
    /// `text` and `key` are valid only while the record is in the inbox. Records without a key share the empty key.
    var text = Bytes.none
    var key = Bytes.none
    var hasKey = false
    /// When the record is due in a replay, counted from the first record that has a time.
    var offset: Time?
    var hiddenSize = 0
    /// Whether an option asks for this record to be left out.
    var isUnwanted = false
    /// Whether the record goes ahead of the others, regardless of the pace.
    var passes = false
}

/// What is to be read out of each record's text.
package struct Labeller {
    /// Finds a record's key. It is a closure so that the pacer does not depend on the system's pattern matcher.
    package var key: ((Record) -> Bytes?)?
    /// Recognises the records that are left out for being empty: empty rows, or records that would be an empty
    /// argument.
    package var isEmpty: ((Bytes) -> Bool)?

    /// Says why the fields of a record cannot be trusted, if so. Such a record fails alone.
    package var objection: ((Record) -> Failure?)?
    /// Whether the records have ids, by which some are skipped before they reach the pacer.
    package var hasIDs = false
    package var passes: ((Bytes) -> Bool)?
    /// The field that holds a record's cost in units.
    package var cost: Field?
    /// The cost of every record, if no field holds it.
    package var fixedCost: Int?
    /// The smallest of the limits that count units. A record that costs more than this limit can never be released.
    package var tightestLimit: Quota?
    /// It is `nil` unless the key and the cost need several paths.
    package var jsonMemo: JSONMemo?
    package var firstLook = FirstLook()

    package var hasCosts: Bool { cost != nil || fixedCost != nil }
    var isNeeded: Bool { key != nil || isEmpty != nil || hasCosts || passes != nil }

    @inline(__always)
    func label(_ record: Record, _ label: inout Label) {
        jsonMemo?.beginRecord()
        defer { jsonMemo?.endRecord() }
        let key = key?(record)
        label.text = record.text
        label.key = key ?? .none
        label.hasKey = key != nil
        // A record without a valid cost is given zero units here, and fails when it comes to the front.
        label.cost = Cost(
            records: 1, bytes: record.bytes.count, units: cost == nil ? fixedCost ?? 0 : (try? units(of: record)) ?? 0)
        label.size = record.bytes.count
        label.hiddenSize = 0
        label.passes = passes?(record.text) == true
        label.isUnwanted = isEmpty?(record.text) == true
    }

    func units(of record: Record) throws(Failure) -> Int {
        let units = try cost?.units(in: record) ?? 0
        guard let limit = tightestLimit, units > limit.count else { return units }
        throw Failure("its cost of \(units) is more than the limit \(limit.spelled) ever allows")
    }
}
