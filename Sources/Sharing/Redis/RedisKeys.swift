/// The Redis keys of one name. A script may only touch keys of one slot of a cluster, so those beside the first carry a
/// tag that leads to its slot, and a NUL, which no name can hold.
struct RedisKeys {
    let turns: [UInt8]
    /// It also opens the Redis key of each of the name's keys.
    let beside: [UInt8]

    init(name: [UInt8]) {
        let turns = "pace:".utf8 + name
        self.turns = turns
        let open = turns.firstIndex(of: UInt8(ascii: "{")) ?? turns.count
        let tag = turns[open...].firstIndex(of: UInt8(ascii: "}")).map { turns[open + 1..<$0] }
        let slot = Self.checksum(tag.flatMap { $0.isEmpty ? nil : $0 } ?? turns[...]) & 0x3FFF
        // Four letters from @ to O can give any checksum, because it is linear.
        let letters = { (number: Int) in
            SIMD4<UInt8>(truncatingIfNeeded: SIMD4(repeating: number) &>> SIMD4(12, 8, 4, 0) & 15 | 0x40)
        }
        let number = (0...0xFFFF).first { withUnsafeBytes(of: letters($0), Self.checksum) & 0x3FFF == slot } ?? 0
        beside =
            turns[..<open] + "\0{".utf8 + withUnsafeBytes(of: letters(number), Array.init) + "}".utf8 + turns[open...]
            + [0]
    }

    func key(of account: Account, _ key: String?) -> [UInt8] {
        account == .turns ? turns : beside + (account == .key ? key ?? "" : "").utf8
    }

    /// CRC-16 as in XMODEM.
    private static func checksum(_ bytes: some Sequence<UInt8>) -> UInt16 {
        bytes.reduce(0) { sum, byte in
            var top = sum >> 8 ^ UInt16(byte)
            top ^= top >> 4
            return sum << 8 ^ top << 12 ^ top << 5 ^ top
        }
    }
}
