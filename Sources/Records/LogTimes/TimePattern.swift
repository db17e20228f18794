/// A pattern in the language of strptime(3), with fractions of a second.
package struct TimePattern: Equatable, Sendable {
    private enum Token: Equatable {
        case literal(UInt8)
        case conversion(Unicode.Scalar)
    }

    private static let months = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ]
    private static let weekdays = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
    private static let abbreviations: [Unicode.Scalar: String] = [
        "T": "%H:%M:%S", "X": "%H:%M:%S", "R": "%H:%M", "r": "%I:%M:%S %p", "F": "%Y-%m-%d", "D": "%m/%d/%y",
        "x": "%m/%d/%y",
        "c": "%a %b %d %T %Y", "e": "%d", "k": "%H", "l": "%I", "B": "%b", "h": "%b", "A": "%a", "N": "%f", "n": " ",
        "t": " ",
    ]

    package let source: String
    private let tokens: [Token]
    private let hasOwnFraction: Bool
    /// Whether it was guessed rather than given. It then wants two digits where logs have two, and takes AM, PM or a
    /// zone after the time without being asked.
    let isGuess: Bool

    /// Fails if there is a conversion that is not known, or none that tells a time.
    package init?(_ source: String, isGuess: Bool = false) {
        guard let tokens = Self.tokens(of: source),
            "HIMSsdj".unicodeScalars.contains(where: { tokens.contains(.conversion($0)) })
        else {
            return nil
        }
        self.source = source
        self.tokens = tokens
        self.isGuess = isGuess
        hasOwnFraction = tokens.contains(.conversion("f"))
    }

    /// Reads a time that begins at `start`, and tells where it ends.
    func read(_ text: Bytes, at start: Int) -> (time: WrittenTime, end: Int)? {
        var (cursor, time) = (TextCursor(text: text, index: start), WrittenTime())
        for token in tokens {
            switch token {
            case .literal(.space): guard cursor.skip(while: \.isBlank) > 0 || !isGuess else { return nil }
            case .literal(let byte): guard cursor.take(anyOf: CollectionOfOne(byte)) != nil else { return nil }
            case .conversion(let letter): guard read(letter, from: &cursor, into: &time) != nil else { return nil }
            }
        }
        if isGuess, time.seconds == nil {
            var trial = cursor
            trial.skip { $0 == .space }
            if time.hour <= 12, read("p", from: &trial, into: &time) != nil { cursor = trial }
            time.zoneOffset = cursor.zone() ?? 0
        }
        return (time, cursor.index)
    }

    private func read(_ letter: Unicode.Scalar, from cursor: inout TextCursor, into time: inout WrittenTime) -> Void? {
        let twoDigits = isGuess ? 2...2 : 1...2
        if !isGuess, "dmHI".unicodeScalars.contains(letter) { cursor.skip(while: \.isBlank) }
        return switch letter {
        case "Y": cursor.number(digits: 4...4, in: 1900...9999).map { time.year = $0 }
        case "y": cursor.number(digits: 2...2).map { time.year = $0 + ($0 < 69 ? 2000 : 1900) }
        case "m": cursor.number(digits: 1...2, in: 1...12).map { time.month = $0 }
        case "b": cursor.name(among: Self.months).map { time.month = $0 + 1 }
        case "d": cursor.number(digits: 1...2, in: 1...31).map { time.day = $0 }
        case "j": cursor.number(digits: 1...3, in: 1...366).map { time.dayOfYear = $0 }
        case "a": cursor.name(among: Self.weekdays).map { _ in }
        case "H", "I": cursor.number(digits: 1...2, in: 0...23).map { time.hour = $0 }
        case "p": cursor.name(among: ["am", "pm"]).map { time.isAfternoon = $0 == 1 }
        case "M": cursor.number(digits: twoDigits, in: 0...59).map { time.minute = $0 }
        case "S":
            cursor.number(digits: twoDigits, in: 0...60).map {
                (time.second, time.fraction) = ($0, hasOwnFraction ? .zero : cursor.fraction() ?? .zero)
            }
        case "f": cursor.decimals().map { time.fraction = $0 }
        case "s":
            (hasOwnFraction ? cursor.number(digits: 1...12).map { .seconds($0) } : cursor.seconds()).map {
                time.seconds = $0
            }
        case "z": cursor.zone().map { time.zoneOffset = $0 }
        default: cursor.skip(while: \.isLetter) > 0 ? () : nil
        }
    }

    private static func tokens(of source: String) -> [Token]? {
        var (tokens, rest) = ([Token](), source.unicodeScalars[...])
        while let scalar = rest.popFirst() {
            guard scalar == "%" else {
                tokens += scalar.utf8.map(Token.literal)
                continue
            }
            // Widths, padding and the point of %.S say how a time is written, and make no difference to reading it.
            rest = rest.drop { "0123456789.-_:EO".unicodeScalars.contains($0) }
            guard let letter = rest.popFirst() else { return nil }
            if let longer = abbreviations[letter].flatMap(Self.tokens) {
                tokens += longer
            } else if "YymbdjaHIpMSfszZ%".unicodeScalars.contains(letter) {
                tokens.append(letter == "%" ? .literal(UInt8(ascii: "%")) : .conversion(letter))
            } else {
                return nil
            }
        }
        return tokens
    }
}
