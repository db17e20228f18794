import Messages
import Platform
import Records
import Units
import Writing

/// Writes to standard error. A message never blocks the pipeline: bytes that cannot be written yet are buffered, up to
/// a limit.
package final class Console: Messenger, Neighbour {
    private static let mostPending = 64 << 10
    /// Erases to the end of the screen, because a terminal that was narrowed has wrapped the status line.
    private static let erase = "\r\u{1B}[J"

    private let makeSink: () -> any Sink
    private lazy var queue: WriteQueue<[UInt8]> = WriteQueue(to: makeSink()) { [unowned self] in flush() }
    private let isQuiet: Bool
    /// The clock for the times in hints. It is `nil` if nobody is watching, and hints are then not shown.
    private let watcher: (any TimeOfDay)?
    private var topics: Set<String> = []
    /// The number of bytes in the queue.
    private var pending = 0
    private var omitted = 0
    private var isStatusShown = false
    /// Whether a record is partly written to the same pipe or terminal, so that a message would land inside the record.
    private var isRecordUnfinished = false
    private var isLineUnfinished = false
    /// The worst failure so far.
    package private(set) var exitStatus = ExitStatus.success

    /// A line that stays below everything else on a terminal.
    package var statusLine: String? {
        didSet { if statusLine == nil { hideStatus() } else { showStatus() } }
    }

    package init(isQuiet: Bool, watcher: (any TimeOfDay)? = nil, sink: @escaping @autoclosure () -> any Sink) {
        self.isQuiet = isQuiet
        self.watcher = watcher
        makeSink = sink
    }

    package func notice(_ message: String) {
        if !isQuiet { print(message.asMessage) }
    }

    package func warn(_ message: String) {
        print(message.asMessage)
    }

    package func hint(_ message: String, on topic: String, until: Time?) {
        guard let watcher, topics.insert(topic).inserted else { return }
        notice(message + (until.map { " until \(watcher.spelled($0))" } ?? ""))
    }

    package func report(_ failure: Failure) {
        exitStatus = max(exitStatus, failure.status)
        print(failure.message.asMessage)
    }

    package func print(_ text: String) {
        print(Array(text.utf8))
    }

    package func print(_ bytes: [UInt8]) {
        guard pending < Self.mostPending else {
            omitted += 1
            return
        }
        hideStatus()
        isLineUnfinished = bytes.last != .newline
        write(bytes)
        showStatus()
    }

    package var hasPending: Bool { pending > 0 }

    /// Writes what is left before the program ends or stops, waiting at most `patience` at a time for the reader.
    package func drain(patience: Time?) {
        isRecordUnfinished = false
        flush()
        while hasPending, queue.sink.waitUntilWritable(for: patience) { flush() }
    }

    // MARK: Sharing a pipe or terminal with the records

    package func yieldToRecords() -> Bool {
        hideStatus()
        flush()
        return isRecordUnfinished || !hasPending
    }

    package func resume(afterWriting count: Int, of bytes: Bytes) {
        guard count > 0 else { return }
        isRecordUnfinished = count < bytes.count
        isLineUnfinished = bytes[count - 1] != .newline
        flush()
        showStatus()
    }

    func hideStatus() {
        guard isStatusShown else { return }
        isStatusShown = false
        write(Array(Self.erase.utf8))
    }

    /// Stops showing the status line without erasing it, because another program has written there.
    func surrenderStatus() {
        isStatusShown = false
        statusLine = nil
    }

    private func showStatus() {
        guard let statusLine, !hasPending, !isRecordUnfinished, !isLineUnfinished else { return }
        isStatusShown = true
        write(Array("\r\(statusLine)\u{1B}[J\r".utf8))
    }

    private func write(_ bytes: [UInt8]) {
        guard !bytes.isEmpty else { return }
        pending += bytes.count
        queue.append(bytes)
        flush()
    }

    private func flush() {
        while hasPending, !isRecordUnfinished {
            do {
                guard case .finished(let message) = try queue.proceed() else { return }
                pending -= message.count
            } catch {
                // If stderr itself fails there is nobody left to tell.
                queue.removeAll()
                pending = 0
            }
            if !hasPending, case let count = exchange(&omitted, with: 0), count > 0 {
                write(Array("\(count.counting("message")) left out, because stderr was not being read".asMessage.utf8))
            }
        }
    }
}

extension Console {
    /// Makes the console for this process's standard error.
    package convenience init(isQuiet: Bool, on loop: EventLoop) {
        self.init(
            isQuiet: isQuiet, watcher: Descriptor.standardError.isTerminal ? WallClock(for: loop) : nil,
            sink: DescriptorSink(.standardError, on: loop))
    }
}
