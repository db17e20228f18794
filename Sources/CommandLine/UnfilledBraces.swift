import Commands
import Messages
import Pacing
import Records

/// Braces in a command that pace passes on as they stand. The first record shows whether they were meant to be filled in.
struct UnfilledBraces {
    private let paths: [Field]
    private let names: [String]
    private let bareForm: String?
    private let hasFields: Bool
    private let hasJSONOutput: Bool

    init?(in arguments: Arguments) {
        let words = arguments.commandWords.drop { $0 == "--" }
        guard let program = words.first.map(Path.lastName), !arguments.has(.workers), !arguments.has(.csv) else {
            return nil
        }
        func fields(_ syntax: PlaceholderSyntax) -> [Field] { words.flatMap(syntax.fields) }
        hasFields = arguments.has(.fields)
        hasJSONOutput = arguments.has(.json)
        paths = hasFields ? [] : fields(arguments.syntaxWithFields).filter(\.isPath)
        // In a program for jq, a name in braces builds an object.
        names =
            program.hasSuffix("jq")
            ? [] : fields(arguments.syntaxWithNames).map(\.description).filter { $0.first?.isLetter == true }
        let forms = hasFields ? [] : ["{:json}", "{:url}"].filter { $0 != arguments.placeholder }
        bareForm = forms.first { form in words.contains { $0.replacing("$" + form, with: "").contains(form) } }
    }

    static func adviceOnFields(for field: Field) -> String {
        "{\(field)} is passed to the command as it stands; to fill in that field of each record, add --fields"
    }

    func advice(after record: Record) -> FirstLook.Advice? {
        if let bareForm {
            return .notice("\(bareForm) is passed to the command as it stands; to fill in each record, add --fields")
        }
        if let path = paths.first(where: { $0.value(in: record) != nil }) {
            return .notice(Self.adviceOnFields(for: path))
        }
        return (adviceOnMember(of: record) ?? adviceOnColumn(of: record) ?? paths.first.map(Self.adviceOnFields)).map {
            .hint($0)
        }
    }

    private func adviceOnMember(of record: Record) -> String? {
        var members: [String] = []
        if !names.isEmpty {
            _ = JSONValue.forEachMember(of: record.text) { name, _ in members.append(String(systemBytes: name)) }
        }
        guard let name = names.first(where: members.contains) else { return nil }
        return "{\(name)} is passed to the command as it stands; to fill in that member of each JSON record, "
            + "\(hasFields ? "" : "add --fields and ")write {.\(name)}"
            + (hasJSONOutput ? "; --json is about the output" : "")
    }

    private func adviceOnColumn(of record: Record) -> String? {
        guard let name = names.first(where: { Table.mayBeHeader(record.text, naming: $0) }) else { return nil }
        return "{\(name)} is passed to the command as it stands; to fill in that column of each row, add --csv"
    }
}
