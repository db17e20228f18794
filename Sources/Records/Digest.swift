/// A fingerprint of a stream of bytes, which does not depend on how the stream is divided between calls of `add`.
/// Digests are stored in files, so the algorithm must never change. A digest detects accidental differences, but is no
/// defence against forgery.
package struct Digest {
    private static let blockSize = 64

    private var lanes: (UInt64, UInt64, UInt64, UInt64) = (
        0x9E37_79B9_7F4A_7C15, 0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB, 0xA076_1D64_78BD_642F
    )
    /// The bytes after the last whole block, padded with zeros.
    private var rest = SIMD8<UInt64>.zero
    private var size = 0

    package init() {}

    package init(_ bytes: [UInt8]) {
        bytes.withUnsafeBytes { add($0) }
    }

    /// The fingerprint of the bytes added so far, which is never negative.
    package var value: Int {
        var last = self
        withUnsafeBytes(of: rest) { last.absorb($0) }
        let all = [last.lanes.0, last.lanes.1, last.lanes.2, last.lanes.3]
        return Int(all.reduce(UInt64(size)) { Self.mix($0, $1, 0) } >> 1)
    }

    package mutating func add(_ bytes: Bytes) {
        let held = size % Self.blockSize
        let head = held == 0 ? 0 : min(Self.blockSize - held, bytes.count)
        size += bytes.count
        storeInRest(bytes.part(0..<head), at: held)
        if held + head == Self.blockSize {
            withUnsafeBytes(of: exchange(&rest, with: .zero)) { absorb($0) }
        }
        let end = bytes.count - (bytes.count - head) % Self.blockSize
        absorb(bytes.part(head..<end))
        storeInRest(bytes.part(end..<bytes.count), at: 0)
    }

    /// Adds the bytes of `parcel`. If the last record lacks its delimiter, the delimiter is added too, so that the digest
    /// stays the same when the input gains that delimiter later.
    package mutating func add(_ parcel: Parcel) {
        add(parcel.bytes)
        if parcel.isOpenEnded { parcel.delimiter.withUnsafeBytes { add($0) } }
        withExtendedLifetime(parcel) {}
    }

    private mutating func storeInRest(_ bytes: Bytes, at offset: Int) {
        withUnsafeMutableBytes(of: &rest) {
            UnsafeMutableRawBufferPointer(rebasing: $0[offset...]).copyMemory(from: bytes)
        }
    }

    /// Mixes whole blocks into the state. The state has four independent lanes, so that the processor can multiply in
    /// parallel. Two lanes swap their bytes because the compiler would move four identical lanes into vector registers
    /// and out again, which takes 50% longer.
    private mutating func absorb(_ blocks: Bytes) {
        guard var block = blocks.baseAddress else { return }
        var a = lanes.0
        var b = lanes.1
        var c = lanes.2
        var d = lanes.3
        for _ in 0..<blocks.count / Self.blockSize {
            func word(_ index: Int) -> UInt64 {
                block.loadUnaligned(fromByteOffset: index &* 8, as: UInt64.self).littleEndian
            }
            a = Self.mix(a, word(0), word(1))
            b = Self.mix(b, word(2), word(3)).byteSwapped
            c = Self.mix(c, word(4), word(5))
            d = Self.mix(d, word(6), word(7)).byteSwapped
            block += Self.blockSize
        }
        lanes = (a, b, c, d)
    }

    @inline(__always)
    private static func mix(_ state: UInt64, _ one: UInt64, _ other: UInt64) -> UInt64 {
        let (high, low) = (state ^ one).multipliedFullWidth(by: other ^ 0xD1B5_4A32_D192_ED03)
        return high ^ low
    }
}
