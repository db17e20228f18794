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

    private struct Piece {
        var parcel: Parcel
        /// Whether this piece continues a record that the previous piece began.
        let isContinuation: Bool
    }

    package let file: AppendedFile
    private let loop: EventLoop
    /// The table whose header is written first if the file is empty. It is `nil` once a record has been appended.
    private var table: Table?
    private var queue = Deque<Piece>()
    /// How many bytes of the first piece have been written.
    private var written = 0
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
        file.layout.delimiter = parcel.delimiter
        if let header = table.take()?.header?.selfDescribing {
            file.layout.header = header
            // A file that has been rotated before its first record gets the header as it is reopened.
            if (try? file.follow()) == true { noteLastBytes() }
            if lastBytes.isEmptyText {
                append(Parcel(copying: file.opening, syntax: parcel.syntax), isContinuation: true)
            }
        }
        queue.append(Piece(parcel: parcel, isContinuation: isContinuation))
        guard queue.count == 1 else { return queue[queue.count - 1].parcel.compact() }
        flush()
    }

    /// The records that have been written completely since the last call.
    package func takeSaved() -> [Parcel] { exchange(&saved, with: []) }

    /// Blocks at the end of a run until everything has been written, and returns whether that succeeded. After one
    /// signal it gives up on a stalled pipe. After a second signal it gives up at once.
    package func drain(wasSignalled: Bool) -> Bool {
        var lastProgress = loop.now
        while failure == nil {
            let before = (queue.count, written)
            let isUrgent = wasSignalled || interruption != nil
            let longestStall: Time? = isUrgent ? Self.patience : nil
            let signal = loop.waitForSignal(orRoomIn: file.descriptor, for: isStalled ? longestStall : Time.zero)
            interruption = interruption ?? signal
            flush()
            if before != (queue.count, written) { lastProgress = loop.now }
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
            if !queue.isEmpty, written == 0, lastCheck.map({ loop.now - $0 > .milliseconds(1) }) != false {
                try followName()
            }
            while !queue.isEmpty, try writeFirst() {
                try followName()
                if let parcel = queue.popFirst()?.parcel { saved.append(parcel) }
                writtenBefore += exchange(&written, with: 0)
            }
            guard isStalled else { return }
            file.whenWritable { [self] in
                flush()
                onChange()
            }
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
    private func writeFirst() throws(SystemError) -> Bool {
        let piece = queue[0]
        if written == 0, !piece.isContinuation {
            writtenBefore = 0
            let delimiter = piece.parcel.delimiter
            if !lastBytes.isEmpty, !lastBytes.suffix(delimiter.count).elementsEqual(delimiter) {
                guard
                    try delimiter.withUnsafeBytes({ bytes in Result { () throws(SystemError) in try write(bytes) } })
                        .get() > 0
                else { return false }
            }
        }
        while written < piece.parcel.size,
            case let count = try write(piece.parcel.bytes.part(written..<piece.parcel.size)),
            count > 0
        {
            written += count
        }
        return written == piece.parcel.size
    }

    private func write(_ bytes: Bytes) throws(SystemError) -> Int {
        let count = try file.write(bytes)
        lastBytes = lastBytes.suffix(max(256 - count, 0)) + bytes.prefix(count).suffix(4096)
        return count
    }

    /// Stops saving records. A partly written record is removed or completed, because the next run would mistake it for
    /// a whole record.
    private func giveUp(because reason: String) {
        failure = file.failure(reason)
        if var first = queue.popFirst()?.parcel {
            if let whole = first.removeFirst(records: .max, bytes: written) {
                written -= whole.size
                writtenBefore = 0
                saved.append(whole)
            }
            if written + writtenBefore > 0, (try? file.takeBack(written + writtenBefore)) == nil,
                file.writeLast(first.bytes.part(written..<first.firstSize)) == first.firstSize - written
            {
                if let completed = first.removeFirst(records: 1) { saved.append(completed) }
            }
            unsaved += first.count
        }
        while let piece = queue.popFirst() { unsaved += piece.parcel.count }
    }
}
