import Records

/// Bytes that are compared and hashed by their content. A text that is only used for a lookup can borrow its bytes
/// instead of copying them.
struct Text: Hashable {
    let bytes: Bytes
    private let owner: AnyObject?

    init(borrowing bytes: Bytes) {
        self.bytes = bytes
        owner = nil
    }

    init(copying bytes: Bytes) {
        let owner = ManagedBuffer<Void, UInt8>.create(minimumCapacity: bytes.count) { _ in }
        let copy = owner.withUnsafeMutablePointerToElements {
            UnsafeMutableRawBufferPointer(start: $0, count: bytes.count)
        }
        copy.copyMemory(from: bytes)
        self.bytes = Bytes(copy)
        self.owner = owner
    }

    static func == (one: Text, other: Text) -> Bool { one.bytes.equals(other.bytes) }

    func hash(into hasher: inout Hasher) { hasher.combine(bytes: bytes) }
    /// Sets and dictionaries call this method directly. The standard hasher would take a fifth of the time spent on
    /// each record that has a key.
    func _rawHashValue(seed: Int) -> Int { bytes.hash(seed: seed) }  // swift-format-ignore: NoLeadingUnderscores
}
