import Records

/// Why the text given for a value was refused.
struct ValueError: Error {
    /// The rest of a message that begins with the quoted text, such as "is not a duration; write ...".
    let reason: String
    /// Whether the text does not resemble the expected kind of value at all, as opposed to being a faulty value of that
    /// kind.
    var isUnrecognized = false

    /// For an error in a part of a value: if the part is not recognized at all, this says what the whole value should be.
    func rewording(unrecognizedAs reason: String) -> ValueError {
        isUnrecognized ? ValueError(reason: reason, isUnrecognized: true) : self
    }

    static func ambiguous(_ first: String, _ second: String) -> ValueError {
        ValueError(reason: "can be read two ways; write \(first), or \(second)")
    }
}

/// A number as it was typed, without rounding.
struct ExactNumber {
    var numerator: Int128 = 0
    var denominator: Int128 = 1

    /// Takes a number such as `12`, `.5` or `1,5` off the front of `rest`, which is the end of `whole`.
    static func take(from rest: inout Substring, of whole: String) throws(ValueError) -> ExactNumber? {
        if rest.first == "-", rest.dropFirst().first.map({ $0.isDigit || $0 == "." }) == true {
            throw ValueError(reason: "is negative; leave out the minus sign")
        }
        let integerDigits = rest.prefix(while: \.isDigit)
        var after = rest[integerDigits.endIndex...]
        var decimals: Substring = ""
        if let point = after.first, point == "." || point == "," {
            decimals = after.dropFirst().prefix(while: \.isDigit)
            after = after[decimals.endIndex...]
            let mayGroupThousands =
                decimals.count == 3 && (1...3).contains(integerDigits.count) && integerDigits.first != "0"
            if point == ",", mayGroupThousands {
                let before = whole[..<integerDigits.endIndex]
                let tail = whole[decimals.startIndex...]
                let grouped = "'\(before)\(tail.filter { $0 != "," })'"
                if after.first == "," { throw ValueError(reason: "has commas in it; write \(grouped)") }
                throw .ambiguous("\(grouped) for thousands", "'\(before).\(tail)' for a fraction")
            }
        }
        guard integerDigits.count + decimals.count > 0 else { return nil }
        var numerator: Int128 = 0
        for digit in whole.utf8[integerDigits.startIndex..<after.startIndex] where digit.isDigit && numerator < 1 << 64
        {
            numerator = numerator * 10 + Int128(digit & 15)
        }
        guard numerator < 1 << 64, decimals.count <= 18 else {
            throw ValueError(reason: "has too many digits")
        }
        rest = after.drop { $0 == " " }
        return ExactNumber(numerator: numerator, denominator: decimals.reduce(1) { power, _ in power * 10 })
    }

    /// This number times `factor`, in lowest terms.
    func times(_ factor: Int) -> ExactNumber {
        // Euclid's algorithm finds the greatest common divisor.
        var divisor = numerator * Int128(factor)
        var remainder = denominator
        while remainder != 0 {
            let nextRemainder = divisor % remainder
            divisor = remainder
            remainder = nextRemainder
        }
        return ExactNumber(numerator: numerator * Int128(factor) / divisor, denominator: denominator / divisor)
    }

    var approximation: Double { Double(numerator) / Double(denominator) }
}

extension Character {
    var isDigit: Bool { asciiValue?.isDigit == true }
}
