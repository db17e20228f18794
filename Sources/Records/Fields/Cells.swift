/// How a text is split into numbered fields.
package struct Cells: Equatable {
    /// `nil` splits at runs of blanks.
    package var separator: [UInt8]?
    /// Whether a cell's quoting is no part of its value, and may have blanks before it.
    package var unquotes: Bool

    package init(separator: [UInt8]?, unquotes: Bool) {
        self.separator = separator
        self.unquotes = unquotes
    }

    /// The place of a cell with its quoting, counted from 1.
    func range(of number: Int, in text: Bytes) -> Range<Int>? {
        var range = cell(from: 0, in: text)
        for _ in 1..<number {
            guard let last = range else { break }
            range = cell(from: last.upperBound + (separator?.count ?? 0), in: text)
        }
        return range
    }

    /// All values of a row.
    func values(in text: Bytes) -> [[UInt8]] {
        let next = { (last: Range<Int>) in cell(from: last.upperBound + (separator?.count ?? 0), in: text) }
        return cell(from: 0, in: text).map {
            sequence(first: $0, next: next).map { unquoted(text.part($0)) ?? Array(text[$0]) }
        } ?? []
    }

    /// The value of a cell that opens with a quote.
    func unquoted(_ cell: Bytes) -> [UInt8]? {
        guard unquotes, let opening = openingQuote(at: 0, in: cell),
            let closing = closingQuote(after: opening, in: cell)
        else { return nil }
        var (value, index) = ([UInt8](), opening + 1)
        while let quote = cell.find(.quote, from: index), quote < closing {
            value.append(contentsOf: cell.part(index..<quote + 1))
            index = quote + 2
        }
        value.append(contentsOf: cell.part(index..<closing))
        if !cell[(closing + 1)...].allSatisfy(\.isBlank) { value += cell[(closing + 1)...] }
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
            return
                start..<(text.find(.space, or: .tab, from: unquotes ? endOfQuoting(at: start, in: text) : start)
                ?? text.count)
        }
        guard start <= text.count else { return nil }
        return start..<(text.find(separator, from: endOfQuoting(at: start, in: text)) ?? text.count)
    }

    /// A separator inside a cell that opens with a quote does not count.
    private func endOfQuoting(at start: Int, in text: Bytes) -> Int {
        openingQuote(at: start, in: text).flatMap { closingQuote(after: $0, in: text) }.map { $0 + 1 } ?? start
    }

    private func openingQuote(at start: Int, in text: Bytes) -> Int? {
        var index = start
        while unquotes, index < text.count, isPadding(text[index]) { index += 1 }
        return index < text.count && text[index] == .quote ? index : nil
    }

    private func closingQuote(after opening: Int, in text: Bytes) -> Int? {
        var index = opening + 1
        while let quote = text.find(.quote, from: index) {
            guard quote + 1 < text.count, text[quote + 1] == .quote else { return quote }
            index = quote + 2
        }
        return nil
    }
}
