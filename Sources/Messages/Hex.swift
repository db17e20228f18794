extension UInt8 {
    /// Always two digits.
    package var hex: String { (self < 16 ? "0" : "") + String(self, radix: 16) }
}

extension ArraySlice<UInt8> {
    /// Takes two hexadecimal digits off the front, or nothing if they are not there.
    package mutating func popHexByte() -> UInt8? {
        let digits = prefix(2).compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
        guard digits.count == 2 else { return nil }
        removeFirst(2)
        return UInt8(digits[0] * 16 + digits[1])
    }
}

extension Sequence<UInt8> {
    /// With %HH for each byte that is not plain.
    package func percentEncoded(sparing isPlain: (UInt8) -> Bool) -> String {
        var bytes: [UInt8] = []
        for byte in self { if isPlain(byte) { bytes.append(byte) } else { bytes += "%\(byte.hex)".utf8 } }
        return String(decoding: bytes, as: UTF8.self)
    }

    package var percentDecoded: [UInt8] {
        var (bytes, rest) = ([UInt8](), ArraySlice(self))
        while let byte = rest.popFirst() { bytes.append(byte == UInt8(ascii: "%") ? rest.popHexByte() ?? byte : byte) }
        return bytes
    }
}
