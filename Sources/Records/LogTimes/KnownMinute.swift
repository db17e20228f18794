/// The text of a time up to its seconds, and what that text means. Most records of a log share this text with the record
/// before them, so it need not be parsed again.
final class KnownMinute {
    private var text: [UInt8] = []
    private(set) var time = WrittenTime()

    /// The size of the known text, if `bytes` begin with that text.
    func size(atStartOf bytes: Bytes) -> Int? {
        guard !text.isEmpty, text.count <= bytes.count else { return nil }
        return text.withUnsafeBytes { $0.equals(bytes.part(0..<$0.count)) ? $0.count : nil }
    }

    func note(_ bytes: Bytes, as time: WrittenTime) {
        text.removeAll(keepingCapacity: true)
        text.append(bytes: bytes)
        self.time = time
    }
}
