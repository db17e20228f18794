/// A key that is made of several fields, with a tab between them.
package final class CompoundKey {
    private let fields: [Field]
    private var key: [UInt8] = []

    package init(_ fields: [Field]) { self.fields = fields }

    /// Returns `nil` if the record has none of the fields. The bytes are valid only until the next call.
    package func value(in record: Record) -> Bytes? {
        key.removeAll(keepingCapacity: true)
        var hasAnyField = false
        for field in fields {
            let value = field.value(in: record)
            hasAnyField = hasAnyField || value != nil
            // A tab inside a value is escaped, or two different records could get the same key.
            for byte in value ?? .none {
                if byte == .tab || byte == .backslash { key.append(.backslash) }
                key.append(byte == .tab ? UInt8(ascii: "t") : byte)
            }
            key.append(.tab)
        }
        return hasAnyField ? key.withUnsafeBytes { $0.part(0..<$0.count - 1) } : nil
    }
}
