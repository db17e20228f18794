import Records

/// Bytes that are compared and hashed by their content. One that is only looked up borrows them.
struct Text: Hashable {
    let bytes: Bytes
    private let owner: AnyObject?

    init(borrowing bytes: Bytes) {
        (self.bytes, owner) = (bytes, nil)
    }

    init(copying bytes: Bytes) {
        let owner = ManagedBuffer<Void, UInt8>.create(minimumCapacity: bytes.count) { _ in }
        let copy = owner.withUnsafeMutablePointerToElements {
            UnsafeMutableRawBufferPointer(start: $0, count: bytes.count)
        }
        copy.copyMemory(from: bytes)
        (self.bytes, self.owner) = (Bytes(copy), owner)
    }

    static func == (one: Text, other: Text) -> Bool { one.bytes.equals(other.bytes) }

    func hash(into hasher: inout Hasher) { hasher.combine(bytes: bytes) }
    /// What sets and dictionaries call. The standard hasher would take a fifth of the time of a keyed record.
    func _rawHashValue(seed: Int) -> Int { bytes.hash(seed: seed) }  // swift-format-ignore: NoLeadingUnderscores
}
