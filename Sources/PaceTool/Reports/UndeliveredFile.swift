import Platform
import Records

/// The file that keeps every record that was not released, so that it can be fed back in.
final class UndeliveredFile {
    let path: String
    private let descriptor: Descriptor
    private let onFailure: (Failure) -> Void
    /// The last bytes in the file, which tell whether its last record has its delimiter.
    private var ending: [UInt8]
    private(set) var hasFailed = false

    init(path: String, onFailure: @escaping (Failure) -> Void) throws(Failure) {
        self.path = path
        self.onFailure = onFailure
        descriptor = try naming("--undelivered: \(path)") { try Descriptor(path: path, .append) }
        let size = (try? descriptor.status.size) ?? 0
        ending = (try? Descriptor.ofRegularFile(at: path)?.peek(min(size, 4096), at: max(size - 4096, 0))) ?? []
    }

    func append(_ run: Run) {
        beginRecord(endingWith: run.delimiter)
        append(run.bytes)
    }

    /// Ends the last record, if that was left open.
    func beginRecord(endingWith delimiter: [UInt8]) {
        if !ending.isEmpty, !ending.suffix(delimiter.count).elementsEqual(delimiter) {
            delimiter.withUnsafeBytes(append)
        }
    }

    func append(_ bytes: Bytes) {
        guard !hasFailed else { return }
        do {
            try descriptor.writeAll(bytes)
            ending = (ending + bytes.suffix(4096)).suffix(4096)
        } catch {
            hasFailed = true
            onFailure(Failure("--undelivered: \(path)", error))
        }
    }
}
