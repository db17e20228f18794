/// Where the time stands in each record. pace reads only this one place, so that it ignores a time that a log message
/// merely mentions.
enum TimePlace: Equatable {
    case start
    case field(Field)
    /// After these bytes, which are a JSON or logfmt key, or a single byte such as a bracket.
    case after([UInt8])

    private static let openers = Array("[(\"' ".utf8)

    /// Works out the place of a time that was found at `index` in `text`.
    init(of index: Int, in text: Bytes) {
        let before = text[..<index]
        if before.allSatisfy(Self.openers.contains), before.first != .space {
            self = .start
            return
        }
        let lead = before.dropLast(before.reversed().prefix { $0 == .quote || $0 == .space }.count)
        let key = lead.dropLast().reversed().prefix { $0.isAlphanumeric || "\"_@$.-".utf8.contains($0) }
        let followsLogfmtKey = lead.last == UInt8(ascii: "=") && !key.isEmpty
        let followsJSONKey = lead.last == UInt8(ascii: ":") && key.first == .quote
        if let last = lead.last, ",;|\t".utf8.contains(last),
            let column = Self.column(containing: index, in: text, separator: last)
        {
            self = .field(column)
        } else if followsLogfmtKey || followsJSONKey {
            self = .after(Array(lead.suffix(key.count + 1)))
        } else if let bracket = before.last(where: { $0 != .space }), bracket.isOne(of: "[(") {
            // The bracket is the marker, because the spaces after it disappear as the number grows.
            self = .after([bracket])
        } else {
            self = .after([text[index - 1]])
        }
    }

    /// Returns the column, from the second to the 64th, that contains the byte at `index`.
    private static func column(containing index: Int, in text: Bytes, separator: UInt8) -> Field? {
        let cells = Cells(separator: [separator])
        for number in 2...64 {
            let column = Field(.number(number), typed: "\(number)", cells: cells)
            if column.range(in: text)?.contains(index) == true { return column }
        }
        return nil
    }

    /// Calls `read` at each offset where the time might begin, and returns the first range that `read` finds.
    @inline(__always)
    func search(_ text: Bytes, _ read: (Int) -> Range<Int>?) -> Range<Int>? {
        @inline(__always)
        func readNear(_ index: Int) -> Range<Int>? {
            if let found = read(index) { return found }
            let start = text[index...].prefix(12).firstIndex { !Self.openers.contains($0) } ?? index
            return start > index ? read(start) : nil
        }
        switch self {
        case .start:
            return text.first == .space ? nil : readNear(0)
        case .field(let field):
            return field.range(in: text).flatMap { readNear($0.lowerBound) }
        case .after(let marker):
            var index = 0
            while let found = text.find(marker, from: index) {
                index = found + marker.count
                if let time = readNear(index) { return time }
            }
            return nil
        }
    }

    var isColumn: Bool { if case .field = self { true } else { false } }

    /// The key that precedes the time, reduced to its letters and in lower case. This is `nil` if there is no key.
    var name: String? {
        guard case .after(let marker) = self, marker.count > 1 else { return nil }
        return String(decoding: marker.filter(\.isLetter), as: UTF8.self).lowercased()
    }

    var description: String {
        switch self {
        case .start: "at the start"
        case .field(let field): "in field \(field)"
        case .after(let marker): "after '\(String(decoding: marker, as: UTF8.self))'"
        }
    }
}
