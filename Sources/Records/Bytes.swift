import Libc

/// A view of bytes that does not own them or keep them alive.
public typealias Bytes = UnsafeRawBufferPointer

extension UInt8 {
    public static let newline = UInt8(ascii: "\n")
    public static let carriageReturn = UInt8(ascii: "\r")
    public static let quote = UInt8(ascii: "\"")
    public static let backslash = UInt8(ascii: "\\")
    public static let tab = UInt8(ascii: "\t")
    public static let space = UInt8(ascii: " ")

    public var isBlank: Bool { self == .space || self == .tab }
    /// Whether this byte occurs in `bytes`. The compiler turns a literal argument into a few comparisons.
    @inline(__always)
    public func isOne(of bytes: StaticString) -> Bool {
        UnsafeBufferPointer(start: bytes.utf8Start, count: bytes.utf8CodeUnitCount).contains(self)
    }
    package var isLetter: Bool { (self | 0x20) &- UInt8(ascii: "a") < 26 }
    public var isAlphanumeric: Bool { isLetter || isDigit }
    public var isDigit: Bool { self &- UInt8(ascii: "0") < 10 }
}

/// Searching, comparing and hashing. Every byte of the input passes through these methods, so they are written for
/// speed.
extension Bytes {
    /// The number of bytes that `count(of:)` handles at a time. It is a multiple of the vector size, and is small
    /// enough that a `UInt8` tally cannot overflow.
    private static var chunkSize: Int { 224 }

    public static var none: Bytes { Bytes(start: nil, count: 0) }

    public var isASCII: Bool { find(from: 0, where: \.marksBeyondASCII) == nil }
    public var isUTF8: Bool { isASCII || String(validating: self, as: UTF8.self) != nil }

    public func part(_ range: Range<Int>) -> Bytes {
        Bytes(rebasing: self[range])
    }

    @inline(__always)
    public func equals(_ other: Bytes) -> Bool {
        guard count == other.count else { return false }
        guard count >= 8 else { return shortWord == other.shortWord }
        var offset = 0
        while count &- offset > 8 {
            guard word(at: offset) == other.word(at: offset) else { return false }
            offset &+= 8
        }
        return word(at: count - 8) == other.word(at: count - 8)
    }

    /// Returns a fast hash of the bytes. Someone who does not know `seed` cannot construct keys that collide.
    public func hash(seed: Int) -> Int {
        var state = UInt64(truncatingIfNeeded: seed &+ count)
        func mix(_ word: UInt64) {
            let (high, low) = (state ^ word).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
            state = (state &<< 23 | state &>> 41) &+ (high ^ low)
        }
        for offset in Swift.stride(from: 0, to: count - 8, by: 8) { mix(word(at: offset)) }
        mix(count >= 8 ? word(at: count - 8) : shortWord)
        mix(0)
        return Int(truncatingIfNeeded: state)
    }

    /// Packs a buffer of fewer than eight bytes into one word. Four or more bytes take two loads, which may overlap.
    private var shortWord: UInt64 {
        guard count >= 4 else { return reduce(0) { $0 << 8 | UInt64($1) } }
        return UInt64(loadUnaligned(as: UInt32.self)) << 32
            | UInt64(loadUnaligned(fromByteOffset: count - 4, as: UInt32.self))
    }

    /// Loads the eight bytes at `offset` as a little-endian word.
    func word(at offset: Int) -> UInt64 {
        loadUnaligned(fromByteOffset: offset, as: UInt64.self).littleEndian
    }

    public func hasSuffix(_ suffix: [UInt8]) -> Bool {
        count >= suffix.count && self[(count - suffix.count)...].elementsEqual(suffix)
    }

    /// Counts the occurrences of `byte`. The compiler vectorizes the inner loop, which would be thirty times slower
    /// with a conditional in place of the cast.
    func count(of byte: UInt8) -> Int {
        guard let base = baseAddress else { return 0 }
        var total = 0
        var offset = 0
        while offset < count {
            let end = Swift.min(offset &+ Self.chunkSize, count)
            var tally: UInt8 = 0
            while offset < end {
                tally &+= unsafeBitCast(base.load(fromByteOffset: offset, as: UInt8.self) == byte, to: UInt8.self)
                offset &+= 1
            }
            total &+= Int(tally)
        }
        return total
    }

    /// Returns the first offset of `byte` at or after `start`.
    public func find(_ byte: UInt8, from start: Int = 0) -> Int? {
        guard start < count, let base = baseAddress else { return nil }
        return memchr(base + start, Int32(byte), count - start).map { UnsafeRawPointer($0) - base }
    }

    @inline(__always)
    package func find(_ byte: UInt8, or other: UInt8, from start: Int) -> Int? {
        find(from: start) { $0.marks(byte) | $0.marks(other) }
    }

    /// Finds a byte that is often among the next few, where a call of `memchr` would cost more than it saves.
    @inline(__always)
    func findNearOrFar(_ byte: UInt8, from start: Int) -> Int? {
        let near = Swift.min(start + 16, count)
        return part(0..<near).find(from: start) { $0.marks(byte) } ?? (near < count ? find(byte, from: near) : nil)
    }

