/// What sets a record's text apart from its bytes.
package final class Syntax: Sendable {
    package static let lines = Syntax(delimiter: [.newline], isTextFile: true)
    static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
    static let markSize = 3

    /// What ends a record; empty for fixed sizes.
    package let delimiter: [UInt8]
    /// Whether the input is taken for a text file, whose byte-order mark and CR before LF are no part of the text.
    package let isTextFile: Bool
    /// The delimiter, if it is a single byte.
    let terminator: UInt8?

    package init(delimiter: [UInt8], isTextFile: Bool = false) {
        self.delimiter = delimiter
        self.isTextFile = isTextFile
        terminator = delimiter.count == 1 ? delimiter[0] : nil
    }

    func isClosed(_ body: Bytes) -> Bool {
        guard let terminator else { return body.hasSuffix(delimiter) }
        return body.count > 0 && body[body.count - 1] == terminator
    }

    func text(of body: Bytes) -> Bytes {
        var end = isClosed(body) ? body.count - delimiter.count : body.count
        if isTextFile, end > 0, body[end - 1] == .carriageReturn { end -= 1 }
        return body.part(0..<end)
    }
}

/// Memory that runs share. Bytes that a run covers never change. The bytes lie in the object itself, so that a short
/// record that has to wait costs one small allocation.
final class Block: ManagedBuffer<(size: Int, syntax: Syntax), UInt8> {
    static func make(size: Int, syntax: Syntax, opening: Bytes = .none) -> Block {
        let block = unsafeDowncast(create(minimumCapacity: size) { _ in (size, syntax) }, to: Block.self)
        block.bytes.copyMemory(from: opening)
        return block
    }

    var syntax: Syntax { header.syntax }

    var bytes: UnsafeMutableRawBufferPointer {
        withUnsafeMutablePointers { UnsafeMutableRawBufferPointer(start: $1, count: $0.pointee.size) }
    }

    subscript(range: Range<Int>) -> Bytes {
        Bytes(rebasing: bytes[range])
    }
}
