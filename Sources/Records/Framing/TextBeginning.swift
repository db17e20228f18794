/// What the first bytes of an input reveal about its encoding, compression and line ends.
package struct TextBeginning {
    /// The number of bytes to examine at the start of an input.
    package static let size = 64 << 10

    package let decoder: UTF16Decoder?
    /// The examined bytes, converted to UTF-8 if they are UTF-16.
    package let text: [UInt8]
    package let isGzip: Bool
    /// Whether there are CRs between lines, and no LF at all.
    package let hasOnlyCarriageReturns: Bool

    package init(_ bytes: [UInt8]) {
        decoder = UTF16Decoder(beginning: bytes)
        isGzip = bytes.starts(with: [0x1F, 0x8B, 0x08])
        var trial = decoder
        text = trial?.decode(bytes) ?? bytes
        // A CR at the very end may be the first half of a CRLF.
        hasOnlyCarriageReturns = !text.contains(.newline) && text.dropLast().contains(.carriageReturn)
    }
}
