import Platform
import Records

/// Finds out how much of one file an edited copy still holds. The copy may have further lines anywhere.
enum LineComparison {
    static let pieceSize = 256 << 10

    /// The offset in `original` up to which the lines in `range` are all in `copy`, in the same order.
    static func end(
        ofLinesIn range: Range<Int>, of original: Descriptor, thatAreIn copy: Descriptor, by delimiter: [UInt8]
    )
        throws(SystemError) -> Int
    {
        var wanted = Lines(of: original, in: range, terminator: delimiter.last ?? .newline)
        var offered = Lines(of: copy, in: 0..<Int.max, terminator: delimiter.last ?? .newline)
        var end = range.lowerBound
        while let line = try wanted.next() {
            while case let other = try offered.next(), other?.digest != line.digest {
                if other == nil { return end }
            }
            end += line.size
        }
        return end
    }

    /// Reads a file as the digests of its lines, so that a line of any length takes little memory.
    private struct Lines {
        private let file: Descriptor
        private let terminator: UInt8
        private var unread: Range<Int>
        private var piece: ArraySlice<UInt8> = []

        init(of file: Descriptor, in range: Range<Int>, terminator: UInt8) {
            self.file = file
            self.terminator = terminator
            unread = range
        }

        mutating func next() throws(SystemError) -> (digest: Int, size: Int)? {
            var digest = Digest()
            var size = 0
            while true {
                if piece.isEmpty {
                    piece = try file.peek(min(unread.count, pieceSize), at: unread.lowerBound)[...]
                    unread = unread.dropFirst(piece.count)
                }
                let end = piece.firstIndex(of: terminator)
                let part = piece[..<(end.map { $0 + 1 } ?? piece.endIndex)]
                part.withUnsafeBytes { digest.add($0) }
                size += part.count
                piece = piece[part.endIndex...]
                if end != nil || part.isEmpty { return size == 0 ? nil : (digest.value, size) }
            }
        }
    }
}
