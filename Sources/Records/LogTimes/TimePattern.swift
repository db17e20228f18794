/// A pattern in the language of strptime(3), with fractions of a second.
package struct TimePattern: Equatable, Sendable {
    /// One element of a pattern: a literal byte, some blanks, or a part of a time.
    private enum Token: Equatable {
        case literal(UInt8)
        case blanks
        case year, shortYear, month, monthName, day, dayOfYear, weekday
        case hour, half, minute, second, fraction, milliseconds, epoch, zone, zoneName
        /// `joint` is the separator between a date and its time, and `level` is the letter that opens a line of glog.
        /// Only guessed patterns contain these two tokens.
        case joint, level

        var mayBePadded: Bool { self == .day || self == .month || self == .hour }
    }

    private static let conversions: [Unicode.Scalar: Token] = [
        "Y": .year, "y": .shortYear, "m": .month, "b": .monthName, "d": .day, "j": .dayOfYear, "a": .weekday,
        "H": .hour, "I": .hour, "p": .half, "M": .minute, "S": .second, "f": .fraction, "s": .epoch, "z": .zone,
        "Z": .zoneName, "L": .milliseconds, "%": .literal(UInt8(ascii: "%")),
    ]
    private static let guessOnlyConversions: [Unicode.Scalar: Token] = ["~": .joint, "!": .level]
    private static let amAndPM = ["am", "pm"]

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
    /// How many tokens come before the seconds, or 0 if no colon sets the seconds off.
    private let tokensOfMinute: Int
    /// Whether pace guessed this pattern, rather than the user giving it. A guessed pattern requires two digits for
    /// minutes and seconds, and reads a zone after the time even without `%z`.
    let isGuess: Bool
    /// Whether a guessed pattern reads AM or PM after the time. This can be turned off, because "am" or "pm" could also
    /// be a word of the message.
    var takesAMOrPM = true

    /// Fails if `source` has an unknown conversion, or has no conversion for a day, hour, minute or second.
    package init?(_ source: String, isGuess: Bool = false) {
        guard let tokens = Self.tokens(of: source, isGuess: isGuess),
            [.hour, .minute, .second, .epoch, .day, .dayOfYear].contains(where: tokens.contains)
        else {
            return nil
        }
        self.source = source
        self.tokens = tokens
        self.isGuess = isGuess
        tokensOfMinute =
            tokens.indices.dropFirst().first { tokens[$0 - 1...$0] == [.literal(UInt8(ascii: ":")), .second] } ?? 0
        hasOwnFraction = tokens.contains(.fraction) || tokens.contains(.milliseconds)
    }

    /// Reads a time that begins at `start`, and returns the offset at which the time ends.
    /// - Parameter minute: The minute that this pattern has read last.
    func read(_ text: Bytes, at start: Int, into time: inout WrittenTime, after minute: KnownMinute? = nil) -> Int? {
        var cursor = TextCursor(text: text, index: start)
        var next = 0
        time = WrittenTime()
        if let minute, let size = minute.size(atStartOf: text.part(start..<text.count)) {
            (cursor.index, next, time) = (start + size, tokensOfMinute, minute.time)
        }
        while next < tokens.count {
            guard read(tokens[next], from: &cursor, into: &time) != nil else { return nil }
            next += 1
            if next == tokensOfMinute { minute?.note(text.part(start..<cursor.index), as: time) }
        }
        if isGuess, time.seconds == nil {
            if takesAMOrPM, (1...12).contains(time.hour) { time.isAfternoon = cursor.half() }
            time.zoneOffset = cursor.zone()
        }
        return cursor.index
    }

    /// Returns the pattern as the user would write it for the time at `start`. Conversions that only guessed patterns
    /// have are replaced with the text that they match.
    func spelled(for text: Bytes, at start: Int) -> String {
        var cursor = TextCursor(text: text, index: start)
        var time = WrittenTime()
        var spelled = source
        for token in tokens {
            let before = cursor.index
            _ = read(token, from: &cursor, into: &time)
            guard let mark = Self.guessOnlyConversions.first(where: { $0.value == token })?.key,
                let index = spelled.unicodeScalars.firstIndex(of: mark)
            else { continue }
            let matched = String(decoding: text[before..<cursor.index], as: UTF8.self)
            spelled.replaceSubrange(spelled.index(before: index)...index, with: matched)
        }
        return spelled + (takesAMOrPM && cursor.half() != nil ? " %p" : "")
    }

    /// Reads one token into `time`. Returns `nil` if the text does not match the token.
    @inline(__always)
    private func read(_ token: Token, from cursor: inout TextCursor, into time: inout WrittenTime) -> Void? {
        let twoDigits = isGuess ? 2...2 : 1...2
        if !isGuess, token.mayBePadded { cursor.skip(while: \.isBlank) }
        return switch token {
        case .literal(let byte): cursor.take(byte) ? () : nil
        case .blanks: cursor.skip(while: \.isBlank) > 0 || !isGuess ? () : nil
        case .year: cursor.number(digits: 4...4, in: 1900...9999).map { time.year = $0 }
        case .shortYear: cursor.number(digits: 2...2).map { time.year = $0 + ($0 < 69 ? 2000 : 1900) }
        case .month: cursor.number(digits: 1...2, in: 1...12).map { time.month = $0 }
        case .monthName: cursor.name(among: Self.months).map { time.month = $0 + 1 }
        case .day: cursor.number(digits: 1...2, in: 1...31).map { time.day = $0 }
        case .dayOfYear: cursor.number(digits: 1...3, in: 1...366).map { time.day = $0 }
        case .weekday: cursor.name(among: Self.weekdays).map { _ in }
        case .hour: cursor.number(digits: 1...2, in: 0...23).map { time.hour = $0 }
        case .half: cursor.name(among: Self.amAndPM).map { time.isAfternoon = $0 == 1 }
        case .minute: cursor.number(digits: twoDigits, in: 0...59).map { time.minute = $0 }
        case .second:
            cursor.number(digits: twoDigits, in: 0...60).map {
                time.second = $0
                time.nanoseconds = hasOwnFraction ? 0 : cursor.fraction() ?? 0
            }
        case .fraction: cursor.decimals().map { time.nanoseconds = $0 }
        case .milliseconds: cursor.number(digits: 1...3).map { time.nanoseconds = $0 * 1_000_000 }
        case .joint: cursor.joint() ? () : nil
        case .level: cursor.take(anyOf: "IWEFD").map { _ in }
        case .epoch where hasOwnFraction: cursor.number(digits: 1...12).map { time.seconds = $0 }
        case .epoch:
            cursor.seconds().map {
                time.seconds = $0.whole
                time.nanoseconds = $0.nanoseconds
            }
        case .zone: cursor.zone().map { time.zoneOffset = $0 }
        case .zoneName: cursor.skip(while: \.isLetter) > 0 ? () : nil
        }
    }

    private static func tokens(of source: String, isGuess: Bool) -> [Token]? {
        var tokens: [Token] = []
        var rest = source.unicodeScalars[...]
        while let scalar = rest.popFirst() {
            guard scalar == "%" else {
                tokens += scalar == " " ? [.blanks] : scalar.utf8.map(Token.literal)
                continue
            }
            // Widths, padding and the point of %.S say how a time is written, and make no difference to reading it.
            rest = rest.drop { "0123456789.-_:EO".unicodeScalars.contains($0) }
            guard let letter = rest.popFirst() else { return nil }
            if let longer = abbreviations[letter].flatMap({ Self.tokens(of: $0, isGuess: false) }) {
                tokens += longer
            } else if let token = conversions[letter] ?? (isGuess ? guessOnlyConversions[letter] : nil) {
                tokens.append(token)
            } else {
                return nil
            }
        }
        return tokens
    }
}
