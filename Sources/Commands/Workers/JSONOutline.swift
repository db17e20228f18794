import Records

/// What is kept of a JSON object that is too long to hold, or has a word such as `NaN`: its members with each string cut
/// short, and with a zero for each word and each nested value. That is enough to find the request that the object answers.
struct JSONOutline {
    private static let longestString = 20
    private static let longestOutline = 4096

    private var bytes: [UInt8] = []
    private var depth = 0
    /// The length so far of the string that is being read, if any.
    private var stringLength: Int?
    private var isEscaped = false
    private var isInWord = false

    var seq: Int? { bytes.withUnsafeBytes { WorkerAnswer($0)?.seq } }

    mutating func take(_ text: Bytes) {
        for byte in text {
            if let length = stringLength { take(byte, inStringOf: length) } else { take(outsideString: byte) }
        }
    }

    private mutating func take(_ byte: UInt8, inStringOf length: Int) {
        if isEscaped || byte == .backslash { return isEscaped.toggle() }
        stringLength = byte == .quote ? nil : length + 1
        if byte == .quote || length < Self.longestString { keep(byte) }
    }

    private mutating func take(outsideString byte: UInt8) {
        let wasInWord = isInWord
        isInWord = byte.isLetter && (wasInWord || bytes.last?.isDigit != true)
        if isInWord {
            if !wasInWord { keep(UInt8(ascii: "0")) }
        } else if byte.isOne(of: "{[") {
            keep(depth == 0 ? byte : UInt8(ascii: "0"))
            depth += 1
        } else if !byte.isBlank {
            keep(byte)
            if byte.isOne(of: "}]") { depth -= 1 }
            if byte == .quote { stringLength = 0 }
        }
    }

    private mutating func keep(_ byte: UInt8) {
        if depth <= 1, bytes.count < Self.longestOutline { bytes.append(byte) }
    }
}
