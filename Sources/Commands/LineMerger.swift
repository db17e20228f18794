import Flow
import Pacing
import Platform
import Records
import Writing

/// Brings the output of several commands into one sink, never mixing them within a line.
final class LineMerger {
    private let sink: any Sink
    private var stamps: StampedFormat?
    private let scheduler: any Scheduler
    private var pending: ArraySlice<UInt8> = []
    /// The writer that has passed on part of a line that was too long to hold. Other writers wait until that line ends.
    private weak var owner: AnyObject?
    private var waiters: [() -> Void] = []
    private var queued = Deque<(position: Int, next: () -> [UInt8]?)>()
    /// The position of the record whose output is in `pending`.
    private var position = 0
    /// Whether the sink has taken only part of a line.
    private var isLineCut = false
    private(set) var error: (any Error)?

    /// Is called when output that had to wait has been written, or a write has failed.
    var onChange: () -> Void = {}

    init(to sink: any Sink, stamps: StampedFormat?, on scheduler: any Scheduler) {
        self.sink = sink
        self.stamps = stamps
        self.scheduler = scheduler
    }

    var isIdle: Bool { pending.isEmpty && error == nil }

    /// Output for a reader who has left is thrown away, so that commands can finish.
    private var isReaderGone: Bool { (error as? SystemError)?.isReaderGone == true }

    func isOpen(to writer: AnyObject) -> Bool { isReaderGone || isIdle && (owner == nil || owner === writer) }
    func isInsideLine(of writer: AnyObject) -> Bool { owner === writer }

    func whenOpen(_ action: @escaping () -> Void) {
        waiters.append(action)
    }

    /// Takes whole lines, or a piece of one long line. `isOpen(to:)` must be true for the writer.
    func put(_ bytes: [UInt8], from writer: CommandOutput) {
        guard !isReaderGone else { return }
        position = writer.source.position
        let wasOwned = owner != nil
        var output: [UInt8] = []
        var isAtLineStart = !wasOwned
        let now = scheduler.now
        for line in bytes.split(separator: .newline, omittingEmptySubsequences: false)
        where line.startIndex < bytes.count {
            if isAtLineStart { stamps?.appendStamps(arrival: writer.source.arrival, release: now, to: &output) }
            output += bytes[line.startIndex..<min(line.endIndex + 1, bytes.count)]
            isAtLineStart = true
        }
        owner = bytes.last == .newline ? nil : writer
        pending = output[...]
        if flush(), wasOwned, owner == nil { wakeWaiters() }
    }

    /// Writes what `next` returns, a piece at a time as there is room, until it returns `nil`.
    func enqueue(for position: Int, _ next: @escaping () -> [UInt8]?) {
        queued.append((position, next))
        if isIdle { _ = flush() }
    }

    /// Makes a last try at finishing a half-written line, and returns the positions of the records whose output has not
    /// all been written.
    func close() -> [Int] {
        guard !isReaderGone else { return [] }
        if isLineCut, error == nil, let end = pending.firstIndex(of: .newline) {
            pending = pending.dropFirst(pending[...end].withUnsafeBytes(sink.writeLast))
        }
        return (pending.isEmpty ? [] : [position]) + (0..<queued.count).map { queued[$0].position }
    }

    /// Writes as much as the sink takes now, and returns whether everything was written.
    private func flush() -> Bool {
        while !pending.isEmpty || !queued.isEmpty {
            guard !pending.isEmpty else {
                if let piece = queued[0].next() {
                    pending = piece[...]
                    position = queued[0].position
                } else {
                    _ = queued.popFirst()
                }
                continue
            }
            let window = pending.prefix(sink.preferredSize)
            let piece = window.lastIndex(of: .newline).map { window[...$0] } ?? pending
            do {
                let written = try piece.withUnsafeBytes(sink.write)
                if written > 0 { isLineCut = pending[pending.startIndex + written - 1] != .newline }
                pending = pending.dropFirst(written)
                guard written < piece.count else { continue }
                sink.whenWritable { [self] in resume() }
            } catch {
                self.error = error
                onChange()
            }
            return false
        }
        return true
    }

    private func resume() {
        guard flush() || isReaderGone else { return }
        onChange()
        wakeWaiters()
    }

    private func wakeWaiters() {
        for waiter in exchange(&waiters, with: []) { waiter() }
    }
}
