import Messages
import Pacing
import Platform
import Records
import Units

/// The file that keeps every record that was not released, so that the records can be fed back in. The file may be a
/// pipe whose reader stalls.
package final class UndeliveredFile {
    /// How long to wait, after a signal, for a pipe that accepts nothing.
    private static let patience = Time.milliseconds(200)

    private struct Piece: Outgoing {
        enum Kind {
            case records
            /// More of the record that the previous piece began.
            case continuation
            /// A header or a missing delimiter, which is no record.
            case layout
        }

        var parcel: Parcel
        let kind: Kind

        func withPiece<Answer>(_ body: (Bytes) throws -> Answer) rethrows -> Answer {
            try withExtendedLifetime(parcel) { try body(parcel.bytes) }
        }
    }

    package let file: AppendedFile
    private let loop: EventLoop
    /// The table whose header is written first if the file is empty. It is `nil` once a record has been appended.
    private var table: Table?
    private lazy var queue: WriteQueue<Piece> = WriteQueue(to: file) { [unowned self] in
        flush()
        onChange()
    }
    /// How many bytes of the first piece's record were written as part of earlier pieces.
    private var writtenBefore = 0
    /// The last bytes in the file, which tell whether its last record has its delimiter.
    private var lastBytes: [UInt8] = []
    private var lastCheck: Time?
    package private(set) var failure: Failure?
    /// How many records were appended but could not be saved.
    package private(set) var unsaved = 0
    /// The first signal that arrived while `drain` was waiting for the file, if any.
    package private(set) var interruption: Signal?
    /// Is called when a file that had stalled has taken more, or has failed.
    package var onChange: () -> Void = {}
    private var saved: [Parcel] = []

    package init(path: String, table: Table?, on loop: EventLoop, console: any Messenger) throws(Failure) {
        self.table = table
        self.loop = loop
        file = try AppendedFile(path: path, option: "--undelivered", on: loop, console: console)
        noteLastBytes()
    }

    package var path: String { file.path }
    package var isStalled: Bool { !queue.isEmpty }

    package func append(_ parcel: Parcel, isContinuation: Bool = false) {
        guard failure == nil else {
            unsaved += isContinuation ? 0 : parcel.count
            return
        }
        let wasStalled = isStalled
        file.layout.delimiter = parcel.delimiter
        if let header = table.take()?.header?.selfDescribing {
            file.layout.header = header
            // A file that has been rotated before its first record gets the header as it is reopened.
            if (try? file.follow()) == true { noteLastBytes() }
            if lastBytes.isEmptyText {
                queue.append(Piece(parcel: Parcel(copying: file.leadIn, syntax: parcel.syntax), kind: .layout))
            }
        }
        var piece = Piece(parcel: parcel, kind: isContinuation ? .continuation : .records)
        if wasStalled { piece.parcel.compact() }
        queue.append(piece)
        if !wasStalled { flush() }
    }

    /// The records that have been written completely since the last call.
    package func takeSaved() -> [Parcel] { exchange(&saved, with: []) }

    /// Blocks at the end of a run until everything has been written, and returns whether that succeeded. After one
    /// signal it gives up on a stalled pipe. After a second signal it gives up at once.
    package func drain(wasSignalled: Bool) -> Bool {
        var lastProgress = loop.now
        while failure == nil {
            let before = (queue.items.count, queue.written)
            let isUrgent = wasSignalled || interruption != nil
            let longestStall: Time? = isUrgent ? Self.patience : nil
            let signal = loop.waitForSignal(orRoomIn: file.descriptor, for: isStalled ? longestStall : Time.zero)
            interruption = interruption ?? signal
            flush()
            if before != (queue.items.count, queue.written) { lastProgress = loop.now }
            let hasStalledTooLong = isUrgent && isStalled && loop.now - lastProgress >= Self.patience
            if isUrgent, signal != nil || hasStalledTooLong {
                giveUp(because: signal == nil ? "it is not being read" : "interrupted")
            }
            if !isStalled { break }
        }
        return failure == nil
    }

    private func flush() {
        do {
            // The check after a write is enough to lose nothing. This one keeps records out of a file that has been
            // rotated in the meantime, and is not worth its time in a stream of writes.
            if isStalled, queue.written == 0, lastCheck.map({ loop.now - $0 > .milliseconds(1) }) != false {
                try followName()
            }
            while isStalled, try writeFirst() { try followName() }
        } catch {
            giveUp(because: "\(error)")
        }
    }

    private func followName() throws(SystemError) {
        lastCheck = loop.now
        if try file.follow() { noteLastBytes() }
    }

    private func noteLastBytes() {
        let size = file.size
        lastBytes = file.peek(max(size - 4096, 0)..<size) ?? []
    }

    /// Writes as much of the first piece as fits, and returns whether the whole piece is now in the file.
    private func writeFirst() throws -> Bool {
        if queue.written == 0, queue.items[0].kind == .records {
            writtenBefore = 0
            let syntax = queue.items[0].parcel.syntax
            if !lastBytes.isEmpty, !lastBytes.withUnsafeBytes(syntax.isClosed) {
                queue.prepend(Piece(parcel: Parcel(copying: syntax.delimiter, syntax: syntax), kind: .layout))
            }
        }
        guard case .finished(let piece) = try queue.proceed() else { return false }
        piece.withPiece { lastBytes = lastBytes.suffix(max(256 - $0.count, 0)) + $0.suffix(4096) }
        guard piece.kind != .layout else { return true }
        saved.append(piece.parcel)
        writtenBefore += piece.parcel.size
        return true
    }

    /// Stops saving records. A partly written record is removed or completed, because the next run would mistake it for
    /// a whole record.
    private func giveUp(because reason: String) {
        failure = file.failure(reason)
        guard isStalled else { return }
        var first = queue.items[0]
        var whole = [first.parcel.removeFirst(records: .max, bytes: queue.written)].compactMap { $0 }
        let cut = queue.written - whole.size
        let torn = cut + (whole.isEmpty ? writtenBefore : 0)
        if torn > 0, (try? file.takeBack(torn)) == nil {
            let size = first.parcel.firstSize
            queue.finishRecord { _ in size - cut }
            if queue.written == whole.size + size, let record = first.parcel.removeFirst(records: 1) {
                whole.append(record)
            }
        }
        if first.kind != .layout { saved += whole }
        for piece in [first] + queue.removeAll().dropFirst() where piece.kind != .layout {
            unsaved += piece.parcel.count
        }
    }
}
