import Messages
import Records

/// Where in its file the next read begins.
package enum Place {
    case start
    /// At the start of a file that has followed another under its name. Its writer may not know of the rotation.
    case afterRotation
    /// At the start of a file that has been truncated. Its writer may not know of the truncation.
    case afterTruncation
    case inside
}

/// An open file that others write to, and may truncate. It can also stand for a compressed rotation, first as it is and
/// then unpacked.
final class GrowingFile {
    enum Form {
        case plain
        case packed
        case unpacked
    }

    /// The file as its directory shows it. For unpacked content, that is the compressed file.
    private(set) var identity: FileFacts
    private(set) var content: Content
    private(set) var form: Form
    private(set) var offset: Int
    /// When the file was last written, and whether it still has a name, as of the last check.
    private(set) var modified: Int
    private(set) var isRemoved = false
    /// The offset at which reading stops.
    var end = Int.max
    /// The name under which the file was last found, if that is not the followed name.
    private(set) var rotationName: RotationName?
    /// Whether only a mark can lead a later run to the file. Other files are found again by their pattern.
    var needsMark = true
    /// Whether the file has been compared with the files before and after it, as one that a search has found must be.
    var isCompared = true
    /// Whether the file's content began with a truncation.
    var wasTruncated = false
    /// Where reading is to go on in a file that could not be unpacked when its turn first came.
    var overdueMark: Mark?
    /// The same file from its beginning, once it has lost the bytes that this object knows of. This object then stays as
    /// it was, so that it can tell where to go on in a copy. An empty file that has changed counts as truncated, because
    /// it may have been filled, copied and emptied again.
    private(set) var restarted: GrowingFile?

    private let isText: Bool
    /// The bytes before `tailEnd`: the last that were read or, while none have been, the last in the file. If the file no
    /// longer has them, it has been truncated, even if it has grown again since.
    private var tail: [UInt8] = []
    private var tailEnd = 0
    private var lost = 0
    private var digests: (whole: Int, beginning: Int)?

    /// - Parameter rotation: The name and the facts of the file, if it was found by looking through a directory.
    init(_ content: Content, form: Form = .plain, as rotation: Neighbour? = nil, isText: Bool) throws(DiskError) {
        identity = form == .unpacked ? rotation?.facts ?? content.file.facts : content.file.facts
        self.content = content
        self.form = form
        self.isText = isText
        rotationName = rotation?.name
        modified = identity.modified
        offset = 0
        try skip(to: content.file.initialOffset)
    }

    convenience init(_ file: any OpenFile, isText: Bool) throws(DiskError) {
        try self.init(Content(of: file, size: file.facts.size, isText: isText), isText: isText)
    }

    var id: FileID { identity.id }
    var size: Int { content.size }
    var isBegun: Bool { offset > content.beginning.start }
    var isKnownToHaveMore: Bool { min(size, end) > offset }
    var hasUnread: Bool { form != .packed && min((try? content.file.measure().size) ?? 0, end) > offset }

    func isAtBoundary(_ delimiter: [UInt8]) -> Bool {
        !isBegun || !delimiter.isEmpty && tail.suffix(delimiter.count).elementsEqual(delimiter)
    }

