import Platform

/// Bytes that can be read in any order, and may be too many for the memory.
package protocol StoredBytes: AnyObject {
    func read(_ range: Range<Int>) throws(SystemError) -> [UInt8]
}

/// The bytes of one result. They are made a piece at a time, so that a result can have any size.
package struct ResultText {
    package enum Part {
        case bytes([UInt8])
        /// Stored bytes, of which each piece goes through `convert`. A conversion that returns nothing serves to
        /// examine the bytes.
        case stored(
            any StoredBytes, Range<Int>, pieceSize: Int = ResultText.pieceSize, convert: ([UInt8]) -> [UInt8] = { $0 })
        /// Parts that can be chosen only when the parts before them have been made.
        case later(() throws -> [Part])
    }

    /// It is a multiple of three, so that each piece can be encoded in base64 by itself.
    package static let pieceSize = 48 << 10

    /// The parts that are left, the next one last.
    private var parts: [Part]

    package init(_ parts: [Part]) {
        self.parts = parts.reversed()
    }

    var isAtEnd: Bool { parts.isEmpty }

    /// Does a bounded amount of work, and returns the bytes that this has made, which may be none. A short result comes
    /// in one piece.
    mutating func takePiece() throws -> [UInt8] {
        var piece: [UInt8] = []
        var bytesRead = 0
        while max(piece.count, bytesRead) < Self.pieceSize, let part = parts.popLast() {
            switch part {
            case .bytes(let bytes):
                if piece.isEmpty { piece = bytes } else { piece += bytes }
            case .stored(let store, let range, let size, let convert):
                piece += convert(try store.read(range.prefix(size)))
                bytesRead += min(range.count, size)
                if range.count > size {
                    parts.append(.stored(store, range.dropFirst(size), pieceSize: size, convert: convert))
                }
            case .later(let choose):
                parts += try choose().reversed()
            }
        }
        return piece
    }
}
