import Platform
import Records
import Resuming

/// A regular file that others write to, and may truncate.
final class GrowingFile {
    private static let tailSize = 256
    static let openingSize = 1024

    let descriptor: Descriptor
    let identity: FileStatus.Identity
    /// The name and the times of the file, if it was found by looking through its directory.
    let origin: Sibling?
    private(set) var offset: Int
    /// When the file was last written, as of the last check.
    private(set) var modified: Int
    /// The offset at which reading stops.
    var end = Int.max
    /// The first bytes of the file, as far as they have been read.
    private var opening: [UInt8] = []
    private(set) var knownSize: Int
    /// The bytes just before `offset`. If the file no longer has these bytes, it has been truncated, even if it has
    /// already grown past `offset` again.
    private var tail: [UInt8] = []
    /// The last bytes of the file as of the last check, and the offset at which they end. They show a truncation for as
    /// long as nothing has been read and `tail` is empty.
    private var ending: (bytes: [UInt8], end: Int) = ([], 0)
    private var hasRestarted = false
    var wasTruncated = false
    var isComparedWithOthers = false
    private var lost = 0

    private let isText: Bool
    /// Whether NULs at `offset` are to be skipped. After a truncation, a writer that is not in append mode continues at
    /// its old offset, which leaves a hole of NULs at the start of the file.
    private var isInHole: Bool
    /// The offset of the first byte after any such hole.
    private var start = 0

    init(_ descriptor: Descriptor, status: FileStatus, origin: Sibling? = nil, isText: Bool) {
        self.origin = origin
        self.isText = isText
        self.descriptor = descriptor
        identity = status.identity
        offset = descriptor.offset ?? 0
        knownSize = status.size
        modified = status.modified
        isInHole = isText && offset == 0 && status.size > 4096 && descriptor.startOfData(from: 0) > 0
        try? noteEnding()
    }

    var place: Place {
        if offset > start { return .inside }
        return wasTruncated ? .restart : .start
    }

    var isKnownToHaveMore: Bool { min(knownSize, end) > offset }

    func head() -> [UInt8]? { try? descriptor.peek(min(TextOpening.size, max(knownSize - start, 0)), at: start) }

    var hasUnread: Bool { min((try? descriptor.status.size) ?? 0, end) > offset }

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
        let offset = (start + (end ?? (start == 0 ? 0 : last.count))) / unit * unit
        // In little-endian UTF-16 a zero follows the line's end.
        try skip(to: offset + (opening.decoder == nil ? 0 : offset % 2))
    }

    /// The spot from which a later run continues: `held` bytes before the end of what has been read.
    func spot(_ standing: Bookmark.Standing, holdingBack held: Int = 0) -> Bookmark.Spot {
        // An empty tail after an offset above 0 means that only a hole has been skipped.
        let end = tail.isEmpty ? 0 : offset
        return Bookmark.Spot(
            offset: max(end - held, 0), tail: end - tail.count..<end, digest: Digest(opening + tail).value,
            node: identity.number, standing: standing, size: knownSize, modified: modified)
    }

    /// Whether this file's first bytes, and its bytes in the spot's tail, match the digest that the spot stores.
    func bears(_ spot: Bookmark.Spot) throws(SystemError) -> Bool {
        guard spot.tail.count <= Self.tailSize, (0...spot.tail.upperBound).contains(spot.offset) else { return false }
        let opening = try descriptor.peek(min(spot.tail.upperBound, Self.openingSize), at: 0)
        let tail = try descriptor.peek(spot.tail.count, at: spot.tail.lowerBound)
        return Digest(opening + tail).value == spot.digest
    }

    /// Whether this file begins with all of `other`, going by the first and the last bytes of `other`.
    func begins(with other: GrowingFile) -> Bool {
        let size = other.knownSize
        let samples = [0..<min(size, Self.openingSize), max(size - Self.tailSize, 0)..<size]
        return samples.allSatisfy { range in
            let bytes = try? descriptor.peek(range.count, at: range.lowerBound)
            return bytes?.count == range.count
                && bytes == (try? other.descriptor.peek(range.count, at: range.lowerBound))
        }
    }

    func skip(to offset: Int) throws(SystemError) {
        self.offset = offset
        isInHole = isInHole && offset == 0
        tail = try bytes(min(offset, Self.tailSize), before: offset)
        opening = try descriptor.peek(min(offset, Self.openingSize), at: 0)
    }

    func read(into space: UnsafeMutableRawBufferPointer) throws(SystemError) -> Int {
        if isInHole { try skipHole() }
        guard !isInHole else { return 0 }
        let count = try descriptor.peek(into: .init(rebasing: space.prefix(max(end - offset, 0))), at: offset)
        let openingSize = count == 0 ? opening.count : min(offset + count, Self.openingSize)
        let newOpening = opening.count < openingSize ? try descriptor.peek(openingSize, at: 0) : opening
        // The check comes after the read, because the bytes must be discarded if the file was truncated before the
        // read.
        try checkForTruncation()
        guard !hasRestarted else { return 0 }
        offset += count
        opening = newOpening
        tail.append(contentsOf: Bytes(space).part(max(count - Self.tailSize, 0)..<count))
        tail.removeFirst(max(tail.count - Self.tailSize, 0))
        return count
    }

    private func skipHole() throws(SystemError) {
        knownSize = try descriptor.status.size
        offset = descriptor.startOfData(from: offset <= knownSize ? offset : 0)
        let bytes = try descriptor.peek(TextOpening.size, at: offset)
        let zeros = bytes.prefix { $0 == 0 }.count
        offset += zeros
        start = offset
        isInHole = zeros == bytes.count
    }

    func checkForTruncation() throws(SystemError) {
        let status = try descriptor.status
        let size = status.size
        if try bytes(tail.count, before: offset) != tail {
            lost += max(knownSize - offset, 0)
            offset = 0
            start = 0
            tail = []
            opening = []
            hasRestarted = true
            wasTruncated = true
            isInHole = isText
        } else if size < knownSize {
            lost += max(knownSize - max(size, offset), 0)
        } else if tail.isEmpty, try bytes(ending.bytes.count, before: ending.end) != ending.bytes {
            lost += max(ending.end - offset, 0)
        }
        knownSize = size
        modified = status.modified
        if tail.isEmpty { try noteEnding() }
    }

    private func noteEnding() throws(SystemError) {
        let count = min(knownSize, Self.tailSize)
        let bytes = try bytes(count, before: knownSize)
        // If the file has been truncated since its size was taken, its former bytes cannot be known.
        ending = (bytes.count == count ? bytes : [], knownSize)
    }

    private func bytes(_ count: Int, before end: Int) throws(SystemError) -> [UInt8] {
        count == 0 ? [] : try descriptor.peek(count, at: end - count)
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
