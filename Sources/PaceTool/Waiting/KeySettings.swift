import Platform
import Records

struct KeySettings {
    var pattern: Pattern?
    var fieldNumber: Int?
    /// Also splits the fields of --time-field.
    var separator: [UInt8]?

    var isOn: Bool { pattern != nil || fieldNumber != nil }

    /// Records without a key share the empty one.
    var key: (Record) -> [UInt8] {
        let field = fieldNumber.map { Field($0, separator: separator) }
        return { [pattern] record in
            (pattern?.capture(in: record.text) ?? field?.range(in: record.text)).map { Array(record.text[$0]) } ?? []
        }
    }
}
