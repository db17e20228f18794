package typealias Bytes = UnsafeRawBufferPointer

extension UInt8 {
    package static let newline = UInt8(ascii: "\n")
    package static let carriageReturn = UInt8(ascii: "\r")
    static let quote = UInt8(ascii: "\"")
    package static let space = UInt8(ascii: " ")

    package var isBlank: Bool { self == .space || self == UInt8(ascii: "\t") }
    var isLetter: Bool { (self | 0x20) &- UInt8(ascii: "a") < 26 }
    var isAlphanumeric: Bool { isLetter || isDigit }
    package var isDigit: Bool { self &- UInt8(ascii: "0") < 10 }
}

/// The searches that every byte of the input goes through.
extension Bytes {
    /// Whole vectors, and few enough bytes that a tally of one byte cannot wrap.
    private static var stride: Int { 224 }

    package static var none: Bytes { Bytes(start: nil, count: 0) }

    package func part(_ range: Range<Int>) -> Bytes {
        Bytes(rebasing: self[range])
    }

    package func equals(_ other: Bytes) -> Bool {
        guard count == other.count else { return false }
        var offset = 0
        while count &- offset >= 8 {
            guard word(at: offset) == other.word(at: offset) else { return false }
            offset &+= 8
        }
        return (offset..<count).allSatisfy { self[$0] == other[$0] }
    }

    /// Eight bytes, the first of them lowest.
    func word(at offset: Int) -> UInt64 {
        loadUnaligned(fromByteOffset: offset, as: UInt64.self).littleEndian
    }

    package func hasSuffix(_ suffix: [UInt8]) -> Bool {
        count >= suffix.count && self[(count - suffix.count)...].elementsEqual(suffix)
    }

    /// The compiler vectorizes this loop. With a conditional in place of the cast it is thirty times slower.
    func count(of byte: UInt8) -> Int {
        guard let base = baseAddress else { return 0 }
        var (total, offset) = (0, 0)
        while offset < count {
            let end = Swift.min(offset &+ Self.stride, count)
            var tally: UInt8 = 0
            while offset < end {
                tally &+= unsafeBitCast(base.load(fromByteOffset: offset, as: UInt8.self) == byte, to: UInt8.self)
                offset &+= 1
            }
            total &+= Int(tally)
        }
        return total
    }

    /// The first place of `byte` from `start` on, looking at eight bytes at a time.
    package func find(_ byte: UInt8, from start: Int = 0) -> Int? {
        guard let base = baseAddress else { return nil }
        let ones: UInt64 = 0x0101_0101_0101_0101
        var offset = start
        while count &- offset >= 8 {
            let word = base.loadUnaligned(fromByteOffset: offset, as: UInt64.self).littleEndian ^ ones &* UInt64(byte)
            let zeros = (word &- ones) & ~word & ones << 7
            if zeros != 0 { return offset &+ zeros.trailingZeroBitCount >> 3 }
            offset &+= 8
        }
        return self[offset...].firstIndex(of: byte)
    }

    /// The first place of a few bytes from `start` on.
    func find(_ bytes: [UInt8], from start: Int) -> Int? {
        var index = start
        while let found = find(bytes[0], from: index) {
            if self[found...].starts(with: bytes) { return found }
            index = found + 1
        }
        return nil
    }

    /// The place just after the `occurrence`th `byte`, which must be there.
    func end(ofOccurrence occurrence: Int, of byte: UInt8) -> Int {
        var (left, offset) = (occurrence, 0)
        for stride in [Self.stride * 16, Self.stride] {
            while left > 8, count - offset > stride {
                let found = part(offset..<offset + stride).count(of: byte)
                guard found < left else { break }
                (left, offset) = (left - found, offset + stride)
            }
        }
        for _ in 0..<left { offset = find(byte, from: offset)! + 1 }
        return offset
    }
}

extension Array where Element == UInt8 {
    package mutating func append(_ text: some StringProtocol) {
        append(contentsOf: text.utf8)
    }

    /// Appends a number that is not negative, with leading zeros up to `width`.
    package mutating func append(decimal number: Int, width: Int = 1) {
        if number >= 10 || width > 1 { append(decimal: number / 10, width: width - 1) }
        append(UInt8(ascii: "0") + UInt8(number % 10))
    }
}
