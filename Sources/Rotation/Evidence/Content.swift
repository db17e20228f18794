import Records

/// The first bytes of a file's text.
package struct Beginning {
    package static let size = Mark.sizeOfBeginning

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
            let stretch = try file.bytes(in: start..<max(min(start + TextBeginning.size, size), start))
            start += stretch.firstIndex { $0 != 0 } ?? stretch.count
            bytes = try file.bytes(in: start..<max(min(start + Self.size, size), start))
        }
        self.start = start
        self.bytes = bytes
    }

    var isComplete: Bool { bytes.count == Self.size }

    /// The digest of the text before the offset `end`, as far as that text lies in the beginning.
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

    /// Returns `false` if the beginning alone shows that a file does not have the bytes of a mark.
    func suits(_ mark: Mark) -> Bool { mark.beginning == 0 || mark.beginning == digest(before: mark.tail.upperBound) }
}

/// The bytes of a plain file, or the unpacked bytes of a compressed one, as of one look.
package struct Content {
    static let tailSize = 256

    package let file: any OpenFile
    var size: Int
    let beginning: Beginning

    init(of file: any OpenFile, size: Int, isText: Bool) throws(DiskError) {
        self.file = file
        self.size = size
        beginning = try Beginning(of: file, size: size, isText: isText)
    }

    var hasText: Bool { !beginning.bytes.isEmpty }

    /// Enough of the first text to show its encoding and its line endings.
    package var head: [UInt8]? {
        try? file.bytes(in: beginning.start..<max(min(beginning.start + TextBeginning.size, size), beginning.start))
    }

    func tail(before end: Int) throws(DiskError) -> [UInt8] {
        let range = max(end - Self.tailSize, 0)..<end
        return try beginning.start == 0 && end <= beginning.bytes.count
            ? Array(beginning.bytes[range]) : file.bytes(in: range)
    }

    /// Whether the file still begins as it did.
    func hasSameBeginning() throws(DiskError) -> Bool {
        try file.bytes(in: beginning.start..<beginning.start + beginning.bytes.count) == beginning.bytes
    }

    /// Whether the content has the bytes that a mark knows of.
    func bears(_ mark: Mark) throws(DiskError) -> Bool {
        guard mark.tail.count <= Self.tailSize, (0...mark.tail.upperBound).contains(mark.offset), beginning.suits(mark),
            case let tail = try file.bytes(in: mark.tail), tail.count == mark.tail.count
        else { return false }
        return beginning.digest(withTail: tail, endingAt: mark.tail.upperBound) == mark.digest
    }

    /// Whether nothing that a mark knows speaks against this content.
    func agrees(with mark: Mark) -> Bool { !mark.knowsContent || (try? bears(mark)) == true }

    /// Whether this begins with all of `other`, going by the first and the last bytes of `other`.
    func begins(with other: Content) -> Bool {
        guard other.hasText, beginning.start == other.beginning.start,
            beginning.bytes.starts(with: other.beginning.bytes),
            let ending = try? other.tail(before: other.size)
        else { return false }
        return ending == (try? tail(before: other.size))
    }

    /// Whether the text after `offset` is more than a repetition of the lines before.
    func holdsSomethingNew(after offset: Int) -> Bool {
        let earlierLines = Set(beginning.bytes.prefix(max(offset - beginning.start, 0)).split(separator: .newline))
        let laterLines = beginning.bytes.dropFirst(max(offset - beginning.start, 0)).split(separator: .newline)
        return beginning.isComplete || !earlierLines.isSuperset(of: laterLines)
    }
}
