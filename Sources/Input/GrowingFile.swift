import Platform
import Records

/// A regular file that others write to, and may truncate.
final class GrowingFile {
    private static let tailSize = 256

    let descriptor: Descriptor
    let identity: FileStatus.Identity
    private var offset: Int
    private var knownSize: Int
    /// The bytes just before `offset`. They betray a file that was truncated and has already grown past it again.
    private var tail: [UInt8] = []
    private var hasRestarted = false
    private var lost = 0

    init(_ descriptor: Descriptor, status: FileStatus) {
        self.descriptor = descriptor
        identity = status.identity
        offset = descriptor.offset ?? 0
        knownSize = status.size
    }

    var hasUnread: Bool { (try? descriptor.status.size) ?? 0 > offset }

    func isAtBoundary(_ delimiter: [UInt8]) -> Bool {
        tail.isEmpty || !delimiter.isEmpty && tail.suffix(delimiter.count).elementsEqual(delimiter)
    }

    /// Goes to just after the last whole record, so that half a line at the end is not torn.
    func skipToEnd(_ settings: InputSettings) throws(SystemError) {
        let opening = TextOpening(settings.isText ? try descriptor.peek(TextOpening.size, at: 0) : [])
        let start = max(knownSize - TextOpening.size, 0)
        let last = try descriptor.peek(knownSize - start, at: start)
        let delimiter = opening.hasOnlyCarriageReturns ? [.carriageReturn] : settings.syntax.delimiter
        let end = (0...last.count).last { last[..<$0].suffix(delimiter.count).elementsEqual(delimiter) }
        let unit = if case .sized(let size) = settings.boundary { size } else { 1 }
        offset = (start + (end ?? (start == 0 ? 0 : last.count))) / unit * unit
        // In little-endian UTF-16 a zero follows the line's end.
        if opening.decoder != nil { offset += offset % 2 }
        tail = try descriptor.peek(min(offset, Self.tailSize), at: max(offset - Self.tailSize, 0))
    }

    func read(into space: UnsafeMutableRawBufferPointer) throws(SystemError) -> Int {
        descriptor.seek(to: offset)
        let count = try descriptor.read(into: space) ?? 0
        // Checked after the read, which is void if the file was truncated before it.
        try checkForTruncation()
        guard !hasRestarted else { return 0 }
        offset += count
        tail = (tail + space.prefix(count).suffix(Self.tailSize)).suffix(Self.tailSize)
        return count
    }

    func checkForTruncation() throws(SystemError) {
        let size = try descriptor.status.size
        if try descriptor.peek(tail.count, at: offset - tail.count) != tail {
            lost += max(knownSize - offset, 0)
            (offset, tail, hasRestarted) = (0, [], true)
        } else if size < knownSize {
            lost += max(knownSize - max(size, offset), 0)
        }
        knownSize = size
    }

    /// Whether reading has gone back to the beginning since this was last asked.
    func takeRestart() -> Bool {
        exchange(&hasRestarted, with: false)
    }

    /// How many unread bytes are known to have been cut off since this was last asked.
    func takeLoss() -> Int {
        exchange(&lost, with: 0)
    }
}
