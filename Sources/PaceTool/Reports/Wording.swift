import Platform

extension String {
    /// Safe to show on a terminal: control characters, and bytes that are not UTF-8, are spelled out.
    var escaped: String {
        unicodeScalars.reduce(into: "") { text, scalar in
            switch scalar {
            case "\n": text += "\\n"
            case "\r": text += "\\r"
            case "\t": text += "\\t"
            case ..<" ", "\u{7F}"..."\u{9F}", "\u{202A}"..."\u{202E}", "\u{2066}"..."\u{2069}":
                text += scalar.utf8.map { "\\x\($0.hex)" }.joined()
            default: text += scalar.escapedByte.map { "\\x\($0.hex)" } ?? String(scalar)
            }
        }
    }

    var quoted: String { "'\(self)'" }

    func padded(to width: Int) -> String {
        self + String(repeating: " ", count: Swift.max(width - count, 0))
    }
}

extension UInt8 {
    var hex: String { (self < 16 ? "0" : "") + String(self, radix: 16) }
}

extension Int {
    /// "1 record", "2 records".
    func counting(_ noun: String) -> String {
        "\(self) \(noun)\(self == 1 ? "" : "s")"
    }
}

extension Array where Element == String {
    /// "a, b or c".
    func listed() -> String {
        count < 2 ? joined() : dropLast().joined(separator: ", ") + " or " + self[count - 1]
    }
}

extension Double {
    /// A number that is not negative, with so many decimals.
    func fixed(_ decimals: Int) -> String {
        let scale = (0..<decimals).reduce(1) { power, _ in power * 10 }
        let scaled = Int(Swift.min(self * Double(scale), 1e18).rounded())
        return decimals == 0 ? "\(scaled)" : "\(scaled / scale).\(String(scale + scaled % scale).dropFirst())"
    }
}

extension Duration {
    var seconds: Double { self / .seconds(1) }
}
