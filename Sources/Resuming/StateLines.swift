import Platform
import Records

/// The lines of a state file, read a piece at a time.
struct StateLines {
    /// Returns the bytes in a range of the file, or fewer at its end.
    typealias Source = (Range<Int>) throws(SystemError) -> [UInt8]

    private static let pieceSize = 64 << 10

    private let source: Source
    /// The offset at which the next line begins.
    private(set) var offset: Int
    /// What has been read after that offset. In the end it is the line that was never finished.
    private(set) var rest: ArraySlice<UInt8> = []
    private var isAtEnd = false

    init(of source: @escaping Source, from offset: Int) {
        self.source = source
        self.offset = offset
    }

    /// The next line, with its newline.
    mutating func next() throws(SystemError) -> ArraySlice<UInt8>? {
        while true {
            if let end = rest.firstIndex(of: .newline) {
                defer { rest = rest[(end + 1)...] }
                offset += end + 1 - rest.startIndex
                return rest[...end]
            }
            guard !isAtEnd else { return nil }
            let start = offset + rest.count
            let piece = try source(start..<start + max(Self.pieceSize, rest.count))
            // A power cut can leave NULs where the last blocks should be.
            let text = piece.prefix { $0 != 0 }
            isAtEnd = piece.isEmpty || text.count < piece.count
            rest = (Array(rest) + text)[...]
        }
    }
}
