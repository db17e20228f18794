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
        var start = 0
        for index in 1...number {
            if separator == nil { start = text[start...].firstIndex { !$0.isBlank } ?? text.count + 1 }
            guard start <= text.count else { return nil }
            let end = end(ofFieldAt: start, in: text)
            if index == number { return start..<end }
            start = end + (separator?.count ?? 0)
        }
        return nil
    }

    /// As in CSV, a separator inside a field that opens with a quote does not count.
    private func end(ofFieldAt start: Int, in text: Bytes) -> Int {
        guard let separator else { return text[start...].firstIndex(where: \.isBlank) ?? text.count }
        var index = start
        while index < text.count, text[index] == .quote, let closing = text.find(.quote, from: index + 1) {
            index = closing + 1
        }
        return text.find(separator, from: index) ?? text.count
    }
}
