import Messages
import Records

/// A place in an argument where a record's text, or one field of it, goes.
package struct Placeholder {
    enum Form: String, CaseIterable {
        case json
        case url
    }

    private static let longestPath = 4096

    /// The placeholder as the user typed it.
    let text: String
    var field: Field?
    var form: Form?
    /// Whether the text is from a table. A spreadsheet may have saved that in an encoding which no server expects.
    var isFromTable = false

    /// The most bytes that one byte of a record can become.
    var growth: Int {
        switch form {
        case .json: 6
        case .url: 3
        case nil: 1
        }
    }

    /// The most bytes that the placeholder takes in an argument whatever the record's text is, with the argument's pointer
    /// and terminator.
    var overhead: Int { (form == .json ? 11 : 9) + (field?.name == .file ? Self.longestPath * growth : 0) }

    /// Why a record cannot fill the placeholder, or `nil` if it can.
    func objection(to record: Record) -> String? {
        if let objection = field?.objection(to: record) { return objection }
        let value = field?.value(in: record) ?? record.text
        if form == nil, value.contains(0) { return "it contains a NUL byte, which cannot be passed in an argument" }
        if form == .json, field?.isFlawedLiteral(in: record.text) == true {
            return "\(value.excerpt) is not valid JSON, which \(self.text) needs"
        }
        guard form == .json || form == .url && isFromTable, String(validating: value, as: UTF8.self) == nil else {
            return nil
        }
        return "it is not UTF-8, which \(self.text) needs; if the file is in Windows-1252, "
            + "convert it: iconv -f WINDOWS-1252 -t UTF-8 FILE > NEW"
    }

    func filled(from record: Record) -> [UInt8] {
        if form == .json, let literal = field?.literal(in: record.text) { return Array(literal) }
        let value = field?.value(in: record) ?? record.text
        switch form {
        case nil:
            return Array(value)
        case .url:
            return value.flatMap {
                $0.isAlphanumeric || $0.isOne(of: "-._~") ? [$0] : Array("%\($0.hex.uppercased())".utf8)
            }
        case .json:
            var string: [UInt8] = [.quote]
            string.append(escaping: value)
            return string + [.quote]
        }
    }
}

/// Finds the placeholders in the words of a command.
package struct PlaceholderSyntax {
    enum Piece {
        case literal(UInt8)
        case placeholder(Placeholder)

        func isLiteral(_ character: Unicode.Scalar) -> Bool {
            if case .literal(let byte) = self { byte == UInt8(ascii: character) } else { false }
        }
    }

    /// The placeholder that stands for a record's whole text, if there is one.
    let mark: String?
    /// Returns the field that a name in braces refers to, or `nil` if the name refers to no field. If there is no such
    /// function, braces other than those of `mark` are ordinary characters.
    let field: ((String) throws(Failure) -> Field?)?
    private let isForTable: Bool

    package init(mark: String?, isForTable: Bool = false, field: ((String) throws(Failure) -> Field?)?) {
        self.mark = mark
        self.isForTable = isForTable
        self.field = field
    }

    /// The fields that a word names. A word that this syntax refuses names none.
    package func fields(in word: String) -> [Field] {
        ((try? pieces(of: word)) ?? []).compactMap { if case .placeholder(let found) = $0 { found.field } else { nil } }
    }

    func pieces(of word: String) throws(Failure) -> [Piece] {
        var pieces: [Piece] = []
        var rest = word.systemBytes[...]
        while let byte = rest.first {
            var size = 1
            if field != nil, byte.isOne(of: #"\%$"#), rest.dropFirst().first == UInt8(ascii: "{") {
                pieces += rest.prefix(2).drop { $0 == .backslash }.map(Piece.literal)
                size = 2
            } else if let mark, rest.starts(with: mark.systemBytes) {
                pieces.append(.placeholder(Placeholder(text: mark)))
                size = mark.systemBytes.count
            } else if let content = Self.contentOfBraces(atStartOf: rest),
                let found = try placeholder(String(systemBytes: content))
            {
                pieces.append(.placeholder(found))
                size = content.count + 2
            } else {
                pieces.append(.literal(byte))
            }
            rest = rest.dropFirst(size)
        }
        return pieces
    }

    /// The content of the braces at the start of `text`. The result is `nil` if the content is blank, begins with a
    /// quote or holds another brace, as a JSON object does.
    private static func contentOfBraces(atStartOf text: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
        guard text.first == UInt8(ascii: "{"), let end = text.dropFirst().firstIndex(where: { $0.isOne(of: "{}") }),
            text[end] == UInt8(ascii: "}")
        else { return nil }
        let content = text[text.startIndex + 1..<end]
        return content.first { !$0.isBlank }?.isOne(of: "\"'") == false ? content : nil
    }

    private func placeholder(_ content: String) throws(Failure) -> Placeholder? {
        guard let field else { return nil }
        let text = "{\(content)}"
        guard let colon = content.lastIndex(of: ":"), case let suffix = content[colon...].dropFirst(), !suffix.isEmpty,
            suffix.allSatisfy(\.isLetter)
        else { return try field(content).map { Placeholder(text: text, field: $0) } }
        let name = String(content[..<colon])
        guard let form = Placeholder.Form(rawValue: String(suffix)) else {
            if let column = try field(content) { return Placeholder(text: text, field: column) }
            if !name.isEmpty, try field(name) == nil { return nil }
            throw .usage("--exec: \(text) has an unknown suffix; use :json or :url, or write \\{ for a plain brace")
        }
        guard !name.isEmpty else { return Placeholder(text: text, form: form, isFromTable: isForTable) }
        guard let named = try field(name) else {
            throw .usage(
                "--exec: \(text) names a column, which needs --csv; otherwise give a number, or a path like .\(name)")
        }
        return Placeholder(text: text, field: named, form: form, isFromTable: isForTable)
    }
}
