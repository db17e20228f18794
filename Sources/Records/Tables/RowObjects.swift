/// Turns the rows of a table into JSON objects, whose members are named after the columns.
package struct RowObjects {
    private let cells: Cells
    /// For each column, its name as a JSON string and the colon after it.
    private let firstParts: [[UInt8]]

    /// A column that has no name, or the name of an earlier column, goes by its number.
    package init(under header: Header) {
        cells = header.cells
        let names = header.names.map { String(decoding: $0.systemBytes.trimmed, as: UTF8.self) }
        var used: Set = [""]
        firstParts = names.indices.map { index in
            var name = names[index]
            if !used.insert(name).inserted {
                name = "\(index + 1)"
                while names.contains(name) { name += "_" }
            }
            var firstPart: [UInt8] = [.quote]
            name.withUTF8 { firstPart.append(escaping: Bytes($0)) }
            return firstPart + #"":"#.utf8
        }
    }

    /// The object for the text of a row. A cell that the row lacks is empty.
    package func object(for row: Bytes, inBase64: Bool) -> [UInt8] {
        let values = cells.values(in: row)
        var object = [UInt8(ascii: "{")]
        for (index, firstPart) in firstParts.enumerated() {
            if index > 0 { object.append(UInt8(ascii: ",")) }
            object += firstPart
            object.append(.quote)
            if index < values.count {
                values[index].withUnsafeBytes { inBase64 ? object.append(base64: $0) : object.append(escaping: $0) }
            }
            object.append(.quote)
        }
        return object + [UInt8(ascii: "}")]
    }
}
