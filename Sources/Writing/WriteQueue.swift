import Pacing
import Platform
import Records

/// Something that is written as a whole, such as a message, a release or a result. It may be made a piece at a time.
package protocol Outgoing {
    /// Lends out the piece that is being written.
    func withPiece<Answer>(_ body: (Bytes) throws -> Answer) rethrows -> Answer
    /// Moves on to the next piece, and returns `false` if there is none.
    mutating func makeNextPiece() throws -> Bool
}

extension Outgoing {
    package func makeNextPiece() -> Bool { false }
}

extension [UInt8]: Outgoing {
    package func withPiece<Answer>(_ body: (Bytes) throws -> Answer) rethrows -> Answer { try withUnsafeBytes(body) }
}

/// What waits to be written to one sink, in order. The queue never blocks: when the sink is full, the queue remembers its
/// place, and calls its owner once there is room.
package final class WriteQueue<Item: Outgoing> {
    package enum WriteResult {
        /// The first item has been written whole, and has left the queue.
        case finished(Item)
        /// A piece has been written, and the first item has another.
        case advanced
        /// The sink is full.
        case blocked
        /// The owner has allowed no further bytes, and will not be called.
        case withheld
    }

    package let sink: any Sink
    package private(set) var items = Deque<Item>()
    /// How many bytes of the first item have been written.
    package private(set) var written = 0
    /// The last byte that the sink has taken.
    package private(set) var lastByte: UInt8?
    private var placeInPiece = 0
    private let onRoom: () -> Void

    /// - Parameter onRoom: Is called when a sink that was full has room again.
    package init(to sink: any Sink, onRoom: @escaping () -> Void) {
        self.sink = sink
        self.onRoom = onRoom
    }

    package var isEmpty: Bool { items.isEmpty }

    package func append(_ item: consuming Item) { items.append(item) }

    /// Puts an item before the first, of which nothing may have been written.
    package func prepend(_ item: Item) { items.prepend(item) }

    /// Writes the present piece of the first item, as far as the sink has room. The queue must not be empty.
    /// - Parameter sizeOfWrite: Is shown the rest of the piece, and says how many bytes the next write may have.
    package func proceed(sizeOfWrite: (Bytes) -> Int = \.count) throws -> WriteResult {
        let problem: WriteResult? = try items[0].withPiece { piece in
            while placeInPiece < piece.count {
                let rest = piece.part(placeInPiece..<piece.count)
                guard case let size = sizeOfWrite(rest), size > 0 else { return .withheld }
                let count = try sink.write(rest.part(0..<size))
                note(count, writtenOf: rest)
                guard count > 0 else { return .blocked }
            }
            return nil
        }
        if case .blocked = problem { sink.whenWritable(onRoom) }
        if let problem { return problem }
        placeInPiece = 0
        guard try !items[0].makeNextPiece(), let item = items.popFirst() else { return .advanced }
        written = 0
        return .finished(item)
    }

    /// Makes one last attempt to write the rest of a partly written record, because half a record is of no use to the
    /// reader. Returns whether that has completed the present piece.
    /// - Parameter restOfRecord: Is shown the rest of the piece, and says how many of those bytes belong to the record.
    @discardableResult
    package func finishRecord(restOfRecord: (Bytes) -> Int = \.count) -> Bool {
        items[0].withPiece { piece in
            let rest = piece.part(placeInPiece..<piece.count)
            if case let size = restOfRecord(rest), size > 0 {
                sink.stretch(by: size)
                note((try? sink.write(rest.part(0..<size))) ?? 0, writtenOf: rest)
            }
            return placeInPiece == piece.count
        }
    }

    /// Gives up on all items, and returns them.
    @discardableResult
    package func removeAll() -> [Item] {
        (written, placeInPiece) = (0, 0)
        return (0..<items.count).compactMap { _ in items.popFirst() }
    }

    private func note(_ count: Int, writtenOf bytes: Bytes) {
        placeInPiece += count
        written += count
        if count > 0 { lastByte = bytes[count - 1] }
    }
}
