/// Reads the parts of a time.
extension TextCursor {
    /// Reads the decimals of a second, and returns them as nanoseconds. Digits after the ninth are skipped.
    @inline(__always)
    mutating func decimals() -> Int? {
        let start = index
        guard let number = number(digits: 1...9) else { return nil }
        defer { skip(while: \.isDigit) }
        return (index - start..<9).reduce(number) { scaled, _ in scaled &* 10 }
    }

    /// Reads a point or a comma and the decimals after it, and returns nanoseconds. A comma might instead begin the
    /// next column, so a comma counts only if a blank, a zone or certain punctuation follows the digits.
    @inline(__always)
    mutating func fraction() -> Int? {
        var trial = self
        guard let point = trial.take(anyOf: ".,"), let fraction = trial.decimals() else { return nil }
        let isDecimalMark = point == UInt8(ascii: ".") || trial.next?.isOne(of: " \tZz+-]\"|;:)") == true
        guard isDecimalMark else { return nil }
        self = trial
        return fraction
    }

    /// Reads an English name, whole or shortened to at least three letters, and returns its index in `names`.
    mutating func name(among names: [String]) -> Int? {
        guard next?.isLetter == true else { return nil }
        let word = text[index...].prefix(10).prefix(while: \.isLetter).map { $0 | 0x20 }
        guard let found = names.firstIndex(where: { $0.utf8.starts(with: word) }),
            word.count >= min(3, names[found].utf8.count)
        else {
            return nil
        }
        index += word.count
        return found
    }

    /// Reads AM or PM as a whole word. Returns `true` for PM, `false` for AM, and `nil` if neither follows.
    mutating func half() -> Bool? {
        var trial = self
        trial.skip { $0 == .space }
        guard let letter = trial.take(anyOf: "AaPp"), trial.take(anyOf: "Mm") != nil, trial.next?.isAlphanumeric != true
        else { return nil }
        self = trial
        return letter.isOne(of: "Pp")
    }

    /// Reads the separator between a date and its time, and returns whether there was one. The separator is a T, or
    /// punctuation that may be followed by the field name `time`.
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

    /// Reads a zone such as `Z`, `+01`, `+0100` or `+01:00`, and returns its offset in seconds east of UTC. A zone that
    /// follows a space must include the minutes.
    @inline(__always)
    mutating func zone() -> Int? {
        var trial = self
        let followsSpace = trial.take(.space)
        var offset = 0
        if followsSpace || trial.take(anyOf: "Zz") == nil {
            guard let sign = trial.take(anyOf: "+-"), let hours = trial.number(digits: 2...2, in: 0...14) else {
                return nil
            }
            var withMinutes = trial
            _ = withMinutes.take(anyOf: ":")
            let minutes = withMinutes.number(digits: 2...2, in: 0...59)
            if minutes != nil {
                trial = withMinutes
            } else if followsSpace {
                return nil
            }
            guard (minutes ?? 0) % 15 == 0 else { return nil }
            offset = (hours * 3600 + (minutes ?? 0) * 60) * (sign == UInt8(ascii: "-") ? -1 : 1)
        }
        guard trial.next?.isAlphanumeric != true else { return nil }
        self = trial
        return offset
    }

    /// Reads a number of seconds, which may have a fraction. A number of 13, 16 or 19 digits is read as the
    /// milliseconds, microseconds or nanoseconds since 1970.
    mutating func seconds() -> (whole: Int, nanoseconds: Int)? {
        let digits = text[index...].prefix(20).prefix(while: \.isDigit).count
        let isInSeconds = digits < 13
        guard isInSeconds || [13, 16, 19].contains(digits) else { return nil }
        guard let whole = number(digits: 1...(isInSeconds ? 12 : 10)) else { return nil }
        guard isInSeconds else {
            let rest = decimals() ?? 0
            _ = fraction()
            return (whole, rest)
        }
        return (whole, fraction() ?? 0)
    }
}
