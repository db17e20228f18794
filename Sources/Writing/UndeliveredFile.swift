import Messages
import Platform
import Records

/// The file that keeps every record that was not released, so that it can be fed back in.
package final class UndeliveredFile {
    package let path: String
    private let descriptor: Descriptor
    private let onFailure: (Failure) -> Void
    /// The last bytes in the file, which tell whether its last record has its delimiter.
    private var ending: [UInt8]
    package private(set) var failure: Failure?

    package init(path: String, onFailure: @escaping (Failure) -> Void) throws(Failure) {
        self.path = path
        self.onFailure = onFailure
        descriptor = try naming("--undelivered: \(path)") { try Descriptor(path: path, .append) }
        let size = (try? descriptor.status.size) ?? 0
        ending = (try? Descriptor.ofRegularFile(at: path)?.peek(min(size, 4096), at: max(size - 4096, 0))) ?? []
    }

    package var hasFailed: Bool { failure != nil }

    /// - Parameter isContinuation: Whether `run` goes on where the last one stopped, perhaps inside a record.
    package func append(_ run: Run, isContinuation: Bool = false) {
        let isOpen = !ending.isEmpty && !ending.suffix(run.delimiter.count).elementsEqual(run.delimiter)
        if isOpen, !isContinuation { run.delimiter.withUnsafeBytes(write) }
        withExtendedLifetime(run) { write(run.bytes) }
    }

    private func write(_ bytes: Bytes) {
        guard !hasFailed else { return }
        do {
            try descriptor.writeAll(bytes)
            ending = (ending + bytes.suffix(4096)).suffix(4096)
        } catch {
            failure = Failure("--undelivered: \(path): \(error)")
            failure.map(onFailure)
        }
    }
}
