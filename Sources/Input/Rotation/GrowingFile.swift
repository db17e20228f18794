import Messages
import Platform
import Records
import Resuming

/// A regular file that others write to, and may truncate. It can also stand for a compressed rotation, first as it is
/// and then unpacked.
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
    /// The last bytes of the file as of the last check. They show a truncation for as long as nothing has been read
    /// and `tail` is empty.
    private var ending: [UInt8] = []
    /// Whether the file has lost the bytes that this object knows of. The object then stays as it was before, so that
    /// it can tell where to go on in a copy.
    private(set) var isTruncated = false
    /// Whether the file's content began with a truncation.
    var wasTruncated = false
    /// Whether the file has just been created in the course of a rotation, which is then not done by truncating.
    var isNewcomer = false
    /// When this object was made, as a file modification time.
    let opened = (WallClock.now - FileSystem.tickOfClock).nanoseconds
    /// Whether the file has been compared with the other files of its name, as one that a search has found must be.
    lazy var isPrepared = origin == nil
    /// Where reading is to go on in a file that could not be unpacked when its turn first came.
    var overdueSpot: Bookmark.Spot?
    /// Is set if the descriptor refers to the content of a compressed file.
    private var unpacking: Unpacking?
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
        let archive = origin?.isCompressed == true ? origin?.status : nil
        identity = archive?.identity ?? status.identity
        offset = descriptor.offset ?? 0
        knownSize = status.size
        modified = archive?.modified ?? status.modified
        isInHole = isText && offset == 0 && status.size > 4096 && descriptor.startOfData(from: 0) > 0
        try? noteEnding()
    }

    /// The same file, to be read from its beginning after a truncation.
    /// - Parameter hasCopy: Whether a copy shows that the file has had content.
    func restarted(hasCopy: Bool) throws(SystemError) -> GrowingFile {
        descriptor.seek(to: 0)
        let file = GrowingFile(descriptor, status: try descriptor.status, isText: isText)
        file.offset = 0
        file.wasTruncated = wasTruncated || knownSize > 0 || hasCopy
        file.isInHole = file.isInHole || isText && file.wasTruncated
        return file
    }

    var isArchive: Bool { origin?.isCompressed == true }
    var isPacked: Bool { isArchive && unpacking == nil }

    /// The content of a packed file, or why it cannot be had.
    /// - Throws: `StillUnpacking`.
    func unpacked(by unpacker: Unpacker) throws -> Result<GrowingFile, Failure> {
        guard let compression = origin?.compression else { return .success(self) }
        let unpacking = try unpacker.unpack(descriptor, compression)
        switch unpacking.result {
        case nil:
            throw StillUnpacking(unpacking: unpacking)
        case .failure(let failure):
            return .failure(failure)
        case .success(let content):
            content.seek(to: 0)
            let file = GrowingFile(content, status: try content.status, origin: origin, isText: isText)
            file.unpacking = unpacking
            file.overdueSpot = overdueSpot
            return .success(file)
        }
    }

    var place: Place {
        if offset > start { return .inside }
        return wasTruncated ? .restart : .start
    }

    var isKnownToHaveMore: Bool { min(knownSize, end) > offset }

    /// The latest time after which the unread part of this file, or a copy of it, is sure to have been written.
    var lastTimeRead: Int { offset == 0 && knownSize > 0 ? modified - 1 : modified }

    func head() -> [UInt8]? {
        isPacked ? nil : try? descriptor.peek(min(TextOpening.size, max(knownSize - start, 0)), at: start)
    }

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
        var spot = Bookmark.Spot(
            offset: max(end - held, 0), tail: end - tail.count..<end, digest: Digest(opening + tail).value,
            node: identity.number, standing: standing, size: knownSize, modified: modified)
        guard let overdueSpot, standing != .left else { return spot }
        if tail.isEmpty {
            (spot.offset, spot.tail, spot.digest) = (overdueSpot.offset, overdueSpot.tail, overdueSpot.digest)
        }
        spot.standing = .overdue
        spot.fileName = Path.lastName(of: origin?.path ?? "?")
        return spot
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
        guard !isInHole, !isTruncated else { return 0 }
        let count = try descriptor.peek(into: .init(rebasing: space.prefix(max(end - offset, 0))), at: offset)
        let openingSize = count == 0 ? opening.count : min(offset + count, Self.openingSize)
        let newOpening = opening.count < openingSize ? try descriptor.peek(openingSize, at: 0) : opening
        // The check comes after the read, because the bytes must be discarded if the file was truncated before the
        // read.
        try checkForTruncation()
        guard !isTruncated else { return 0 }
        offset += count
        opening = newOpening
        tail.append(contentsOf: Bytes(space).part(max(count - Self.tailSize, 0)..<count))
        tail.removeFirst(max(tail.count - Self.tailSize, 0))
        return count
    }

    private func skipHole() throws(SystemError) {
        try checkForTruncation()
        guard !isTruncated else { return }
        offset = descriptor.startOfData(from: offset)
        let bytes = try descriptor.peek(TextOpening.size, at: offset)
        let zeros = bytes.prefix { $0 == 0 }.count
        offset += zeros
        start = offset
        isInHole = zeros == bytes.count
    }

    func checkForTruncation() throws(SystemError) {
        guard !isTruncated, !isArchive else { return }
        let status = try descriptor.status
        if !tail.isEmpty {
            isTruncated = try bytes(tail.count, before: offset) != tail
        } else if knownSize > 0 {
            isTruncated = try bytes(ending.count, before: knownSize) != ending
        } else {
            // An empty file may have been filled, copied and emptied again. Only a search for the copy can tell.
            isTruncated = status.modified != modified && !isNewcomer
        }
        guard !isTruncated else { return }
        lost += max(knownSize - max(status.size, offset), 0)
        knownSize = status.size
        modified = status.modified
        if tail.isEmpty { try noteEnding() }
    }

    private func noteEnding() throws(SystemError) {
        let count = min(knownSize, Self.tailSize)
        ending = try bytes(count, before: knownSize)
        isTruncated = ending.count < count
    }

    private func bytes(_ count: Int, before end: Int) throws(SystemError) -> [UInt8] {
        count == 0 ? [] : try descriptor.peek(count, at: end - count)
    }

    /// How many unread bytes are known to have been cut off the end since this was last asked.
    func takeLoss() -> Int {
        exchange(&lost, with: 0)
    }
}
