/// Records that end with a delimiter: lines, for the most part.
package struct DelimitedFraming: Framing {
    package let syntax: Syntax
    private var search: DelimiterSearch

    package init(_ syntax: Syntax) {
        self.syntax = syntax
        search = DelimiterSearch(syntax.delimiter)
    }

    package mutating func cut(_ pending: Bytes) -> Cut {
        let cut = syntax.delimiter.count == 1 ? countRecords(in: pending) : listRecords(in: pending)
        search.offset -= cut.size
        return cut
    }

    /// A single byte is only counted, which is many times faster than finding each one.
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

/// Finds one delimiter after another in bytes that keep growing (Knuth, Morris and Pratt).
struct DelimiterSearch {
    private let delimiter: [UInt8]
    /// For each length of a partial match, the length that is left when the next byte does not fit.
    private var fallback = [0, 0]
    private var matched = 0
    /// The first byte that has not been looked at.
    var offset = 0

    init(_ delimiter: [UInt8]) {
        self.delimiter = delimiter
        for byte in delimiter.dropFirst() { fallback.append(extend(fallback.last!, by: byte)) }
    }

    mutating func nextEnd(in bytes: Bytes) -> Int? {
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

    private func extend(_ length: Int, by byte: UInt8) -> Int {
        var length = length
        while length > 0, delimiter[length] != byte { length = fallback[length] }
        return delimiter[length] == byte ? length + 1 : 0
    }
}
