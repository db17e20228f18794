import Records

/// The first bytes of a file's text.
package struct Opening {
    package static let size = 1024

    /// Where the text begins. After a truncation, a writer that is not in append mode goes on at its old offset, which
    /// leaves NULs at the start of the file. Those are no part of the text.
    let start: Int
    let bytes: [UInt8]

    /// - Parameter isText: Whether NULs at the start are to be skipped.
    init(of file: any OpenFile, size: Int, isText: Bool) throws(DiskError) {
        var start = 0
        var bytes = try file.bytes(in: 0..<min(size, Self.size))
        while isText, bytes.first == 0 {
            start = file.startOfData(from: start)
            let stretch = try file.bytes(in: start..<max(min(start + TextOpening.size, size), start))
            start += stretch.firstIndex { $0 != 0 } ?? stretch.count
            bytes = try file.bytes(in: start..<max(min(start + Self.size, size), start))
        }
        self.start = start
        self.bytes = bytes
    }

    var isComplete: Bool { bytes.count == Self.size }

    /// The digest of the text before the offset `end`, as far as that text lies in the opening.
    func digest(before end: Int) -> Int {
        var digest = Digest()
        bytes.prefix(max(end - start, 0)).withUnsafeBytes { digest.add($0) }
        return digest.value
    }

    /// The digest of a mark whose tail ends at the offset `end`.
    func digest(withTail tail: [UInt8], endingAt end: Int) -> Int {
        let first = (repeatElement(0, count: min(start, Self.size)) + bytes).prefix(min(end, Self.size))
        return Digest(first + tail).value
    }

    /// Returns `false` if the opening alone shows that a file does not have the bytes of a mark.
    func suits(_ mark: Mark) -> Bool { mark.opening == 0 || mark.opening == digest(before: mark.tail.upperBound) }
}

/// The bytes of a plain file, or the unpacked bytes of a compressed one, as of one look.
package struct Content {
    static let tailSize = 256

    package let file: any OpenFile
    var size: Int
    let opening: Opening

    init(of file: any OpenFile, size: Int, isText: Bool) throws(DiskError) {
        self.file = file
        self.size = size
        opening = try Opening(of: file, size: size, isText: isText)
    }

    var hasText: Bool { !opening.bytes.isEmpty }

    /// Enough of the first text to show its encoding and its line endings.
    package var head: [UInt8]? {
        try? file.bytes(in: opening.start..<max(min(opening.start + TextOpening.size, size), opening.start))
    }

    func tail(before end: Int) throws(DiskError) -> [UInt8] {
        let range = max(end - Self.tailSize, 0)..<end
        return try opening.start == 0 && end <= opening.bytes.count
            ? Array(opening.bytes[range]) : file.bytes(in: range)
    }

    /// Whether the file still begins as it did.
    func hasOpening() throws(DiskError) -> Bool {
        try file.bytes(in: opening.start..<opening.start + opening.bytes.count) == opening.bytes
    }

    /// Whether the content has the bytes that a mark knows of.
    func bears(_ mark: Mark) throws(DiskError) -> Bool {
        guard mark.tail.count <= Self.tailSize, (0...mark.tail.upperBound).contains(mark.offset), opening.suits(mark),
            case let tail = try file.bytes(in: mark.tail), tail.count == mark.tail.count
        else { return false }
        return opening.digest(withTail: tail, endingAt: mark.tail.upperBound) == mark.digest
    }

    /// Whether nothing that a mark knows speaks against this content.
    func agrees(with mark: Mark) -> Bool { !mark.knowsContent || (try? bears(mark)) == true }

    /// Whether this begins with all of `other`, going by the first and the last bytes of `other`.
    func begins(with other: Content) -> Bool {
        guard other.hasText, opening.start == other.opening.start, opening.bytes.starts(with: other.opening.bytes),
            let ending = try? other.tail(before: other.size)
        else { return false }
        return ending == (try? tail(before: other.size))
    }

    /// Whether the text after `offset` is more than a repetition of the lines before.
    func holdsSomethingNew(after offset: Int) -> Bool {
        let earlierLines = Set(opening.bytes.prefix(max(offset - opening.start, 0)).split(separator: .newline))
        let laterLines = opening.bytes.dropFirst(max(offset - opening.start, 0)).split(separator: .newline)
        return opening.isComplete || !earlierLines.isSuperset(of: laterLines)
    }
}
