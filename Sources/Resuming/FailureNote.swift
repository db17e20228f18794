import Messages
import Records

/// What a state remembers of a failed record, so that the user can find out what went wrong.
package struct FailureNote: Equatable {
    /// How many failed records a state keeps notes on. Of further ones it keeps only the positions.
    static let mostKept = 1000
    private static let longestText = 200

    package let position: Int
    /// How many runs have tried the record.
    package let tries: Int
    package let reason: String
    /// The beginning of the record's text.
    package let text: [UInt8]
}

extension FailureNote {
    init(of record: Record, tries: Int, reason: String) {
        var end = min(record.text.count, Self.longestText)
        // The text is cut between characters of UTF-8, so that it stays valid.
        while end < record.text.count, end > Self.longestText - 3, record.text[end] & 0xC0 == 0x80 { end -= 1 }
        self.init(position: record.position, tries: tries, reason: reason.escaped, text: Array(record.text[..<end]))
    }

    /// The escaped reason contains no newline, so a newline can divide it from the text.
    var line: StateLine { StateLine("failure", name: reason.utf8 + [.newline] + text, [position, tries]) }

    init?(_ line: StateLine) {
        let parts = (line.name ?? []).split(separator: .newline, maxSplits: 1, omittingEmptySubsequences: false)
        guard parts.count == 2, line.numbers.count == 2, line.numbers.allSatisfy((0..<1 << 60).contains) else {
            return nil
        }
        self.init(
            position: line.numbers[0], tries: line.numbers[1], reason: String(decoding: parts[0], as: UTF8.self),
            text: Array(parts[1]))
    }
}