    /// Returns the offset of the first byte at or after `start` that `marks` selects, testing eight bytes at a time.
    /// - Parameter marks: Sets the top bit of the first wanted byte in a word, as `UInt64.marks(_:)` does.
    @inline(__always)
    func find(from start: Int, where marks: (UInt64) -> UInt64) -> Int? {
        var offset = start
        while count &- offset >= 8 {
            let found = marks(word(at: offset))
            if found != 0 { return offset &+ found.trailingZeroBitCount >> 3 }
            offset &+= 8
        }
        while offset < count, marks(UInt64(self[offset])) & 0x80 == 0 { offset &+= 1 }
        return offset < count ? offset : nil
    }

    /// Returns the first offset at or after `start` where the short sequence `bytes` begins.
    public func find(_ bytes: [UInt8], from start: Int) -> Int? {
        guard bytes.count > 1 else { return find(bytes[0], from: start) }
        var index = start
        while let found = find(bytes[0], from: index) {
            if self[found...].starts(with: bytes) { return found }
            index = found + 1
        }
        return nil
    }

    /// Returns the offset just after the given occurrence of `byte`, counted from 1. That occurrence must exist.
    func end(ofOccurrence occurrence: Int, of byte: UInt8) -> Int {
        guard occurrence != 1 else { return find(byte)! + 1 }
        var left = occurrence
        var offset = 0
        // Counting is faster than finding, so whole chunks before the wanted occurrence are only counted.
        for stride in [Self.chunkSize * 16, Self.chunkSize] {
            while left > 8, count - offset > stride {
                let found = part(offset..<offset + stride).count(of: byte)
                guard found < left else { break }
                left -= found
                offset += stride
            }
        }
        for _ in 0..<left { offset = find(byte, from: offset)! + 1 }
        return offset
    }
}

/// Tests of the eight bytes of a word at once. Each test sets the top bit of the lowest byte that matches. Higher bytes
/// may be marked even if they do not match, so only the lowest mark is reliable.
extension UInt64 {
    private static var ones: UInt64 { 0x0101_0101_0101_0101 }

    func marks(_ byte: UInt8) -> UInt64 { (self ^ Self.ones &* UInt64(byte)).marks(below: 1) }
    func marks(below limit: UInt8) -> UInt64 { (self &- Self.ones &* UInt64(limit)) & ~self & Self.ones << 7 }
    var marksBeyondASCII: UInt64 { self & Self.ones << 7 }
}

extension Array where Element == UInt8 {
    public mutating func append(_ text: some StringProtocol) {
        append(contentsOf: text.utf8)
    }

    /// Is much quicker for a few bytes than `append(contentsOf:)` with a raw buffer.
    public mutating func append(bytes: Bytes) {
        append(contentsOf: bytes.assumingMemoryBound(to: UInt8.self))
    }

    /// Appends a number that is not negative, with leading zeros up to `width`.
    public mutating func append(decimal number: Int, width: Int = 1) {
        appendBackward { $0.prepend(decimal: number, width: width) }
    }

    /// Appends a short text that `compose` puts together from its last byte to its first.
    @inline(__always)
    mutating func appendBackward(_ compose: (inout BackwardText) -> Void) {
        withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 64) { space in
            var text = BackwardText(space: space, start: space.count)
            compose(&text)
            append(contentsOf: UnsafeBufferPointer(rebasing: space[text.start...]))
        }
    }
}

/// A text that grows at its front, because that is the order in which the digits of a number are found.
struct BackwardText {
    fileprivate let space: UnsafeMutableBufferPointer<UInt8>
    fileprivate var start: Int

    mutating func prepend(_ character: Unicode.Scalar) {
        start -= 1
        space[start] = UInt8(ascii: character)
    }

    /// Puts a number that is not negative in front, with leading zeros up to `width`.
    @inline(__always)
    mutating func prepend(decimal number: Int, width: Int = 1) {
        let end = start - width
        var rest = UInt(number)
        // Each division has to wait for the one before, so a long number is taken two digits at a time.
        while rest >= 100 {
            let pair = UInt8(truncatingIfNeeded: rest % 100)
            prepend(digit: pair % 10)
            prepend(digit: pair / 10)
            rest /= 100
        }
        while rest > 0 || start > end {
            prepend(digit: UInt8(truncatingIfNeeded: rest % 10))
            rest /= 10
        }
    }

    @inline(__always)
    private mutating func prepend(digit: UInt8) {
        start &-= 1
        space[start] = UInt8(ascii: "0") &+ digit
    }
}

extension BidirectionalCollection<UInt8> {
    /// The bytes without the spaces and tabs at either end.
    public var trimmed: SubSequence {
        let rest = drop(while: \.isBlank)
        return rest.dropLast(rest.reversed().prefix(while: \.isBlank).count)
    }
}
