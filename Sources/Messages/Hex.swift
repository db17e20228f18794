extension UInt8 {
    /// The byte as exactly two hexadecimal digits.
    package var hex: String { (self < 16 ? "0" : "") + String(self, radix: 16) }
}

extension ArraySlice<UInt8> {
    /// Removes two hexadecimal digits from the front, and returns their value. If there are not two digits, the slice
    /// stays unchanged and the result is `nil`.
    package mutating func popHexByte() -> UInt8? {
        let digits = prefix(2).compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
        guard digits.count == 2 else { return nil }
        removeFirst(2)
        return UInt8(digits[0] * 16 + digits[1])
    }
}

extension Sequence<UInt8> {
    /// Returns the bytes as text, with `%HH` in place of each byte that `isPlain` rejects.
    package func percentEncoded(sparing isPlain: (UInt8) -> Bool) -> String {
        var bytes: [UInt8] = []
        for byte in self {
            if isPlain(byte) {
                bytes.append(byte)
            } else {
                bytes += "%\(byte.hex)".utf8
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    package var percentDecoded: [UInt8] {
        var bytes: [UInt8] = []
        var rest = ArraySlice(self)
        while let byte = rest.popFirst() {
            if byte == UInt8(ascii: "%"), let decoded = rest.popHexByte() {
                bytes.append(decoded)
            } else {
                bytes.append(byte)
            }
        }
        return bytes
    }
}
