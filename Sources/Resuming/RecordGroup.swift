import Records

/// Consecutive records as they are stored beside a state: a line that describes them, four bytes for the size of each,
/// and their bytes. pace-formats(5) describes the format.
struct RecordGroup {
    private static let sizeOfSize = 4

    let positions: Range<Int>
    private let file: [UInt8]?
    private let body: ArraySlice<UInt8>

    static func append(_ parcel: Parcel, to bytes: inout [UInt8]) {
        var body: [UInt8] = []
        body.reserveCapacity(parcel.count * sizeOfSize + parcel.size)
        parcel.forEachRecord { record in
            withUnsafeBytes(of: UInt32(truncatingIfNeeded: record.bytes.count).littleEndian) { body += $0 }
        }
        body += parcel.bytes
        StateLine("records", name: parcel.file, parcel.positions.numbers + [body.count, Digest(body).value]).append(
            to: &bytes)
        bytes += body
    }

    /// The groups that `bytes` begins with. Whatever follows them has been cut short by a crash.
    static func parse(_ bytes: [UInt8]) -> [RecordGroup] {
        var groups: [RecordGroup] = []
        var rest = bytes[...]
        while let end = rest.firstIndex(of: .newline), let line = StateLine(parsing: rest[..<end]),
            line.word == "records", line.numbers.count == 4, let positions = line.range(at: 0),
            line.numbers[2] / sizeOfSize >= positions.count, (0..<rest.endIndex - end).contains(line.numbers[2])
        {
            let body = rest[(end + 1)...].prefix(line.numbers[2])
            var digest = Digest()
            body.withUnsafeBytes { digest.add($0) }
            guard digest.value == line.numbers[3] else { break }
            groups.append(RecordGroup(positions: positions, file: line.name, body: body))
            rest = rest[body.endIndex...]
        }
        return groups
    }

    func run(syntax: Syntax) -> Parcel {
        let sizes = body.withUnsafeBytes { body in
            (0..<positions.count).map {
                Int(UInt32(littleEndian: body.loadUnaligned(fromByteOffset: $0 * Self.sizeOfSize, as: UInt32.self)))
            }
        }
        let bytes = Array(body.dropFirst(positions.count * Self.sizeOfSize))
        var parcel = Parcel(copying: bytes, recordSizes: sizes, syntax: syntax, file: file)
        parcel.position = positions.lowerBound
        return parcel
    }
}
