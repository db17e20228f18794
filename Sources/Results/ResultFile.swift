import Messages
import Platform

/// The file of --output, open for appending.
package struct ResultFile {
    let path: String
    package let descriptor: Descriptor
    /// Anything but a regular file is treated like standard output: what has been written there cannot be checked.
    let isRegular: Bool

    package init(path: String) throws(Failure) {
        self.path = path
        Descriptor.awaitLease(on: path, .append)
        descriptor = try naming("--output: \(path)") { try Descriptor(path: path, .append) }
        isRegular = (try? descriptor.status.kind) == .regular
    }

    var size: Int { (try? descriptor.status.size) ?? 0 }

    /// Whether the file already has content that does not begin with `header`.
    func hasOtherHeader(than header: [UInt8]) -> Bool {
        guard isRegular, size > 0, let start = try? Descriptor(path: path, .read).peek(header.count, at: 0) else {
            return false
        }
        return start != header
    }

    /// What has to come before the first result: the header in an empty file, or the delimiter that the last line of
    /// the file lacks.
    func opening(header: [UInt8], delimiter: [UInt8]) -> [UInt8] {
        let size = size
        guard isRegular, size > 0 else { return header }
        let end = try? Descriptor(path: path, .read).peek(delimiter.count, at: max(size - delimiter.count, 0))
        return end == nil || end == delimiter ? [] : delimiter
    }
}
