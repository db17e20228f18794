import Records

/// The name of a file or folder with `#` in the place of each number, unless the number is part of the log's own name.
struct NameShape {
    static let variable = UInt8(ascii: "#")
    /// A long number becomes `##`, so that a date is not taken for a count.
    private static let leastDigitsOfLongNumber = 6

    private(set) var bytes: [UInt8] = []
    private(set) var numbers: [NameToken] = []
    /// The last word that is not part of the log's name, and whether the name ends in that word.
    private(set) var lastAddedWord: [UInt8] = []
    private(set) var endsInAddedWord = false

    init(of name: [NameToken], log: [NameToken]) {
        var unmatched = log.filter { $0.bytes.first?.isAlphanumeric == true }[...]
        for token in name {
            let isKept = token == unmatched.first
            if isKept { unmatched.removeFirst() }
            endsInAddedWord = !isKept && !token.isNumber && token.bytes.count > 1
            if endsInAddedWord { lastAddedWord = Array(token.bytes) }
            if token.isNumber, !isKept {
                numbers.append(token)
                bytes += repeatElement(Self.variable, count: token.bytes.count < Self.leastDigitsOfLongNumber ? 1 : 2)
            } else {
                bytes += token.bytes
            }
        }
    }
}
