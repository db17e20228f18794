/// One field of a record's text.
package struct Field: Equatable, Sendable {
    /// From 1.
    package let number: Int
    /// `nil` splits at runs of blanks.
    package let separator: [UInt8]?

    package init(_ number: Int, separator: [UInt8]?) {
        self.number = number
        self.separator = separator
    }

    package func range(in text: Bytes) -> Range<Int>? {
        guard let separator else { return word(in: text) }
        var start = 0
        for _ in 1..<number {
            start = end(ofFieldAt: start, in: text, before: separator) + separator.count
            guard start <= text.count else { return nil }
        }
        return start..<end(ofFieldAt: start, in: text, before: separator)
    }

    private func word(in text: Bytes) -> Range<Int>? {
        var (start, end) = (0, 0)
        for _ in 0..<number {
            start = end
            while start < text.count, text[start].isBlank { start += 1 }
            guard start < text.count else { return nil }
            end = text.find(.space, or: .tab, from: start) ?? text.count
        }
        return start..<end
    }

    /// As in CSV, a separator inside a field that opens with a quote does not count.
    private func end(ofFieldAt start: Int, in text: Bytes, before separator: [UInt8]) -> Int {
        var index = start
        while index < text.count, text[index] == .quote, let closing = text.find(.quote, from: index + 1) {
            index = closing + 1
        }
        return text.find(separator, from: index) ?? text.count
    }
}
