/// Where in each record its time stands. Holding to one place keeps a time that a message mentions from counting.
enum TimePlace: Equatable {
    case start
    case field(Field)
    /// Behind a JSON or logfmt key, or else behind one byte such as a bracket.
    case after([UInt8])

    private static let openers = Array("[(\"' ".utf8)

    /// The place of a time that was found at `index`.
    init(of index: Int, in text: Bytes) {
        let before = text[..<index]
        if before.allSatisfy(Self.openers.contains), before.first != .space {
            self = .start
            return
        }
        let lead = before.dropLast(before.reversed().prefix { $0 == .quote || $0 == .space }.count)
        let key = lead.dropLast().reversed().prefix { $0.isAlphanumeric || "\"_@$.-".utf8.contains($0) }
        if let last = lead.last, ",;|\t".utf8.contains(last),
            let column = (2...64).lazy.map({
                Field(.number($0), typed: "\($0)", cells: Cells(separator: [last], unquotes: false))
            }).first(where: {
                $0.range(in: text)?.contains(index) == true
            })
        {
            self = .field(column)
        } else if lead.last == UInt8(ascii: "=") && !key.isEmpty
            || lead.last == UInt8(ascii: ":") && key.first == .quote
        {
            self = .after(Array(lead.suffix(key.count + 1)))
        } else {
            // Padding inside brackets goes when the number grows.
            self = .after([before.last { $0 != .space }.flatMap { $0.isOne(of: "[(") ? $0 : nil } ?? text[index - 1]])
        }
    }

    /// Tries `read` wherever the time might begin, and returns its first success.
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

    /// The key that it stands under, in lower case and without its punctuation.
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