    /// The mark from which a later run goes on.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    func mark(_ standing: Mark.Standing, holdingBack held: Int = 0) -> Mark {
        var mark = Mark(standing, on: identity)
        if let overdueMark, form == .packed { mark = overdueMark.moved(to: identity, as: standing) }
        if standing == .overdue { mark.fileName = Path.lastName(of: identity.path) }
        // A compressed file cannot change, so its identity is all that has to be remembered once it has been read.
        guard form == .plain || form == .unpacked && mark.isUnfinished else { return mark }
        (mark.size, mark.modified) = (size, modified)
        guard !tail.isEmpty else { return mark }
        let digests =
            self.digests ?? (
                content.beginning.digest(withTail: tail, endingAt: tailEnd), content.beginning.digest(before: tailEnd)
            )
        self.digests = digests
        (mark.offset, mark.tail) = (isBegun ? max(offset - held, 0) : 0, tailEnd - tail.count..<tailEnd)
        (mark.digest, mark.beginning) = digests
        return mark
    }

    /// Notes where the file is now. It may have been compressed, while this object keeps the plain form open.
    func relocate(to rotation: Neighbour) {
        rotationName = rotation.name
        if rotation.facts.id != id { identity = rotation.facts }
    }

    func unpack(to unpacked: Content) throws(DiskError) {
        content = unpacked
        form = .unpacked
        try skip(
            to: try overdueMark.flatMap { mark throws(DiskError) in try unpacked.bears(mark) ? mark.offset : nil } ?? 0)
    }

    func skip(to offset: Int) throws(DiskError) {
        self.offset = max(offset, content.beginning.start)
        guard form != .packed, content.hasText else { return }
        tailEnd = isBegun ? offset : size
        (tail, digests) = (try content.tail(before: tailEnd), nil)
        // A file that has been truncated just now is left without evidence, and so counts as changed at the next check.
        let isConsistent = try tailEnd <= Beginning.size ? true : content.hasSameBeginning()
        if tail.count < min(tailEnd, Content.tailSize) || !isConsistent { (tail, modified) = ([], modified - 1) }
    }

    /// Goes to just after the last whole record, so that half a line at the end is not torn.
    /// - Parameter recordSize: It is 1 unless all records have one size.
    func skipToEnd(delimiter: [UInt8], recordSize: Int) throws(DiskError) {
        let beginning = TextBeginning(isText ? content.head ?? [] : [])
        let start = max(size - TextBeginning.size, 0)
        let last = try content.file.bytes(in: start..<size)
        let delimiter = beginning.hasOnlyCarriageReturns ? [.carriageReturn] : delimiter
        let end = (0...last.count).last { last[..<$0].suffix(delimiter.count).elementsEqual(delimiter) }
        let offset = (start + (end ?? (start == 0 ? 0 : last.count))) / recordSize * recordSize
        // In little-endian UTF-16 a zero follows the line's end.
        try skip(to: offset + (beginning.decoder == nil ? 0 : offset % 2))
    }

    /// Returns 0 at the end of the file, and if the file turns out to have been truncated.
    func read(into space: UnsafeMutableRawBufferPointer) throws(DiskError) -> Int {
        let count = try content.file.read(into: .init(rebasing: space.prefix(max(end - offset, 0))), at: offset)
        // The check comes after the read, because the bytes must be discarded if the file was truncated before the
        // read.
        try check(isThorough: true)
        guard restarted == nil, count > 0, !tail.isEmpty else { return 0 }
        if !isBegun { tail = Array(repeating: 0, count: min(offset, Content.tailSize)) }
        tail.append(contentsOf: Bytes(space).part(max(count - Content.tailSize, 0)..<count))
        tail.removeFirst(max(tail.count - Content.tailSize, 0))
        offset += count
        (tailEnd, digests) = (offset, nil)
        return count
    }

    /// Takes in how the file has changed, or sets `restarted`. Returns whether that has happened now.
    /// - Parameter isThorough: Whether to check the bytes even if the size and the time of the file are as they were.
    @discardableResult
    func check(isThorough: Bool = false) throws(DiskError) -> Bool {
        if let restarted {
            defer { self.restarted = restarted.restarted ?? restarted }
            return try restarted.check()
        }
        guard form == .plain else { return false }
        let now = try content.file.measure()
        isRemoved = now.isRemoved
        guard isThorough || now.size != size || now.modified != modified else { return false }
        var grown = content
        grown.size = now.size
        if now.size != size, !content.beginning.isComplete {
            grown = try Content(of: content.file, size: now.size, isText: isText)
        }
        // The new bytes are taken before the old ones are checked, so that the check vouches for both.
        let ending = isBegun || now.size == size ? nil : try grown.tail(before: now.size)
        let isIntact =
            if !tail.isEmpty {
                try content.file.bytes(in: tailEnd - tail.count..<tailEnd) == tail && now.size >= tailEnd
            } else {
                now.size == size && now.modified == modified
            }
        guard isIntact else {
            try restart(at: now)
            return true
        }
        lost += max(size - max(now.size, offset), 0)
        (content, modified) = (grown, now.modified)
        if let ending, !tail.isEmpty { (tail, tailEnd, digests) = (ending, now.size, nil) }
        return false
    }

    /// How many unread bytes are known to have been cut off the end since this was last asked.
    func takeLoss() -> Int { exchange(&lost, with: 0) }

    private func restart(at now: (size: Int, modified: Int, isRemoved: Bool)) throws(DiskError) {
        let file = try GrowingFile(Content(of: content.file, size: now.size, isText: isText), isText: isText)
        try file.skip(to: 0)
        (file.modified, file.isRemoved, file.rotationName) = (now.modified, now.isRemoved, rotationName)
        file.wasTruncated = wasTruncated || content.hasText
        restarted = file
    }
}
