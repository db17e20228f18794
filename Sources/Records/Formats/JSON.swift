import Units

/// Writes one JSON object on one line, a member at a time.
package struct JSONObject {
    private var bytes: [UInt8] = []

    package init() {}

    package var line: [UInt8] { bytes + "}\n".utf8 }

    package mutating func add(_ key: String, _ number: Int?) {
        guard let number, number >= 0 else { return add(key, literal: number.map(String.init) ?? "null") }
        begin(key)
        bytes.append(decimal: number)
    }

    package mutating func add(_ key: String, seconds: Time) {
        begin(key)
        bytes.append(seconds: seconds)
    }

    /// Adds a value that is JSON already.
    package mutating func add(_ key: String, literal: String) {
        begin(key)
        bytes.append(literal)
    }

    /// Adds a value that is JSON already.
    package mutating func add(_ key: String, literal: [UInt8]) {
        begin(key)
        bytes += literal
    }

    package mutating func add(_ key: String, objects: [JSONObject]) {
        begin(key)
        bytes.append("[")
        bytes += objects.map { $0.line.dropLast() }.joined(separator: ",".utf8)
        bytes.append("]")
    }

    /// Adds `text` under `key` if it is UTF-8, and otherwise in base64 under `key_base64`.
    package mutating func add(_ key: String, text: Bytes) {
        begin(key, closing: false)
        bytes.append(restOfMemberFor: text)
    }

    /// Adds an array under `key` if all the texts are UTF-8, and otherwise an array in base64 under `key_base64`.
    package mutating func add(_ key: String, texts: [[UInt8]]) {
        let areUTF8 = texts.allSatisfy { $0.withUnsafeBytes(\.isUTF8) }
        begin(areUTF8 ? key : key + "_base64")
        bytes.append("[")
        for (index, text) in texts.enumerated() {
            if index > 0 { bytes.append(",") }
            quoting { bytes in text.withUnsafeBytes { areUTF8 ? bytes.append(escaping: $0) : bytes.append(base64: $0) }
            }
        }
        bytes.append("]")
    }

    mutating func add(_ key: String, date: Time, zoneOffset: Int) {
        begin(key)
        quoting { $0.append(date: date, zoneOffset: zoneOffset, decimals: 6) }
    }

    /// The members added so far, without the opening brace, so that they can follow the members of another object.
    package var members: ArraySlice<UInt8> { bytes.dropFirst() }

    private mutating func begin(_ key: String, closing: Bool = true) {
        if bytes.isEmpty { bytes.reserveCapacity(160) }
        bytes.append(UInt8(ascii: bytes.isEmpty ? "{" : ","))
        bytes.append(.quote)
        bytes.append(key)
        if closing { bytes.append("\":") }
    }

    private mutating func quoting(_ content: (inout [UInt8]) -> Void) {
        bytes.append(UInt8(ascii: "\""))
        content(&bytes)
        bytes.append(UInt8(ascii: "\""))
    }
}

extension Array where Element == UInt8 {
    static let hexDigits = Array("0123456789abcdef".utf8)
    private static let base64Digits = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".utf8)

    /// Completes a member whose key has been written without its closing quote. If `text` is not UTF-8, the key gets
    /// the suffix `_base64` and the value is written in base64.
    mutating func append(restOfMemberFor text: Bytes) {
        let isUTF8 = text.isUTF8
        if !isUTF8 { append("_base64") }
        append(.quote)
        append(UInt8(ascii: ":"))
        append(.quote)
        if isUTF8 { append(escaping: text) } else { append(base64: text) }
        append(.quote)
    }

    package mutating func append(escaping text: Bytes) {
        var start = 0
        while let index = text.find(
            from: start, where: { $0.marks(.quote) | $0.marks(.backslash) | $0.marks(0x7F) | $0.marks(below: .space) })
        {
            append(contentsOf: text.part(start..<index))
            append(.backslash)
            switch text[index] {
            case .quote, .backslash: append(text[index])
            case .newline: append("n")
            case .tab: append("t")
            case let byte:
                append("u00")
                append(Self.hexDigits[Int(byte >> 4)])
                append(Self.hexDigits[Int(byte & 15)])
            }
            start = index + 1
        }
        append(contentsOf: text.part(start..<text.count))
    }

    package mutating func append(base64 text: Bytes) {
        for start in Swift.stride(from: 0, to: text.count, by: 3) {
            let group = text[start...].prefix(3)
            let bits = group.reduce(0) { $0 << 8 | Int($1) } << (8 * (3 - group.count))
            for digit in 0..<4 {
                append(digit <= group.count ? Self.base64Digits[bits >> (18 - 6 * digit) & 63] : UInt8(ascii: "="))
            }
        }
    }
}
