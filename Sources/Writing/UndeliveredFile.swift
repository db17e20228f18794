import Messages
import Pacing
import Platform
import Records

/// The file that keeps every record that was not released, so that it can be fed back in. It may be a pipe that stalls.
package final class UndeliveredFile {
    /// How long a pipe may stand still after a signal.
    private static let patience = Duration.milliseconds(200)

    private struct Piece {
        var run: Run
        /// Whether it goes on where the last one stopped, inside a record.
        let isContinuation: Bool
    }

    package let path: String
    package let descriptor: Descriptor
    private let sink: DescriptorSink
    private let loop: EventLoop
    /// Its header has yet to open the file, if that is empty.
    private var table: Table?
    private var queue = Deque<Piece>()
    /// How much of the first piece has been written, and of the earlier pieces of its record.
    private var written = 0
    private var writtenBefore = 0
    /// The last bytes in the file, which tell whether its last record has its delimiter.
    private var ending: [UInt8]
    package private(set) var failure: Failure?
    /// How many records it was given and could not keep.
    package private(set) var unsaved = 0
    /// The signal that came during the wait for it, if one did.
    package private(set) var interruption: Signal?
    /// Is called when it has stalled, caught up or failed.
    package var onChange: () -> Void = {}
    /// Is called with the records that it has taken for good.
    package var onSave: (Run) -> Void = { _ in }

    package init(path: String, table: Table?, on loop: EventLoop) throws(Failure) {
        self.table = table
        self.path = path
        self.loop = loop
        Descriptor.awaitLease(on: path, .append)
        descriptor = try naming("--undelivered: \(path)") { try Descriptor(path: path, .append) }
        sink = DescriptorSink(descriptor, on: loop)
        let size = (try? descriptor.status.size) ?? 0
        ending = (try? Descriptor.ofRegularFile(at: path)?.peek(min(size, 4096), at: max(size - 4096, 0))) ?? []
    }

    package var isStalled: Bool { !queue.isEmpty }

    package func append(_ run: Run, isContinuation: Bool = false) {
        guard failure == nil else {
            unsaved += isContinuation ? 0 : run.count
            return
        }
        if let header = table.take()?.header?.selfDescribing, ending.isEmpty {
            append(Run(copying: header, syntax: run.syntax))
        }
        queue.append(Piece(run: run, isContinuation: isContinuation))
        guard queue.count == 1 else { return queue[queue.count - 1].run.compact() }
        flush()
        if isStalled || failure != nil { onChange() }
    }

    /// For the end of a run: blocks until all has been written, and says whether it has. After one signal a stall is
    /// not waited out, and a second cuts it short.
    package func drain(wasSignalled: Bool) -> Bool {
        var lastProgress = loop.now
        while failure == nil {
            let (before, isUrgent) = ((queue.count, written), wasSignalled || interruption != nil)
            let signal = loop.waitForSignal(
                orRoomIn: descriptor, for: !isStalled ? .zero : isUrgent ? Self.patience : nil)
            interruption = interruption ?? signal
            flush()
            if before != (queue.count, written) { lastProgress = loop.now }
            if isUrgent, signal != nil || isStalled && loop.now - lastProgress >= Self.patience {
                giveUp(because: signal == nil ? "it is not being read" : "interrupted")
            }
            if !isStalled { break }
        }
        return failure == nil
    }

    private func flush() {
        do {
            while !queue.isEmpty, try writeFirst() {
                if let run = queue.popFirst()?.run { onSave(run) }
                writtenBefore += exchange(&written, with: 0)
            }
            guard isStalled else { return }
            sink.whenWritable { [self] in
                flush()
                onChange()
            }
        } catch {
            giveUp(because: "\(error)")
        }
    }

    /// Says whether the whole piece is in the file.
    private func writeFirst() throws(SystemError) -> Bool {
        let piece = queue[0]
        if written == 0, !piece.isContinuation {
            writtenBefore = 0
            let delimiter = piece.run.delimiter
            if !ending.isEmpty, !ending.suffix(delimiter.count).elementsEqual(delimiter) {
                guard
                    try delimiter.withUnsafeBytes({ bytes in Result { () throws(SystemError) in try write(bytes) } })
                        .get() > 0
                else { return false }
            }
        }
        while written < piece.run.size, case let count = try write(piece.run.bytes.part(written..<piece.run.size)),
            count > 0
        {
            written += count
        }
        return written == piece.run.size
    }

    private func write(_ bytes: Bytes) throws(SystemError) -> Int {
        let count = try sink.write(bytes)
        ending = ending.suffix(max(256 - count, 0)) + bytes.prefix(count).suffix(4096)
        return count
    }

    /// Leaves no half record behind, which the next run would take for a whole one.
    private func giveUp(because reason: String) {
        failure = Failure("--undelivered: \(path): \(reason)")
        if var first = queue.popFirst()?.run {
            if let whole = first.removeFirst(records: .max, bytes: written) {
                (written, writtenBefore) = (written - whole.size, 0)
                onSave(whole)
            }
            if written + writtenBefore > 0, (try? descriptor.shorten(by: written + writtenBefore)) == nil,
                sink.writeLast(first.bytes.part(written..<first.firstSize)) == first.firstSize - written
            {
                first.removeFirst(records: 1).map(onSave)
            }
            unsaved += first.count
        }
        while let piece = queue.popFirst() { unsaved += piece.run.count }
    }
}
