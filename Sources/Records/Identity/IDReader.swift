/// The digest of a record's id. The id itself may be an address, and is never kept.
public struct RecordID: Hashable, Comparable {
    public let high: UInt64
    public let low: UInt64

    public init(high: UInt64, low: UInt64) { (self.high, self.low) = (high, low) }

    public static func < (one: RecordID, other: RecordID) -> Bool { (one.high, one.low) < (other.high, other.low) }
}

/// The fields that --id names.
package struct IDFields {
    let fields: [Field]
    let table: Table?
    /// The options that decide what the id is, as a state remembers them and a message shows them.
    package let spelled: String

    package init(_ fields: [Field], table: Table?, spelled: String) {
        (self.fields, self.table, self.spelled) = (fields, table, spelled)
    }

    /// Why a record has no id, unless the record has one or is blank.
    package func objection(to record: Record) -> String? {
        guard !hasID(record), !isBlank(record) else { return nil }
        let missing = fields.first { $0.value(in: record) == nil }
        return missing.map { "it has no field \($0), which --id needs" } ?? "its id is empty"
    }

    /// One of several fields may be empty. A field that is missing may be misspelled, and would make different records one.
    func hasID(_ record: Record) -> Bool {
        var hasText = false
        for field in fields {
            guard let value = field.value(in: record) else { return false }
            hasText = hasText || !value.allSatisfy(\.isBlank)
        }
        return hasText && table?.isEmpty(record.text) != true
    }

    func isBlank(_ record: Record) -> Bool { record.text.allSatisfy(\.isBlank) || table?.isEmpty(record.text) == true }
}

/// Reads the ids of one job's records.
package final class IDReader {
    package enum Reading {
        case id(RecordID)
        case blank
        /// The record lacks an id, and is known by this digest of its text.
        case missing(RecordID)
    }

    private static let replacementCharacter = Array("\u{FFFD}".utf8)
    private static let surrogateEscapes = [Array(#"\ud"#.utf8), Array(#"\uD"#.utf8)]

    package let job: JobIdentity
    /// Digests of different kinds have different keys, so that none can be taken for another.
    private let hashes: (id: SipHash, text: SipHash, blank: SipHash)
    private let source: IDFields
    private let form: PlainForm
    private var joined: [UInt8] = []

    package init(_ source: IDFields, of job: JobIdentity) {
        (self.source, self.job) = (source, job)
        form = PlainForm(table: source.table)
        let hash = { (kind: Int) in
            SipHash(key: (UInt64(truncatingIfNeeded: job.halves[0] ^ kind), UInt64(truncatingIfNeeded: job.halves[1])))
        }
        hashes = (hash(0), hash(1), hash(2))
    }

    /// The options that decide what the id is.
    package var options: String { source.spelled }

    package func read(_ record: Record) -> Reading {
        guard source.hasID(record) else { return source.isBlank(record) ? .blank : .missing(digest(ofText: record)) }
        if source.fields.count == 1 {
            return .id(withValue(of: source.fields[0], in: record) { RecordID(hashes.id.hash($0)) })
        }
        joined.removeAll(keepingCapacity: true)
        for field in source.fields {
            withValue(of: field, in: record) { value in
                withUnsafeBytes(of: value.count.littleEndian) { joined.append(bytes: $0) }
                joined.append(bytes: value)
            }
        }
        return .id(joined.withUnsafeBytes { RecordID(hashes.id.hash($0)) })
    }

    package func digest(ofText record: Record) -> RecordID {
        form.withText(of: record) { RecordID(hashes.text.hash($0)) }
    }

    /// The id of the first, second or a later blank record of an input.
    package func id(ofBlank number: Int) -> RecordID {
        withUnsafeBytes(of: number.littleEndian) { RecordID(hashes.blank.hash($0)) }
    }

    private func withValue<Answer>(of field: Field, in record: Record, _ body: (Bytes) -> Answer) -> Answer {
        guard field.number > 0 else { return form.withText(of: record, body) }
        let value = field.value(in: record) ?? .none
        // Half of any surrogate pair is decoded as U+FFFD, so only the JSON as it is written tells such ids apart.
        guard field.isPath, value.find(Self.replacementCharacter, from: 0) != nil,
            let written = field.range(in: record.text).map(record.text.part),
            Self.surrogateEscapes.contains(where: { written.find($0, from: 0) != nil })
        else { return body(value) }
        return body(written)
    }
}

extension RecordID {
    fileprivate init(_ halves: (UInt64, UInt64)) { self.init(high: halves.0, low: halves.1) }
}
