/// Writes one JSON object on one line, a member at a time.
package struct JSONObject {
    private var bytes: [UInt8] = []

    package init() {}

    package var line: [UInt8] { bytes + "}\n".utf8 }

    package mutating func add(_ key: String, _ number: Int?) {
        add(key, literal: number.map(String.init) ?? "null")
    }

    package mutating func add(_ key: String, seconds: Duration) {
        begin(key)
        bytes.append(seconds: seconds)
    }

    /// Adds a value that is JSON already.
    package mutating func add(_ key: String, literal: String) {
        begin(key)
        bytes.append(literal)
    }

    /// Adds `text` under `key` if it is UTF-8, and otherwise in base64 under `key_base64`.
    package mutating func add(_ key: String, text: Bytes) {
        let isUTF8 = text.allSatisfy { $0 < 0x80 } || String(validating: text, as: UTF8.self) != nil
        begin(isUTF8 ? key : key + "_base64")
        quoting { if isUTF8 { $0.append(escaping: text) } else { $0.append(base64: text) } }
    }

    mutating func add(_ key: String, date: Duration, zoneOffset: Int) {
        begin(key)
        quoting { $0.append(date: date, zoneOffset: zoneOffset, decimals: 6) }
    }

    private mutating func begin(_ key: String) {
        bytes.append(UInt8(ascii: bytes.isEmpty ? "{" : ","))
        quoting { $0.append(key) }
        bytes.append(UInt8(ascii: ":"))
    }

    private mutating func quoting(_ content: (inout [UInt8]) -> Void) {
        bytes.append(UInt8(ascii: "\""))
        content(&bytes)
        bytes.append(UInt8(ascii: "\""))
    }
}

extension Array where Element == UInt8 {
    private static let base64Digits = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".utf8)

    fileprivate mutating func append(escaping text: Bytes) {
        for byte in text {
            switch byte {
            case UInt8(ascii: "\""), UInt8(ascii: "\\"): self += [UInt8(ascii: "\\"), byte]
            case .newline: append("\\n")
            case UInt8(ascii: "\t"): append("\\t")
            case ..<UInt8.space, 0x7F: append((byte < 16 ? "\\u000" : "\\u00") + String(byte, radix: 16))
            default: append(byte)
            }
        }
    }

    fileprivate mutating func append(base64 text: Bytes) {
        for start in Swift.stride(from: 0, to: text.count, by: 3) {
            let group = text[start...].prefix(3)
            let bits = group.reduce(0) { $0 << 8 | Int($1) } << (8 * (3 - group.count))
            for digit in 0..<4 {
                append(digit <= group.count ? Self.base64Digits[bits >> (18 - 6 * digit) & 63] : UInt8(ascii: "="))
            }
        }
    }
}
