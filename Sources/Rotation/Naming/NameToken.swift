import Messages
import Records

/// One piece of a file name: a number, a word, or a single other byte.
struct NameToken: Equatable {
    private static let calendarWords = Set(
        "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun".utf8.split(separator: .space)
            .map(Array.init))

    let bytes: ArraySlice<UInt8>
    /// Whether a rotator might put something else here the next time. That goes for decimal and hexadecimal numbers,
    /// and for the names of months and days.
    let isNumber: Bool

    var isDecimal: Bool { bytes.allSatisfy(\.isDigit) }

    static func split(_ name: String) -> [NameToken] {
        var tokens: [NameToken] = []
        var rest = name.systemBytes[...]
        while let first = rest.first {
            let run = rest.prefix(while: \.isAlphanumeric)
            let isHexadecimal =
                run.count >= 4 && tokens.last?.bytes.last?.isAlphanumeric != true
                && run.allSatisfy { $0.isDigit || $0.isOne(of: "abcdef") }
            let bytes = isHexadecimal ? run : run.isEmpty ? rest.prefix(1) : run.prefix { $0.isDigit == first.isDigit }
            let isCalendarWord = bytes.count == 3 && first < UInt8(ascii: "a") && calendarWords.contains(Array(bytes))
            tokens.append(NameToken(bytes: bytes, isNumber: isHexadecimal || first.isDigit || isCalendarWord))
            rest = rest.dropFirst(bytes.count)
        }
        return tokens
    }

    /// Whether the token could be a day, a month, an hour, a year, or several of those written together.
    var mayBePartOfDate: Bool {
        guard isDecimal else { return false }
        let pairs = stride(from: 0, to: bytes.count, by: 2).map { Self.value(of: bytes.dropFirst($0).prefix(2)) }
        switch bytes.count {
        case 2: return pairs[0] < 60
        // Three digits are the day of the year.
        case 3: return Self.value(of: bytes) <= 366
        case 4: return (19...20).contains(pairs[0]) || (1...12).contains(pairs[0]) && (1...31).contains(pairs[1])
        default: return bytes.count >= 6
        }
    }

    /// Numbers that sort as tokens of one length do.
    var sortKey: [Int] {
        stride(from: 0, to: bytes.count, by: 12).map {
            Int(String(decoding: bytes.dropFirst($0).prefix(12), as: UTF8.self), radix: 16) ?? 0
        }
    }

    private static func value(of digits: ArraySlice<UInt8>) -> Int {
        digits.reduce(0) { $0 * 10 + Int($1 - UInt8(ascii: "0")) }
    }
}

extension UInt8 {
    static let dot = UInt8(ascii: ".")
}
