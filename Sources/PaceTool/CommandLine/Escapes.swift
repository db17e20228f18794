import Platform

extension Array where Element == UInt8 {
    /// Reads one or more bytes, in which `\n`, `\r`, `\t`, `\0`, `\\` and `\xHH` stand for what they usually do.
    init(unescaping text: String) throws(ValueError) {
        let simple: [Unicode.Scalar: UInt8] = ["n": 0x0A, "r": 0x0D, "t": 0x09, "0": 0, "\\": 0x5C]
        var rest = text.systemBytes[...]
        self = []
        while let byte = rest.popFirst() {
            guard byte == UInt8(ascii: "\\") else {
                append(byte)
                continue
            }
            let letter = rest.popFirst().map(Unicode.Scalar.init)
            let digits = rest.prefix(2).compactMap { Character(Unicode.Scalar($0)).hexDigitValue }
            if let escaped = letter.flatMap({ simple[$0] }) {
                append(escaped)
            } else if letter == "x", digits.count == 2 {
                append(UInt8(digits[0] * 16 + digits[1]))
                rest.removeFirst(2)
            } else {
                throw ValueError(reason: #"has an unknown escape; use \n, \r, \t, \0, \\ or \xHH"#)
            }
        }
        if isEmpty { throw ValueError(reason: #"is empty; give one or more bytes, such as '\0' for NUL"#) }
    }
}
