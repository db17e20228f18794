/// Finds records that end with a delimiter. Most often these records are lines.
package struct DelimitedFraming: Framing {
    package let syntax: Syntax
    private var search: DelimiterSearch

    package init(_ syntax: Syntax) {
        self.syntax = syntax
        search = DelimiterSearch(syntax)
    }

    package mutating func cut(_ pending: Bytes) -> Cut {
        let cut = syntax.terminator != nil ? countRecords(in: pending) : listRecords(in: pending)
        search.offset -= cut.size
        return cut
    }

    /// Counts the occurrences of a one-byte delimiter, which is many times faster than locating each one.
    private mutating func countRecords(in pending: Bytes) -> Cut {
        let byte = syntax.delimiter[0]
        let count = pending.part(search.offset..<pending.count).count(of: byte)
        search.offset = pending.count
        return Cut(count: count, size: count == 0 ? 0 : pending.lastIndex(of: byte)! + 1)
    }

    private mutating func listRecords(in pending: Bytes) -> Cut {
        var sizes: [Int] = []
        var start = 0
        while let end = search.nextEnd(in: pending) {
            sizes.append(end - start)
            start = end
        }
        return Cut(sizes: sizes)
    }
}

/// Finds one delimiter after another in a buffer that keeps growing, with the Knuth-Morris-Pratt algorithm.
struct DelimiterSearch {
    private let delimiter: [UInt8]
    private let endsAtNewlineToo: Bool
    /// For each length of a partial match, the shorter match to try when the next byte does not continue the delimiter.
    private var fallback = [0, 0]
    private var matched = 0
    /// The offset of the first byte that has not been examined.
    var offset = 0

    init(_ syntax: Syntax) {
        delimiter = syntax.delimiter
        endsAtNewlineToo = syntax.endsAtNewlineToo
        for byte in delimiter.dropFirst() { fallback.append(extend(fallback.last!, by: byte)) }
    }

    mutating func nextEnd(in bytes: Bytes) -> Int? {
        guard !endsAtNewlineToo else { return nextLineEnd(in: bytes) }
        while offset < bytes.count {
            if matched == 0 { offset = bytes.find(delimiter[0], from: offset) ?? bytes.count - 1 }
            matched = extend(matched, by: bytes[offset])
            offset += 1
            if matched == delimiter.count {
                matched = 0
                return offset
            }
        }
        return nil
    }

    /// Finds a CR, an LF or a CRLF. A CR at the very end may still become a CRLF.
    private mutating func nextLineEnd(in bytes: Bytes) -> Int? {
        offset = bytes.find(.carriageReturn, or: .newline, from: offset) ?? bytes.count
        guard offset < bytes.count, bytes[offset] == .newline || offset + 1 < bytes.count else { return nil }
        offset += bytes[offset] == .carriageReturn && bytes[offset + 1] == .newline ? 2 : 1
        return offset
    }

    private func extend(_ length: Int, by byte: UInt8) -> Int {
        var length = length
        while length > 0, delimiter[length] != byte { length = fallback[length] }
        return delimiter[length] == byte ? length + 1 : 0
    }
}
