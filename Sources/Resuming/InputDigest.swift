import Records

/// The digest of a stream from its beginning up to some record.
///
/// As long as every record is done, the digest runs over the bytes, which costs next to nothing. From the first record
/// that is left undone it becomes a sum with one term for each record, so that the term of an edited record can be
/// exchanged.
struct InputDigest {
    private let table: Table?
    /// It is `nil` for a job that began before version 4 of the state, whose digests cover the bytes as they came.
    private let form: PlainForm?
    private var bytes = Digest()
    private var sum: Int?

    init(for progress: JobProgress, table: Table?) {
        self.table = table
        form = progress.comparesPlainForm ? PlainForm(table: table) : nil
    }

    var value: Int { sum ?? bytes.value }
    var isSum: Bool { sum != nil }

    mutating func addHeader() { (form?.header ?? table?.header?.bytes ?? []).withUnsafeBytes { bytes.add($0) } }

    mutating func add(_ parcel: Parcel) {
        if isSum {
            parcel.forEachRecord { add(text: digest(ofText: $0), at: $0.position) }
        } else if let form {
            form.write(parcel) { bytes.add($0) }
        } else {
            bytes.add(parcel)
        }
    }

    /// Adds the record with this digest of its text. The digest must be a sum.
    mutating func add(text: Int, at position: Int) {
        sum = Self.sum(value, adding: text, at: position)
    }

    /// The value if `record` came next, and had only the last byte of its line ending. An earlier run saw a last line in
    /// that way if the line had no ending then, and has been given a CRLF since.
    func value(addingBare record: Parcel) -> Int {
        var bare = bytes
        bare.add(record.firstRecord.text)
        record.delimiter.withUnsafeBytes { bare.add($0) }
        return bare.value
    }

    mutating func becomeSum(from value: Int) { sum = value }

    func digest(ofText record: Record) -> Int {
        var digest = Digest()
        if let form { form.withText(of: record) { digest.add($0) } } else { digest.add(record.digestedText) }
        return digest.value
    }

    /// Each position has an odd factor of its own, so that records which change places change the sum.
    static func sum(_ sum: Int, adding text: Int, at position: Int) -> Int {
        (sum &+ text &* (2 * position + 1)) & .max
    }
}
