import Messages

/// Holds the one header that all inputs share under --csv, and tells each field which column it refers to.
package final class Table {
    /// How the rows of one file are read.
    package struct RowLayout {
        /// How many bytes come before the first record.
        package let size: Int
        package let framing: RowFraming
        package var notice: String?
    }

    package private(set) var header: Header?
    /// The beginning of a file that rows are to be appended to, and the failure if the input has other columns.
    package var expectedHeader: (bytes: [UInt8], failure: Failure)?
    private let separator: [UInt8]?
    private let fields: [Field]
    /// Whether all cells go by their names, or a column is added after the last one.
    private let usesEveryColumn: Bool
    /// The rows of the first file that have been ruled out as the header. The search starts again after every read, and
    /// this set saves splitting those rows again.
    private var unsuitableRows: Set<[UInt8]> = []
    /// Whether the header looks like a title, so that the user goes by the numbers of columns that it lacks.
    private var mayHaveTitleForHeader = false

    /// - Parameter fields: Every field that the command line names.
    package init(separator: [UInt8]?, fields: [Field], usesEveryColumn: Bool = false) {
        self.usesEveryColumn = usesEveryColumn
        self.separator = separator
        self.fields = fields
    }

    /// Whether a line would give a table a column of this name.
    package static func mayBeHeader(_ line: Bytes, naming name: String) -> Bool {
        let search = HeaderSearch(line, separator: nil, isAtEnd: true)
        return search.rows.prefix(1).flatMap(search.possibleReadings).contains { !$0.numbers(of: name).isEmpty }
    }

    /// Whether a row has no value in any cell.
    package func isEmpty(_ row: Bytes) -> Bool {
        guard let separator = header?.separator,
            row.allSatisfy({ $0.isBlank || $0 == .quote || separator.contains($0) })
        else { return false }
        return Cells(separator: separator).values(in: row).joined().allSatisfy(\.isBlank)
    }

    /// Why the cells of a row cannot be trusted to lie in their columns, or `nil` if they can.
    package func objection(to row: Bytes) -> String? {
        guard let header, usesEveryColumn || !mayHaveTitleForHeader, header.isExceeded(by: row) else { return nil }
        return "it has text beyond the header's \(header.names.count.counting("column")); "
            + "put quotes around a cell that contains \(String(systemBytes: header.separator).quoted)"
    }

    /// Whether the first rows of two tables name the same columns, whatever their quotes and line ends.
    package func haveSameColumns(_ one: [UInt8], _ other: [UInt8]) -> Bool {
        haveSameColumns(one, other, separator: header?.separator)
    }

    private func haveSameColumns(_ one: [UInt8], _ other: [UInt8], separator: [UInt8]?) -> Bool {
        let headers = [one, other].compactMap { bytes -> Header? in
            let search = bytes.withUnsafeBytes { HeaderSearch($0, separator: separator, isAtEnd: true) }
            return search.rows.first.flatMap { search.possibleReadings(of: $0).first }
        }
        return headers.count == 2 && headers[0].matches(headers[1])
    }

    /// The framing for rows that have no header before them. It is `nil` until a header has been read.
    package var framing: RowFraming? {
        header.map { RowFraming(Syntax(delimiter: $0.bytes.suffix(1), isTextFile: true), separators: [$0.separator]) }
    }

    /// Whether the first row of a later file is a record: it has as many cells as the header, and none of the header's
    /// names. Rows with text only in their first cells may be titles, so the rows after those decide. Returns `nil`
    /// until there is such a row.
    package func beginsWithRecord(_ bytes: Bytes, isAtEnd: Bool) -> Bool? {
        guard let header else { return nil }
        let search = HeaderSearch(bytes, separator: header.separator, isAtEnd: isAtEnd)
        if search.rows.contains(where: { search.possibleReadings(of: $0).contains(where: header.matches) }),
            search.rows[0].isPaddedTitle(header.separator)
        {
            return false
        }
        let decisive = search.rows.first { !$0.isPaddedTitle(header.separator) }
        guard let row = decisive ?? (search.isComplete ? search.rows.first : nil) else { return nil }
        let cells = row.values(header.separator).map { String(systemBytes: $0.trimmed) }
        return cells.count == header.names.count && cells.allSatisfy { $0.isEmpty || header.numbers(of: $0).isEmpty }
    }

    /// Finds the header in the first bytes of a file. Returns `nil` if more bytes are needed, or if every row is empty.
    /// - Throws: A usage error if the first file does not suit the command line. Any other failure says what is wrong
    ///   with the file that is being opened.
    package func open(_ bytes: Bytes, isAtEnd: Bool) throws(Failure) -> RowLayout? {
        let search = HeaderSearch(bytes, separator: separator ?? header?.separator, isAtEnd: isAtEnd)
        guard let titles = header == nil && usesEveryColumn && namedColumns.isEmpty ? search.titleCount : 0 else {
            return nil
        }
        let candidates = search.rows.indices.prefix(HeaderSearch.mostRows).dropFirst(titles)
        let index = candidates.first {
            maySuit(search.rows[$0], in: search) && search.readings(ofRow: $0).contains(where: suits)
        }
        guard let index else {
            guard search.isComplete else { return nil }
            if let complaint = search.complaint, candidates.isEmpty { throw Failure(complaint) }
            let scored = candidates.flatMap(search.readings).map { (header: $0, score: score($0)) }
            guard let best = scored.max(by: { $0.score < $1.score })?.header else { return nil }
            if header == nil { throw missingColumn(in: best) }
            throw Failure("its header differs from the first file's, so it is left out")
        }
        let readings = search.readings(ofRow: index)
        let found = readings[0]
        let row = search.rows[index]
        if readings.count > 1 {
            guard search.isComplete || index + 1 < search.rows.count else { return nil }
            let ways = readings.map { "--field-separator \(String(systemBytes: $0.separator).quoted)" }
            throw .usage("the header \(row.text.excerpt) can be split two ways; use \(ways.listed())")
        }
        var rowLayout = RowLayout(
            size: row.end, framing: RowFraming(search.syntax, separators: [found.separator], line: row.nextLine))
        if index > 0 { rowLayout.notice = "skipped \(index.counting("title row")) before the header" }
        guard header == nil else { return rowLayout }
        let mayBeTitle = namedColumns.isEmpty && titles == 0 && search.opensWithTitle
        if mayBeTitle {
            rowLayout.notice =
                "the header \(row.text.excerpt) looks like a title; to skip it, name a column of the real header, for example with --key-field"
        }
        if let (bytes, failure) = expectedHeader, !haveSameColumns(bytes, found.bytes, separator: found.separator) {
            throw failure
        }
        try assignColumns(to: fields, under: found, mayBeTitle: mayBeTitle)
        header = found
        mayHaveTitleForHeader = mayBeTitle
        unsuitableRows = []
        return rowLayout
    }

    private var namedColumns: [String] {
        fields.compactMap { field in
            guard case .column(let name) = field.name else { return nil }
            return name
        }
    }

    private func maySuit(_ row: HeaderSearch.Row, in search: HeaderSearch) -> Bool {
        guard header == nil else { return true }
        guard !unsuitableRows.contains(row.text) else { return false }
        if search.possibleReadings(of: row).contains(where: suits) { return true }
        unsuitableRows.insert(row.text)
        return false
    }

    private func suits(_ candidate: Header) -> Bool {
        header?.matches(candidate) ?? namedColumns.allSatisfy { !candidate.numbers(of: $0).isEmpty }
    }

    /// Rates how likely `candidate` is to be the intended header. The number of named columns that it nearly matches
    /// counts first, and its number of filled cells breaks a tie.
    private func score(_ candidate: Header) -> (Int, Int) {
        (namedColumns.count { $0.nearest(among: candidate.names) != nil }, candidate.names.count { !$0.isEmpty })
    }

    private func assignColumns(to fields: [Field], under header: Header, mayBeTitle: Bool) throws(Failure) {
        for field in fields {
            field.cells = header.cells
            if field.name == .file { field.isFile = header.numbers(of: Field.fileName).isEmpty }
            if let name = field.columnName {
                let numbers = header.numbers(of: name)
                guard numbers.count == 1 else {
                    let choices = numbers.map(String.init).listed()
                    throw .usage(
                        "the column \(name.quoted) appears \(numbers.count) times; name it by its number, \(choices)")
                }
                field.number = numbers[0]
            } else if field.number > header.names.count, !mayBeTitle {
                throw .usage("there is no column \(field); \(Self.listing(header))")
            }
        }
    }

    private func missingColumn(in header: Header) -> Failure {
        let name = namedColumns.first { header.numbers(of: $0).isEmpty } ?? ""
        let guess = name.nearest(among: header.names).map { "; did you mean \($0.quoted)?" } ?? ""
        return .usage("there is no column \(name.quoted); \(Self.listing(header))\(guess)")
    }

    private static func listing(_ header: Header) -> String {
        "the columns are " + header.names.prefix(50).map(\.systemBytes.excerpt).joined(separator: ", ")
    }
}
