/// What sets a record's text apart from its bytes.
package struct Syntax: Equatable, Sendable {
    /// What ends a record; empty for fixed sizes.
    package var delimiter: [UInt8]
    /// Whether the input is taken for a text file, whose byte-order mark and CR before LF are no part of the text.
    package var isTextFile: Bool

    package init(delimiter: [UInt8], isTextFile: Bool = false) {
        self.delimiter = delimiter
        self.isTextFile = isTextFile
    }

    package static let lines = Syntax(delimiter: [.newline], isTextFile: true)
    static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
}

/// Memory that runs share. Bytes that a run covers never change.
final class Block {
    let bytes: UnsafeMutableRawBufferPointer
    let syntax: Syntax

    init(capacity: Int, syntax: Syntax, opening: Bytes = Bytes(start: nil, count: 0)) {
        bytes = .allocate(byteCount: capacity, alignment: 8)
        bytes.copyMemory(from: opening)
        self.syntax = syntax
    }

    deinit { bytes.deallocate() }

    subscript(range: Range<Int>) -> Bytes {
        Bytes(rebasing: bytes[range])
    }
}
