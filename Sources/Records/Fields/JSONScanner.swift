import Messages

/// Steps through JSON without building values and without recursion. A method returns `false` or `nil` if the text is
/// not what the method expects.
struct JSONScanner {
    let text: Bytes
    private(set) var index = 0

    /// The longest array or object that this scan, or an earlier one of the same text, has skipped.
    var nested = 0..<0

    init(_ text: Bytes) {
        self.text = text
    }

    /// Skips white space, and returns the next byte without consuming it.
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
    @inline(__always)
    mutating func takeName() -> Bytes? {
        guard peek() == .quote else { return nil }
        let start = index
        guard skipString() else { return nil }
        let end = index
        guard take(":") else { return nil }
        return text.part(start + 1..<end - 1)
    }

    @inline(__always)
    mutating func skipValue() -> Bool {
        guard let first = peek() else { return false }
        if first == .quote { return skipString() }
        guard first.isOne(of: "{[") else { return skipWord() }
        let start = index
        if start == nested.lowerBound, !nested.isEmpty {
            index = nested.upperBound
            return true
        }
        guard skipNested() else { return false }
        if index - start > nested.count { nested = start..<index }
        return true
    }

    private mutating func skipNested() -> Bool {
        var closers = Closers()
        repeat {
            guard let byte = peek() else { return false }
            if byte.isOne(of: "{[") {
                index += 1
                // In ASCII, the code of each closing bracket is two more than the code of its opening bracket.
                closers.append(byte + 2)
                if peek() != byte + 2 {
                    guard byte == UInt8(ascii: "[") || takeName() != nil else { return false }
                    continue
                }
            } else {
                let isValid = byte == .quote ? skipString() : skipWord()
                guard isValid else { return false }
            }
            while let closer = closers.last, peek() == closer {
                index += 1
                closers.removeLast()
            }
            guard let closer = closers.last else { return true }
            guard take(","), closer == UInt8(ascii: "]") || takeName() != nil else { return false }
        } while true
    }

    /// The brackets that have yet to close. The innermost eight need no memory of their own.
    private struct Closers {
        private var inner: UInt64 = 0
        private var outer: [UInt8] = []

        var last: UInt8? { inner == 0 ? nil : UInt8(truncatingIfNeeded: inner) }

        mutating func append(_ closer: UInt8) {
            if inner >> 56 != 0 { outer.append(UInt8(inner >> 56)) }
            inner = inner << 8 | UInt64(closer)
        }

        mutating func removeLast() { inner = inner >> 8 | (outer.isEmpty ? 0 : UInt64(outer.removeLast()) << 56) }
    }

    @inline(__always)
    private mutating func skipString() -> Bool {
        index += 1
        while let found = text.findNearOrFar(.quote, from: index) {
            // Each pair of backslashes is one escape, so only an odd number of them escapes the quote.
            var start = found
            while text[start - 1] == .backslash { start -= 1 }
            index = found + 1
            if (found - start) % 2 == 0 { return true }
        }
        return false
    }

    /// Skips a number, `true`, `false` or `null`.
    private mutating func skipWord() -> Bool {
        let start = index
        while index < text.count, text[index].isDigit { index += 1 }
        if index > start, index < text.count, text[index].isOne(of: ",}") { return true }
        while index < text.count, text[index].isAlphanumeric || text[index].isOne(of: "+-.") { index += 1 }
        guard index > start, !text[start].isLetter else {
            return ["true", "false", "null"].contains { $0.utf8.elementsEqual(text[start..<index]) }
        }
        return text[index - 1].isDigit && text[start..<index].allSatisfy { !$0.isLetter || $0.isOne(of: "eE") }
    }

    /// Decodes the escapes in `content`, which is the text between the quotes of a string. Half a surrogate pair
    /// becomes U+FFFD. Returns `nil` if an escape is invalid.
    static func decode(_ content: Bytes) -> [UInt8]? {
        var value: [UInt8] = []
        var codeUnits: [UInt16] = []
        var rest = Array(content)[...]
        func flushCodeUnits() {
            if !codeUnits.isEmpty { value += String(decoding: exchange(&codeUnits, with: []), as: UTF16.self).utf8 }
        }
        while let byte = rest.popFirst() {
            let escape = byte == .backslash ? rest.popFirst() ?? 0 : nil
            if escape == UInt8(ascii: "u") {
                guard let high = rest.popHexByte(), let low = rest.popHexByte() else { return nil }
                codeUnits.append(UInt16(high) << 8 | UInt16(low))
                continue
            }
            flushCodeUnits()
            if let escape {
                guard let unescaped = escapes[escape] else { return nil }
                value.append(unescaped)
            } else {
                value.append(byte)
            }
        }
        flushCodeUnits()
        return value
    }

    private static let escapes = Dictionary(uniqueKeysWithValues: zip(#""\/bfnrt"#.utf8, "\"\\/\u{8}\u{C}\n\r\t".utf8))
}
