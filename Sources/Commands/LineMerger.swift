import Flow
import Pacing
import Platform
import Records
import Units
import Writing

/// Brings the output of several commands into one sink, never mixing them within a line.
final class LineMerger {
    /// Output of the command for the record at `position`.
    private struct Lines: Outgoing {
        let position: Int
        var piece: [UInt8] = []
        var nextPiece: (() -> [UInt8]?)?

        func withPiece<Answer>(_ body: (Bytes) throws -> Answer) rethrows -> Answer { try piece.withUnsafeBytes(body) }

        mutating func makeNextPiece() -> Bool {
            guard let next = nextPiece?() else { return false }
            piece = next
            return true
        }
    }

    private let sink: any Sink
    private lazy var queue: WriteQueue<Lines> = WriteQueue(to: sink) { [unowned self] in resume() }
    private let stamps: StampedFormat?
    private let colours: TerminalColours?
    private let scheduler: any Scheduler
    /// The writer that has passed on part of a line that was too long to hold. Other writers wait until that line ends.
    private weak var owner: AnyObject?
    private var waiters: [() -> Void] = []
    private(set) var error: (any Error)?

    /// Is called when output that had to wait has been written, or a write has failed.
    var onChange: () -> Void = {}

    init(to sink: any Sink, stamps: StampedFormat?, colours: TerminalColours? = nil, on scheduler: any Scheduler) {
        self.colours = colours
        self.sink = sink
        self.stamps = stamps
        self.scheduler = scheduler
    }

    var isIdle: Bool { queue.isEmpty && error == nil }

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
        let wasOwned = owner != nil
        let output = stamped(bytes, arrival: writer.source.arrival, isAtLineStart: !wasOwned)
        owner = bytes.last == .newline ? nil : writer
        queue.append(Lines(position: writer.source.position, piece: output))
        if flush(), wasOwned, owner == nil { wakeWaiters() }
    }

    /// Takes whole lines, even while earlier output still waits. The caller has to bound how much it adds.
    func add(_ lines: [UInt8], from source: (position: Int, arrival: Time)) {
        guard !isReaderGone else { return }
        let wasIdle = isIdle
        let piece = stamped(lines, arrival: source.arrival, isAtLineStart: true)
        queue.append(Lines(position: source.position, piece: piece))
        if wasIdle { _ = flush() }
    }

    /// Writes what `next` returns, a piece at a time as there is room, until it returns `nil`.
    func enqueue(for position: Int, _ next: @escaping () -> [UInt8]?) {
        guard !isReaderGone else { return }
        let wasIdle = isIdle
        queue.append(Lines(position: position, nextPiece: next))
        if wasIdle { _ = flush() }
    }

    /// Makes a last try at finishing a half-written line, and returns the positions of the records whose output has not
    /// all been written.
    func close() -> [Int] {
        guard !isReaderGone, !queue.isEmpty else { return [] }
        let isLineCut = queue.lastByte ?? .newline != .newline && error == nil
        let isPieceFinished = isLineCut && queue.finishRecord { rest in rest.find(.newline).map { $0 + 1 } ?? 0 }
        let left = queue.removeAll()
        return left.dropFirst(isPieceFinished && left[0].nextPiece == nil ? 1 : 0).map(\.position)
    }

    private func stamped(_ bytes: [UInt8], arrival: Time, isAtLineStart: Bool) -> [UInt8] {
        guard stamps != nil || colours != nil else { return bytes }
        var output: [UInt8] = []
        let now = scheduler.now
        for line in bytes.split(separator: .newline, omittingEmptySubsequences: false)
        where line.startIndex < bytes.count {
            let start = output.count
            if isAtLineStart || line.startIndex > 0 {
                stamps?.appendStamps(arrival: arrival, release: now, to: &output)
            }
            colours?.makePlain(start..<output.count, in: &output)
            if let colours { line.withUnsafeBytes(colours.note) }
            output += bytes[line.startIndex..<min(line.endIndex + 1, bytes.count)]
        }
        return output
    }

    /// Writes as much as the sink takes now, and returns whether everything was written.
    private func flush() -> Bool {
        do {
            while !queue.isEmpty {
                if case .blocked = try queue.proceed(sizeOfWrite: sizeOfWholeLines) { return false }
            }
            return true
        } catch {
            self.error = error
            onChange()
            return false
        }
    }

    private func sizeOfWholeLines(in bytes: Bytes) -> Int {
        bytes.prefix(sink.preferredSize).lastIndex(of: .newline).map { $0 + 1 } ?? bytes.count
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
