/// Checks the strings and numbers of a JSON value against RFC 8259. `JSONScanner` accepts flawed strings and numbers,
/// because the scanner only has to find where they end.
enum JSONSyntax {
    /// - Parameter value: A value that the scanner has accepted.
    static func isExact(_ value: Bytes) -> Bool {
        var scanner = JSONScanner(value)
        while let byte = scanner.peek() {
            if byte.isOne(of: "{}[],:") {
                _ = scanner.take(Unicode.Scalar(byte))
                continue
            }
            let start = scanner.index
            guard scanner.skipValue() else { return false }
            let token = value.part(start..<scanner.index)
            guard byte.isLetter || (byte == .quote ? isString(token) : isNumber(token)) else { return false }
        }
        return true
    }

    private static func isString(_ token: Bytes) -> Bool {
        token.allSatisfy { $0 >= .space } && JSONScanner.decode(token.part(1..<token.count - 1)) != nil
    }

    private static func isNumber(_ token: Bytes) -> Bool {
        var cursor = TextCursor(text: token, index: 0)
        _ = cursor.take(anyOf: "-")
        guard cursor.take(anyOf: "0") != nil || cursor.skip(while: \.isDigit) > 0 else { return false }
        if cursor.take(anyOf: ".") != nil, cursor.skip(while: \.isDigit) == 0 { return false }
        if cursor.take(anyOf: "eE") != nil {
            _ = cursor.take(anyOf: "+-")
            guard cursor.skip(while: \.isDigit) > 0 else { return false }
        }
        return cursor.next == nil
    }
}
