/// Converts UTF-16 to UTF-8. The input may arrive in pieces that end in the middle of a character.
package struct UTF16Decoder {
    private let isBigEndian: Bool
    private var oddByte: UInt8?
    private var highSurrogate: UInt16?
    private var isAtStart = true
    /// The number of invalid code units that have been replaced with U+FFFD.
    package private(set) var faults = 0

    /// Fails unless `opening` is a byte-order mark followed by valid text without NULs. The mark alone is not enough,
    /// because binary data may begin with the same two bytes.
    package init?(opening: [UInt8]) {
        isBigEndian = opening.starts(with: [0xFE, 0xFF])
        guard isBigEndian || opening.starts(with: [0xFF, 0xFE]) else { return nil }
        var trial = self
        guard !trial.decode(opening).contains(0), trial.faults == 0 else { return nil }
    }

    /// Whether more bytes are needed to tell if an input is UTF-16.
    package static func isUndecided(opening: [UInt8]) -> Bool {
        opening.count < 4 && [[0xFE, 0xFF], [0xFF, 0xFE]].contains { $0.starts(with: opening.prefix(2)) }
    }

    /// The number of bytes that the decoder has received but not yet decoded.
    package var heldSize: Int { (oddByte == nil ? 0 : 1) + (highSurrogate == nil ? 0 : 2) }

    /// Returns the number of UTF-16 bytes from which the UTF-8 `text` was decoded.
    package static func encodedSize(of text: Bytes) -> Int {
        var size = 0
        for byte in text {
            let isContinuation = byte & 0xC0 == 0x80
            // A character of four bytes in UTF-8 is a surrogate pair in UTF-16.
            if !isContinuation { size += byte >= 0xF0 ? 4 : 2 }
        }
        return size
    }

    package mutating func decode(_ bytes: some Sequence<UInt8>) -> [UInt8] {
        var text: [UInt8] = []
        for byte in bytes {
            guard let first = oddByte.take() else {
                oddByte = byte
                continue
            }
            let unit = isBigEndian ? UInt16(first) << 8 | UInt16(byte) : UInt16(byte) << 8 | UInt16(first)
            if !isAtStart || unit != 0xFEFF { append(unit, to: &text) }
            isAtStart = false
        }
        return text
    }

    /// Returns U+FFFD in UTF-8 if the input ended in the middle of a character, and otherwise no bytes.
    package mutating func finish() -> [UInt8] {
        var text: [UInt8] = []
        if oddByte != nil || highSurrogate != nil { append(scalar: nil, to: &text) }
        oddByte = nil
        highSurrogate = nil
        return text
    }

    private mutating func append(_ unit: UInt16, to text: inout [UInt8]) {
        if let high = highSurrogate.take() {
            if UTF16.isTrailSurrogate(unit) {
                let value = 0x10000 + UInt32(high & 0x3FF) << 10 + UInt32(unit & 0x3FF)
                return append(scalar: Unicode.Scalar(value), to: &text)
            }
            append(scalar: nil, to: &text)
        }
        if UTF16.isLeadSurrogate(unit) {
            highSurrogate = unit
        } else {
            append(scalar: Unicode.Scalar(unit), to: &text)
        }
    }

    private mutating func append(scalar: Unicode.Scalar?, to text: inout [UInt8]) {
        if scalar == nil { faults += 1 }
        UTF8.encode(scalar ?? "\u{FFFD}") { text.append($0) }
    }
}
