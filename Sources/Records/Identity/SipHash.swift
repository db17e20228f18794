/// SipHash-2-4 with a result of 128 bits, as Aumasson and Bernstein specify it. Without the key, not even text that is
/// made for the purpose gives two equal results, and ids may well come from strangers.
struct SipHash {
    private var v0: UInt64
    private var v1: UInt64
    private var v2: UInt64
    private var v3: UInt64

    init(key: (UInt64, UInt64)) {
        (v0, v1) = (key.0 ^ 0x736F_6D65_7073_6575, key.1 ^ 0x646F_7261_6E64_6F6D ^ 0xEE)
        (v2, v3) = (key.0 ^ 0x6C79_6765_6E65_7261, key.1 ^ 0x7465_6462_7974_6573)
    }

    func hash(_ bytes: Bytes) -> (UInt64, UInt64) {
        var state = self
        let whole = bytes.count & ~7
        for offset in stride(from: 0, to: whole, by: 8) { state.absorb(bytes.word(at: offset)) }
        var last = UInt64(truncatingIfNeeded: bytes.count) << 56
        for offset in whole..<bytes.count { last |= UInt64(bytes[offset]) &<< UInt64(8 * (offset - whole)) }
        state.absorb(last)
        state.v2 ^= 0xEE
        let first = state.squeeze()
        state.v1 ^= 0xDD
        return (first, state.squeeze())
    }

    private mutating func absorb(_ word: UInt64) {
        v3 ^= word
        for _ in 1...2 { round() }
        v0 ^= word
    }

    private mutating func squeeze() -> UInt64 {
        for _ in 1...4 { round() }
        return v0 ^ v1 ^ v2 ^ v3
    }

    @inline(__always)
    private mutating func round() {
        func rotated(_ word: UInt64, by count: UInt64) -> UInt64 { word &<< count | word &>> (64 - count) }
        v0 &+= v1
        v2 &+= v3
        v1 = rotated(v1, by: 13) ^ v0
        v3 = rotated(v3, by: 16) ^ v2
        v0 = rotated(v0, by: 32) &+ v3
        v2 &+= v1
        v1 = rotated(v1, by: 17) ^ v2
        v3 = rotated(v3, by: 21) ^ v0
        v2 = rotated(v2, by: 32)
    }
}
