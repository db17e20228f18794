import Units

extension String {
    /// The text in a form that is safe to show on a terminal. Control characters, and bytes that are not UTF-8, are
    /// written as backslash escapes.
    package var escaped: String {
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

    /// The text as a complete line for stderr, with the program's name and without passwords.
    package var asMessage: String { "pace: \(withoutPasswords.escaped)\n" }

    /// The text with the password removed from every Redis URL. The user may have typed such a URL in any argument, so
    /// any message may quote one.
    private var withoutPasswords: String {
        split(separator: " ", omittingEmptySubsequences: false).map { word in
            guard let colon = word.firstIndex(of: ":"), let at = word.lastIndex(of: "@"), colon < at else {
                return word
            }
            let schemes = ["redis", "rediss", "valkey", "valkeys", "unix"]
            guard schemes.contains(where: word[..<colon].lowercased().hasSuffix) else { return word }
            let login = word[colon..<at].dropFirst().drop { $0 == "/" }
            // Neither of these is a login: a bracket begins a description of the URL syntax, and a third slash begins a
            // path.
            guard login.first != "[", !word[colon...].hasPrefix(":///") else { return word }
            let passwordStart = login.firstIndex(of: ":").map(word.index(after:)) ?? login.startIndex
            return word[..<passwordStart] + word[at...]
        }.joined(separator: " ")
    }

    package var quoted: String { "'\(self)'" }

    package func padded(to width: Int) -> String {
        self + String(repeating: " ", count: Swift.max(width - count, 0))
    }
}

extension Int {
    /// The number followed by the noun in the singular or the plural: "1 record", "2 records".
    package func counting(_ noun: String) -> String {
        "\(self) \(noun)\(self == 1 ? "" : "s")"
    }

    /// The exact size in the largest unit that divides it: `16 MiB`.
    package var spelledAsSize: String {
        for (shift, name) in [(30, "GiB"), (20, "MiB"), (10, "KiB")] where self > 0 && trailingZeroBitCount >= shift {
            return "\(self >> shift) \(name)"
        }
        return counting("byte")
    }
}

extension Array where Element == String {
    /// Joins the strings as alternatives: "a, b or c".
    package func listed() -> String {
        count < 2 ? joined() : dropLast().joined(separator: ", ") + " or " + self[count - 1]
    }
}

extension Double {
    /// The number rounded for reading at a glance: `999`, `12.3k`, `4.0M`.
    package var rough: String {
        if self < 999.5 { return fixed(0) }
        if self < 999_950 { return (self / 1e3).fixed(1) + "k" }
        return (self / 1e6).fixed(1) + "M"
    }

    /// Formats a number of bytes for reading at a glance: `999B`, `12.3KiB`, `4.0MiB`.
    package var roughSize: String {
        var amount = self
        var names = ["B", "KiB", "MiB", "GiB", "TiB"][...]
        while amount >= 1023.95, names.count > 1 {
            amount /= 1024
            names.removeFirst()
        }
        return amount.fixed(names.first == "B" ? 0 : 1) + names[names.startIndex]
    }

    /// Formats a rate that is given in records a second. A slow rate is shown per minute or per hour.
    package var roughRate: String {
        func rate(_ count: Double, per unit: String) -> String {
            "\(count < 99.95 ? count.fixed(1) : count.rough)/\(unit)"
        }
        if self >= 0.995 || self == 0 { return rate(self, per: "s") }
        if self * 60 >= 0.995 { return rate(self * 60, per: "m") }
        return rate(self * 3600, per: "h")
    }

    /// Formats the number with `decimals` digits after the point. The number must not be negative.
    package func fixed(_ decimals: Int) -> String {
        let scale = (0..<decimals).reduce(1) { power, _ in power * 10 }
        let scaled = Int(Swift.min(self * Double(scale), 1e18).rounded())
        guard decimals != 0 else { return "\(scaled)" }
        // Adding `scale` and dropping its leading 1 pads the fraction with zeros.
        let fraction = String(scale + scaled % scale).dropFirst()
        return "\(scaled / scale).\(fraction)"
    }
}

extension Time {
    /// The units of time, from the largest to the smallest. Each unit's names are separated by spaces, and its usual
    /// name comes first.
    package static let units: [(nanoseconds: Int, names: String)] = [
        (86_400_000_000_000, "d day days"),
        (3_600_000_000_000, "h hr hrs hour hours"),
        (60_000_000_000, "m min mins minute minutes"),
        (1_000_000_000, "s sec secs second seconds"),
        (1_000_000, "ms msec msecs milli millis millisecond milliseconds"),
        (1000, "us \u{B5}s \u{3BC}s usec usecs micro micros microsecond microseconds"),
        (1, "ns nsec nsecs nano nanos nanosecond nanoseconds"),
    ]

    /// The exact duration as one would type it: `1h30m`, `250ms`.
    package var spelled: String {
        var left = nanoseconds
        var text = ""
        for (nanoseconds, names) in Self.units where left >= nanoseconds {
            text += "\(left / nanoseconds)\(names.prefix { $0 != " " })"
            left %= nanoseconds
        }
        return text.isEmpty ? "0s" : text
    }

    /// The duration rounded for reading at a glance: `12.3ms`, `4.5s`, `1h02m`.
    package var rough: String {
        let whole = Int(min(seconds, 1e15).rounded())
        func pair(_ large: Int, _ largeUnit: String, _ small: Int, _ smallUnit: String) -> String {
            "\(large)\(largeUnit)\(small < 10 ? "0" : "")\(small)\(smallUnit)"
        }
        // From 59.95 on, one decimal would show as "60.0s".
        let shownSeconds = seconds < 59.95 ? seconds : Double(whole)
        return switch shownSeconds {
        case ..<0.99995: (seconds * 1000).fixed(1) + "ms"
        case ..<60: seconds.fixed(1) + "s"
        case ..<3600: pair(whole / 60, "m", whole % 60, "s")
        case ..<86400: pair(whole / 3600, "h", whole / 60 % 60, "m")
        default: pair(whole / 86400, "d", whole / 3600 % 24, "h")
        }
    }
}

extension Collection<UInt8> {
    /// The beginning of a record's text, in quotes.
    package var excerpt: String {
        let shown = String(systemBytes: prefix(400))
        return (shown.count > 80 ? shown.prefix(80) + "..." : shown).quoted
    }
}
