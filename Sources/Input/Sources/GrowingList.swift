import Platform

/// A file that has been read to its present end, and to which the run's commands may append more records.
struct GrowingList {
    private static let sizeCompared = 1024

    private let operand: String
    private let identity: FileStatus.Identity
    /// The last bytes of the file, as they were when the reading last reached its end.
    private var tail: (start: Int, bytes: [UInt8])?

    /// Returns `nil` unless the input is a regular file.
    init?(_ operand: String) {
        guard let status = try? FileStatus(operand: operand), status.kind == .regular else { return nil }
        (self.operand, identity) = (operand, status.identity)
    }

    mutating func noteEnd() {
        let start = max(((try? FileStatus(operand: operand).size) ?? 0) - Self.sizeCompared, 0)
        tail = (start, bytes(at: start..<start + Self.sizeCompared) ?? [])
    }

    /// Whether the file has done anything but grow since its end was reached. What follows the place of that end could
    /// then be the middle of a record.
    var isRewritten: Bool {
        tail.map { bytes(at: $0.start..<$0.start + $0.bytes.count) != $0.bytes } ?? false
    }

    private func bytes(at range: Range<Int>) -> [UInt8]? {
        let file = operand == "-" ? .standardInput : try? Descriptor.ofRegularFile(at: operand)
        return (try? file?.status.identity) == identity ? try? file?.peek(range.count, at: range.lowerBound) : nil
    }
}
