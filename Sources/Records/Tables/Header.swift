/// The row that names the columns of a CSV file.
package struct Header {
    /// As it came, with a line end and perhaps a byte-order mark.
    package let bytes: [UInt8]
    package let separator: [UInt8]
    let names: [String]
    /// Whether a reader could not tell the separator from this row alone.
    let needsSeparatorLine: Bool

    /// What opens a file that is to be read back.
    package var selfDescribing: [UInt8] {
        guard needsSeparatorLine else { return bytes }
        return Array("sep=".utf8) + separator + [bytes[bytes.count - 1]] + body
    }

    /// With more columns before its own.
    package func bytes(after columns: [String]) -> [UInt8] {
        bytes.dropLast(body.count) + columns.flatMap { $0.utf8 + separator } + body
    }

    private var body: ArraySlice<UInt8> {
        bytes.dropFirst(bytes.starts(with: Syntax.byteOrderMark) ? Syntax.markSize : 0)
    }

    /// The numbers of the columns of this name.
    func numbers(of name: String) -> [Int] {
        let wanted = Self.comparable(name)
        return names.indices.filter { Self.comparable(names[$0]) == wanted }.map { $0 + 1 }
    }

    func matches(_ other: Header) -> Bool {
        separator == other.separator
            && names.elementsEqual(other.names) { Self.comparable($0) == Self.comparable($1) }
    }

    private static func comparable(_ name: String) -> String {
        var trimmed = name.drop(while: \.isWhitespace)
        while trimmed.last?.isWhitespace == true { trimmed.removeLast() }
        return trimmed.lowercased()
    }
}
