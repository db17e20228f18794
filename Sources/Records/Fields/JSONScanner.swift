import Messages

/// Steps through JSON without building anything and without recursion. Each method says whether the text was sound.
struct JSONScanner {
    let text: Bytes
    private(set) var index = 0

    init(_ text: Bytes) {
        self.text = text
    }

    /// The next byte that is not white space.
    @inline(__always)
    mutating func peek() -> UInt8? {
        while index < text.count, text[index] <= .space, text[index].isOne(of: " \t\r\n") { index += 1 }
        return index < text.count ? text[index] : nil
    }

    @inline(__always)
    mutating func take(_ symbol: Unicode.Scalar) -> Bool {
        guard peek() == UInt8(ascii: symbol) else { return false }
        index += 1
        return true
    }

    /// Takes a member's name and its colon, and returns the name as it is written between the quotes.
    mutating func takeName() -> Bytes? {
        guard peek() == .quote, case let start = index, skipString(), case let end = index, take(":") else {
            return nil
        }
        return text.part(start + 1..<end - 1)
    }

    mutating func skipValue() -> Bool {
        guard let first = peek() else { return false }
        return first == .quote ? skipString() : first.isOne(of: "{[") ? skipNested() : skipWord()
    }

    private mutating func skipNested() -> Bool {
        var closers: [UInt8] = []
        repeat {
            guard let byte = peek() else { return false }
            if byte.isOne(of: "{[") {
                index += 1
                // In ASCII each closing bracket is two after its opening one.
                closers.append(byte + 2)
                if peek() != byte + 2 {
                    guard byte == UInt8(ascii: "[") || takeName() != nil else { return false }
                    continue
                }
            } else if !(byte == .quote ? skipString() : skipWord()) {
                return false
            }
            while let closer = closers.last, peek() == closer {
                index += 1
                closers.removeLast()
            }
            guard let closer = closers.last else { return true }
            guard take(","), closer == UInt8(ascii: "]") || takeName() != nil else { return false }
        } while true
    }

    private mutating func skipString() -> Bool {
        index += 1
        while let found = text.find(.quote, or: .backslash, from: index) {
            index = found + (text[found] == .quote ? 1 : 2)
            if text[found] == .quote { return true }
        }
        return false
    }

    private mutating func skipWord() -> Bool {
        let start = index
        while index < text.count, text[index].isAlphanumeric || text[index].isOne(of: "+-.") { index += 1 }
        guard index > start, !text[start].isLetter else {
            return ["true", "false", "null"].contains { $0.utf8.elementsEqual(text[start..<index]) }
        }
        return text[index - 1].isDigit && text[start..<index].allSatisfy { !$0.isLetter || $0.isOne(of: "eE") }
    }

    /// What stands between the quotes of a string, without its escapes. Half a surrogate pair becomes U+FFFD.
    static func decode(_ content: Bytes) -> [UInt8]? {
        var (value, units, rest) = ([UInt8](), [UInt16](), Array(content)[...])
        func flush() {
            if !units.isEmpty { value += String(decoding: exchange(&units, with: []), as: UTF16.self).utf8 }
        }
        while let byte = rest.popFirst() {
            let escape = byte == .backslash ? rest.popFirst() ?? 0 : nil
            if escape == UInt8(ascii: "u") {
                guard let high = rest.popHexByte(), let low = rest.popHexByte() else { return nil }
                units.append(UInt16(high) << 8 | UInt16(low))
                continue
            }
            flush()
            guard let meant = escape.map({ escapes[$0] }) ?? byte else { return nil }
            value.append(meant)
        }
        flush()
        return value
    }

    private static let escapes = Dictionary(uniqueKeysWithValues: zip(#""\/bfnrt"#.utf8, "\"\\/\u{8}\u{C}\n\r\t".utf8))
}
