import Units

/// A strftime pattern, extended with the conversions that ts(1) and date(1) add for fractions of a second and for the
/// zone.
package struct StampPattern: Equatable, Sendable {
    /// The reasons for refusing a pattern.
    package enum Fault: Error {
        case namesNoTime
        case fieldTooWide
    }

    /// A part of the pattern that is formatted in one step.
    private enum Piece: Equatable {
        case strftime([UInt8])
        /// One conversion with a width or a change of case. pace applies these itself, because not every strftime
        /// supports them.
        case shaped(letter: UInt8, flags: [UInt8], width: Int)
        case decimals(Int)
        case zone
    }

    package static let widestField = 999

    /// The conversions that strftime lacks, as they are written after the percent sign.
    private static let additions: [(name: String, pieces: [Piece])] =
        [("N", [.decimals(9)]), (":z", [.zone])]
        + (1...9).map { ("\($0)N", [.decimals($0)]) }
        + ["S", "s", "T"].map { (".\($0)", [.strftime(Array("%\($0).".utf8)), .decimals(6)]) }

    /// The pattern as the user wrote it.
    package let source: [UInt8]
    private var pieces: [Piece] = []

    package init(_ pattern: [UInt8]) throws(Fault) {
        source = pattern
        var rest = pattern[...]
        var namesTime = false
        while let byte = rest.popFirst() {
            guard byte == UInt8(ascii: "%"), let next = rest.first else {
                add(.strftime([byte]))
                continue
            }
            namesTime = namesTime || next != byte
            if let addition = Self.additions.first(where: { rest.starts(with: $0.name.utf8) }) {
                for piece in addition.pieces { add(piece) }
                rest.removeFirst(addition.name.utf8.count)
            } else {
                add(try Self.takeConversion(from: &rest))
            }
        }
        guard namesTime else { throw .namesNoTime }
    }

    /// Takes the flags, the width and the letter that follow a percent sign.
    private static func takeConversion(from rest: inout ArraySlice<UInt8>) throws(Fault) -> Piece {
        let flags = rest.prefix(while: "_-0^#+".utf8.contains)
        let digits = rest[flags.endIndex...].prefix(while: \.isDigit)
        let width = digits.isEmpty ? 0 : Int(String(decoding: digits, as: UTF8.self)) ?? .max
        guard width <= widestField else { throw .fieldTooWide }
        let conversion = rest.prefix(flags.count + digits.count + 1)
        rest = rest[conversion.endIndex...]
        let hasWidthOrCase = width > 0 || flags.contains { $0.isOne(of: "^#") }
        guard let letter = conversion.last, letter.isLetter, !letter.isOne(of: "EOz"), hasWidthOrCase
        else { return .strftime([UInt8(ascii: "%")] + conversion) }
        return .shaped(letter: letter, flags: Array(flags), width: width)
    }

    /// Appends a piece. Adjacent strftime pieces are merged, so that one call of strftime formats them all.
    private mutating func add(_ piece: Piece) {
        if case .strftime(let more) = piece, case .strftime(let text) = pieces.last {
            pieces[pieces.count - 1] = .strftime(text + more)
        } else {
            pieces.append(piece)
        }
    }

    func append(_ time: Time, calendar: any TimeOfDay, to output: inout [UInt8]) {
        for piece in pieces {
            switch piece {
            case .strftime(let pattern): output += calendar.format(second: time.wholeSeconds, pattern: pattern)
            case .shaped(let letter, let flags, let width):
                let padding = flags.last { $0.isOne(of: "_-0") }
                let text = calendar.format(
                    second: time.wholeSeconds, pattern: [UInt8(ascii: "%"), padding, letter].compactMap { $0 })
                let isNumber = letter.isOne(of: "CdGgHIjMmSUuVWwYy")
                let padsWithZeros = padding == UInt8(ascii: "0") || (padding == nil && isNumber)
                let filler: UInt8 = padsWithZeros ? UInt8(ascii: "0") : .space
                output += repeatElement(filler, count: max(width - text.count, 0))
                output += Self.changingCase(of: text, by: flags, for: letter)
            case .decimals(let digits): output.append(decimal: time.decimals(digits), width: digits)
            case .zone: output.append(zoneOffset: calendar.zoneOffset(atSecond: time.wholeSeconds))
            }
        }
    }

    /// Applies the case flags as glibc does. `^` gives upper case. `#` gives upper case for the name of a day or month,
    /// and lower case for AM, PM and the zone's name. `%P` is always in lower case.
    private static func changingCase(of text: [UInt8], by flags: [UInt8], for letter: UInt8) -> [UInt8] {
        let swapsCase = flags.contains(UInt8(ascii: "#"))
        let wantsLowerCase = letter == UInt8(ascii: "P") || (swapsCase && letter.isOne(of: "pZ"))
        if wantsLowerCase { return text.map { $0.isLetter ? $0 | 0x20 : $0 } }
        let wantsUpperCase = flags.contains(UInt8(ascii: "^")) || (swapsCase && letter.isOne(of: "aAbBh"))
        if wantsUpperCase { return text.map { $0.isLetter ? $0 & ~0x20 : $0 } }
        return text
    }
}
