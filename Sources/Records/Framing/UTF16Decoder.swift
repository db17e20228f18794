/// Converts UTF-16 to UTF-8. The input may arrive in pieces that end in the middle of a character.
package struct UTF16Decoder {
    private let isBigEndian: Bool
    /// The bytes of a character that is not complete yet.
    private var held: [UInt8] = []
    private var isAtStart = true
    /// Whether any invalid code unit has been replaced with U+FFFD.
    package private(set) var hasFaults = false

    /// Fails unless `beginning` is a byte-order mark followed by valid text without NULs. The mark alone is not enough,
    /// because binary data may begin with the same two bytes.
    package init?(beginning: [UInt8]) {
        isBigEndian = beginning.starts(with: [0xFE, 0xFF])
        guard isBigEndian || beginning.starts(with: [0xFF, 0xFE]) else { return nil }
        var trial = self
        guard !trial.decode(beginning).contains(0), !trial.hasFaults else { return nil }
    }

    /// Whether more bytes are needed to tell if an input is UTF-16.
    package static func isUndecided(beginning: [UInt8]) -> Bool {
        beginning.count < 4 && [[0xFE, 0xFF], [0xFF, 0xFE]].contains { $0.starts(with: beginning.prefix(2)) }
    }

    /// The number of bytes that the decoder has received but not yet decoded.
    package var heldSize: Int { held.count }

    /// Returns the number of UTF-16 bytes from which the UTF-8 `text` was decoded.
    package static func encodedSize(of text: Bytes) -> Int { 2 * String(decoding: text, as: UTF8.self).utf16.count }

    package mutating func decode(_ piece: some Sequence<UInt8>) -> [UInt8] {
        let bytes = held + piece
        var units = bytes.withUnsafeBytes { bytes in
            stride(from: 0, to: bytes.count - 1, by: 2).map { offset in
                let unit = bytes.loadUnaligned(fromByteOffset: offset, as: UInt16.self)
                return isBigEndian ? UInt16(bigEndian: unit) : UInt16(littleEndian: unit)
            }
        }
        if units.last.map(UTF16.isLeadSurrogate) == true { units.removeLast() }
        held = Array(bytes[(2 * units.count)...])
        if let first = units.first, exchange(&isAtStart, with: false), first == 0xFEFF { units.removeFirst() }
        var text: [UInt8] = []
        let hasError = transcode(units.makeIterator(), from: UTF16.self, to: UTF8.self, stoppingOnError: false) {
            text.append($0)
        }
        hasFaults = hasFaults || hasError
        return text
    }

    /// Returns U+FFFD in UTF-8 if the input ended in the middle of a character, and otherwise no bytes.
    package mutating func finish() -> [UInt8] {
        guard !exchange(&held, with: []).isEmpty else { return [] }
        hasFaults = true
        return Array("\u{FFFD}".utf8)
    }
}
