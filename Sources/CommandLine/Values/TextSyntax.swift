import Messages
import Platform
import Records

extension StampStyle {
    init(parsing text: String) throws(ValueError) {
        guard !["none", "no", "off"].contains(text) else {
            throw ValueError(reason: "is not a format; to write the records without timestamps, use -p")
        }
        do {
            self = .pattern(try StampPattern(text.systemBytes))
        } catch .fieldTooWide {
            throw ValueError(reason: "has a field that is too wide; the most is \(StampPattern.widestField)")
        } catch {
            self = try text.choice(
                of: "a format, nor a pattern like %H:%M:%.S", among: Self.named.map { ($0.key, $0.value) })
        }
    }
}

extension TimeFormat {
    init(parsing text: String) throws(ValueError) {
        guard let format = text == "delta" ? .delta : TimePattern(text).map(TimeFormat.init) else {
            throw ValueError(reason: "is not a time format; write delta, or a pattern like '%d/%m/%Y %H:%M:%S' or %s")
        }
        self = format
    }
}

extension Pattern {
    static func parsing(_ text: String) throws -> Pattern {
        // The C library reads \d as the letter d, so such a pattern would silently fail to match digits.
        let bytes = Array(text.utf8)
        func isEscaped(_ index: Int) -> Bool {
            let backslashes = bytes[..<index].reversed().prefix { $0 == UInt8(ascii: "\\") }
            return backslashes.count % 2 == 1
        }
        if bytes.indices.contains(where: { "dD".utf8.contains(bytes[$0]) && isEscaped($0) }) {
            throw ValueError(reason: #"has \d or \D, which POSIX patterns lack; write [0-9] or [^0-9]"#)
        }
        return try Pattern(text)
    }
}

extension String {
    func asFileToWrite() throws(ValueError) -> String {
        guard self != "-" else {
            throw ValueError(reason: "does not stand for standard output here; name a file, such as ./-")
        }
        return self
    }
}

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
            if let escaped = letter.flatMap({ simple[$0] }) {
                append(escaped)
            } else if letter == "x", let escaped = rest.popHexByte() {
                append(escaped)
            } else {
                throw ValueError(reason: #"has an unknown escape; use \n, \r, \t, \0, \\ or \xHH"#)
            }
        }
        if isEmpty { throw ValueError(reason: #"is empty; give one or more bytes, such as '\0' for NUL"#) }
    }
}
