/// The Redis keys of one shared name.
///
/// In a cluster, a script may touch only keys that are in the same slot. Every key other than `general` therefore has a
/// hash tag that maps to the slot of `general`. Those keys also contain a NUL, which no name can contain, so they never
/// collide with the key of another name.
struct RedisKeys {
    private static let slotMask: UInt16 = 0x3FFF

    let general: [UInt8]
    /// What the Redis key of every record key's account begins with. Version 1 kept a part of the general account under
    /// this prefix itself.
    let prefix: [UInt8]

    init(name: [UInt8]) {
        let turns = "pace:".utf8 + name
        general = turns
        let brace = turns.firstIndex(of: UInt8(ascii: "{")) ?? turns.count
        // Redis hashes only the text between the first braces, or the whole key if there is no such text.
        var hashed = turns[...]
        if let end = turns[brace...].firstIndex(of: UInt8(ascii: "}")), end > brace + 1 {
            hashed = turns[brace + 1..<end]
        }
        let tag = Self.tag(forSlot: Self.checksum(hashed) & Self.slotMask)
        prefix = turns[..<brace] + "\0{".utf8 + tag + "}".utf8 + turns[brace...] + [0]
    }

    /// The key of the name's slots. Its script touches no other key, so it needs no hash tag. It does not begin with
    /// `prefix`, so a reset leaves the slots to those who are using them.
    var slots: [UInt8] { general + "\0slots".utf8 }

    /// The script's `KEYS` for a request with this record key.
    /// - Parameter withOldPart: Whether the first is the key of version 1. Otherwise `general` stands in its place.
    func all(for key: String?, withOldPart: Bool = true) -> [[UInt8]] {
        [withOldPart ? prefix : general, general] + (key.map { [prefix + $0.utf8] } ?? [])
    }

    /// The first tag from `@@@@` to `OOOO` that maps to `slot`. There always is one: the checksum is linear, so four
    /// such letters can give any checksum.
    private static func tag(forSlot slot: UInt16) -> [UInt8] {
        // Each letter holds four bits of the number. A vector saves an allocation for each tag that is tried.
        let letters = { (number: Int) in
            SIMD4<UInt8>(truncatingIfNeeded: SIMD4(repeating: number) &>> SIMD4(12, 8, 4, 0) & 15 | 0x40)
        }
        let number = (0...0xFFFF).first { withUnsafeBytes(of: letters($0), checksum) & slotMask == slot } ?? 0
        return withUnsafeBytes(of: letters(number), Array.init)
    }

    /// The CRC-16 of XMODEM, from which Redis derives a key's slot.
    private static func checksum(_ bytes: some Sequence<UInt8>) -> UInt16 {
        bytes.reduce(0) { sum, byte in
            var top = sum >> 8 ^ UInt16(byte)
            top ^= top >> 4
            return sum << 8 ^ top << 12 ^ top << 5 ^ top
        }
    }
}
