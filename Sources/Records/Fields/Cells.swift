/// How a text is split into numbered fields. A cell may stand in quotes, and blanks may precede the opening quote.
package struct Cells: Equatable {
    /// The bytes between two cells. If this is `nil`, any run of blanks separates cells.
    package var separator: [UInt8]?
    /// Whether a space after the separator belongs to the separator, as in a table that is typed as `id, name`.
    var isSpaced = false

    package init(separator: [UInt8]?) {
        self.separator = separator
    }

    /// Returns the range of cell `number`, including its quotes. Cells are counted from 1.
    func range(of number: Int, in text: Bytes) -> Range<Int>? {
        var range = cell(from: 0, in: text)
        for _ in 1..<number {
            guard let last = range else { break }
            range = cell(from: last.upperBound + (separator?.count ?? 0), in: text)
        }
        return range
    }

    /// Returns the value of every cell in a row.
    func values(in text: Bytes) -> [[UInt8]] {
        var values: [[UInt8]] = []
        forEachValue(in: text) { values.append(Array($0)) }
        return values
    }

    func ranges(in text: Bytes) -> [Range<Int>] {
        let next = { (last: Range<Int>) in cell(from: last.upperBound + (separator?.count ?? 0), in: text) }
        guard let first = cell(from: 0, in: text) else { return [] }
        return Array(sequence(first: first, next: next))
    }

    /// Lends out the value of each cell in a row. Most values need no memory of their own.
    @inline(__always)
    func forEachValue(in text: Bytes, _ body: (Bytes) -> Void) {
        var next = cell(from: 0, in: text)
        while let range = next {
            let cell = text.part(range)
            if cell.first == .quote, cell.find(.quote, from: 1) == cell.count - 1 {
                body(cell.part(1..<cell.count - 1))
            } else if let value = unquoted(cell) {
                value.withUnsafeBytes(body)
            } else {
                body(cell)
            }
            next = self.cell(from: range.upperBound + (separator?.count ?? 0), in: text)
        }
    }

    /// Returns the value of a quoted cell, in which two quotes stand for one. Returns `nil` if the cell is not quoted.
    func unquoted(_ cell: Bytes) -> [UInt8]? {
        guard let firstQuote = openingQuote(at: 0, in: cell),
            let lastQuote = closingQuote(after: firstQuote, in: cell)
        else { return nil }
        var value: [UInt8] = []
        var index = firstQuote + 1
        while let quote = cell.find(.quote, from: index), quote < lastQuote {
            value.append(contentsOf: cell.part(index..<quote + 1))
            index = quote + 2
        }
        value.append(contentsOf: cell.part(index..<lastQuote))
        if !cell[(lastQuote + 1)...].allSatisfy(\.isBlank) { value += cell[(lastQuote + 1)...] }
        return value
    }

    /// Whether a byte is a blank that may stand before a quote.
    func isPadding(_ byte: UInt8) -> Bool { byte.isBlank && separator?.first != byte }

    @inline(__always)
    private func cell(from start: Int, in text: Bytes) -> Range<Int>? {
        guard let separator else {
            var start = start
            while start < text.count, text[start].isBlank { start += 1 }
            guard start < text.count else { return nil }
            let end = text.find(.space, or: .tab, from: endOfQuoting(at: start, in: text)) ?? text.count
            return start..<end
        }
        guard start <= text.count else { return nil }
        let start = isSpaced && start > 0 && start < text.count && text[start] == .space ? start + 1 : start
        return start..<(text.find(separator, from: endOfQuoting(at: start, in: text)) ?? text.count)
    }

    /// Returns the offset after the cell's closing quote, or `start` if the cell is not quoted. The search for a
    /// separator begins there, because a separator between quotes does not end the cell.
    private func endOfQuoting(at start: Int, in text: Bytes) -> Int {
        guard let firstQuote = openingQuote(at: start, in: text),
            let lastQuote = closingQuote(after: firstQuote, in: text)
        else { return start }
        return lastQuote + 1
    }

    private func openingQuote(at start: Int, in text: Bytes) -> Int? {
        var index = start
        while index < text.count, isPadding(text[index]) { index += 1 }
        return index < text.count && text[index] == .quote ? index : nil
    }

    private func closingQuote(after firstQuote: Int, in text: Bytes) -> Int? {
        var index = firstQuote + 1
        while let quote = text.find(.quote, from: index) {
            guard quote + 1 < text.count, text[quote + 1] == .quote else { return quote }
            index = quote + 2
        }
        return nil
    }
}
