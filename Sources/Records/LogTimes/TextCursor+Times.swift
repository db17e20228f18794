/// Reads the parts of a time.
extension TextCursor {
    /// Digits that are the decimals of a second, in nanoseconds.
    @inline(__always)
    mutating func decimals() -> Int? {
        let start = index
        guard let number = number(digits: 1...9) else { return nil }
        defer { skip(while: \.isDigit) }
        return (index - start..<9).reduce(number) { scaled, _ in scaled &* 10 }
    }

    /// Decimals after a point, or after a comma unless that seems to begin the next column.
    @inline(__always)
    mutating func fraction() -> Int? {
        var trial = self
        guard let point = trial.take(anyOf: ".,"), let fraction = trial.decimals() else { return nil }
        guard point == UInt8(ascii: ".") || trial.next?.isOne(of: " \tZz+-]\"|;:)") == true else { return nil }
        self = trial
        return fraction
    }

    /// The place among `names` of an English name, given whole or by its first three letters.
    mutating func name(among names: [String]) -> Int? {
        let word = text[index...].prefix(10).prefix(while: \.isLetter).map { $0 | 0x20 }
        guard let found = names.firstIndex(where: { $0.utf8.starts(with: word) }),
            word.count >= min(3, names[found].utf8.count)
        else {
            return nil
        }
        index += word.count
        return found
    }

    /// Whether it is PM, if AM or PM follows as a word.
    mutating func half() -> Bool? {
        var trial = self
        trial.skip { $0 == .space }
        guard let letter = trial.take(anyOf: "AaPp"), trial.take(anyOf: "Mm") != nil, trial.next?.isAlphanumeric != true
        else { return nil }
        self = trial
        return letter.isOne(of: "Pp")
    }

    /// What joins a date to its time: a T, or some punctuation and perhaps the name of the time's field.
    @inline(__always)
    mutating func joint() -> Bool {
        if peek(1)?.isDigit == true { return take(anyOf: "Tt _,;|:-@\t") != nil }
        var trial = self
        let count = trial.skip { $0.isOne(of: " \t,;|\"'[]-@") }
        if trial.text[trial.index...].starts(with: "time".utf8) {
            trial.index += 4
            trial.skip { $0.isOne(of: " =:\"") }
        }
        guard count > 0 else { return false }
        self = trial
        return true
    }

    /// Seconds east of UTC, from `Z`, `+01`, `+0100` or `+01:00`. After a space the minutes must be there.
    @inline(__always)
    mutating func zone() -> Int? {
        var trial = self
        let isApart = trial.take(.space)
        var offset = 0
        if isApart || trial.take(anyOf: "Zz") == nil {
            guard let sign = trial.take(anyOf: "+-"), let hours = trial.number(digits: 2...2, in: 0...14) else {
                return nil
            }
            var withMinutes = trial
            _ = withMinutes.take(anyOf: ":")
            let minutes = withMinutes.number(digits: 2...2, in: 0...59)
            if minutes != nil { trial = withMinutes } else if isApart { return nil }
            guard (minutes ?? 0) % 15 == 0 else { return nil }
            offset = (hours * 3600 + (minutes ?? 0) * 60) * (sign == UInt8(ascii: "-") ? -1 : 1)
        }
        guard trial.next?.isAlphanumeric != true else { return nil }
        self = trial
        return offset
    }

    /// Seconds with perhaps a fraction, or since 1970 in milliseconds (13 digits) to nanoseconds (19).
    mutating func seconds() -> (whole: Int, nanoseconds: Int)? {
        let digits = text[index...].prefix(20).prefix(while: \.isDigit).count
        guard digits < 13 || [13, 16, 19].contains(digits), let whole = number(digits: 1...(digits < 13 ? 12 : 10))
        else { return nil }
        guard digits < 13 else {
            let rest = decimals() ?? 0
            _ = fraction()
            return (whole, rest)
        }
        return (whole, fraction() ?? 0)
    }
}
