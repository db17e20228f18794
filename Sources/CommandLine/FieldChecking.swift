import Commands
import Messages
import Records

/// Turns the names of fields into `Field`s. Options and placeholders share this code, so that both accept the same
/// names.
extension Arguments {
    private var cells: Cells { Cells(separator: fieldSeparator) }

    /// Returns the different fields that `option` names, in the order of the command line.
    func fields(of option: OptionName) throws(Failure) -> [Field] {
        var fields: [Field] = []
        for text in fieldNames[option] ?? [] {
            if case let field = try field(typed: text, for: option), !fields.contains(field) { fields.append(field) }
        }
        return fields
    }

    private func field(typed text: String, for option: OptionName) throws(Failure) -> Field {
        if let field = try field(named: text, for: "--\(option)") { return field }
        // A field's number may be written like any other count, so it may end in k.
        if let number = try? Int(count: text), number > 0 { return Field(.number(number), typed: text, cells: cells) }
        let way =
            text.first == "."
            ? #"write a path like .user.id, .items[0] or ."odd name""#
            : "write a number, a path like .user.id, or @file; a column's name needs --csv"
        throw .usage("--\(option): \(text.quoted) is not a field; \(way)")
    }

    var placeholderSyntax: PlaceholderSyntax {
        guard !has(.workers) else { return PlaceholderSyntax(mark: nil, field: nil) }
        return has(.csv) || has(.fields) ? syntaxWithFields : PlaceholderSyntax(mark: placeholder, field: nil)
    }

    var syntaxWithFields: PlaceholderSyntax {
        PlaceholderSyntax(mark: placeholder, isForTable: has(.csv)) { name throws(Failure) in
            try field(named: name, for: "--exec")
        }
    }

    /// The syntax in which any name in braces is a field, as it would be for a table.
    var syntaxWithNames: PlaceholderSyntax {
        PlaceholderSyntax(mark: placeholder) { Field(.column($0), typed: $0, cells: cells) }
    }

    /// Under --csv, creates the table whose header tells `fields` their columns. Also refuses a --field-separator that
    /// cannot work or has no effect.
    mutating func checkTable(for fields: [Field]) throws(Failure) {
        guard has(.csv) else {
            guard has(.fieldSeparator), !has(.fields), !fields.contains(where: \.isCell) else { return }
            throw .usage(
                "--field-separator has no effect on the \(fields[0].isPath ? "path" : "field") \(fields[0]); leave it out"
            )
        }
        guard fieldSeparator?.contains(where: { $0.isOne(of: "\"\r\n") }) != true else {
            throw .usage("--field-separator cannot contain a quote or a line end with --csv")
        }
        let usesEveryColumn = has(.tag) || has(.workers)
        let table = Table(separator: fieldSeparator, fields: fields, usesEveryColumn: usesEveryColumn)
        input.table = table
        output.table = table
        plan.labels.isEmpty = table.isEmpty
        guard !fields.isEmpty || usesEveryColumn else { return }
        plan.labels.objection = {
            [status = statusOfFailedRecord] row in
            table.objection(to: row.text).map { Failure($0, status: status) }
        }
    }

    /// The table must have been made, because it decides what a row's id is.
    mutating func checkIDs(in fields: [Field]) throws(Failure) {
        guard !fields.isEmpty else { return }
        guard ![.dropOldest, .dropNewest].contains(plan.capacity.overflow) else {
            throw .usage(
                "--id and --overflow \(plan.capacity.overflow.rawValue) cannot be used together, because each id has to be done"
            )
        }
        // A state compares these words, so the order in which the fields were typed must make no difference.
        let fields = fields.sorted { $0.description < $1.description }
        let separator = fields.contains(where: \.isCell) && !has(.csv) ? fieldSeparator : nil
        let words =
            fields.map { "--id \($0)" } + (has(.csv) ? ["--csv"] : [])
            + (separator.map { ["--field-separator \(String(systemBytes: $0).quoted)"] } ?? [])
        let ids = IDFields(fields, table: input.table, spelled: words.joined(separator: " "))
        input.ids = ids
        plan.labels.hasIDs = true
        plan.labels.objection = { [ofTable = plan.labels.objection, status = statusOfFailedRecord] record in
            ofTable?(record) ?? ids.objection(to: record).map { Failure($0, status: status) }
        }
    }

    private var statusOfFailedRecord: ExitStatus { has(.exec) ? .commandFailed : .failure }

    private func field(named text: String, for option: String) throws(Failure) -> Field? {
        if !text.isEmpty, text.allSatisfy(\.isDigit) {
            let number = try Self.reading(text, for: option) { try Int(count: text, in: 0...Amount.largest) }
            return Field(.number(number), typed: text, cells: cells)
        }
        guard text != Field.fileName else { return Field(.file, typed: text, cells: cells) }
        let name = has(.csv) ? Field.Name.column(text) : JSONPath(text.systemBytes).map { .path($0) }
        return name.map { Field($0, typed: text, cells: cells, memo: jsonMemo) }
    }
}
