import Flow
import Messages
import Pacing
import Platform
import Units
import Writing

/// Writes results to a sink, one whole result after another, without ever blocking.
final class ResultWriter {
    private struct Entry {
        var text: ResultText
        let onEnd: (_ isWritten: Bool) -> Void
    }

    /// How many pieces are written before signals and timers get their turn.
    private static let piecesAtOnce = 64
    /// How long a reader may take nothing before a run that has been told to end gives up on it.
    private static let patience = Time.milliseconds(200)

    private let sink: any Sink
    private let scheduler: any Scheduler
    private let explain: (any Error) -> Ending
    /// The file from which half a result is removed again.
    private let file: AppendedFile?
    /// Whether the file is checked before and after each result.
    private let followsName: Bool
    private var queue = Deque<Entry>()
    private var piece: ArraySlice<UInt8> = []
    /// How many bytes of the first result have been written.
    private var written = 0
    private var isProceeding = false
    private var hasGivenUp = false
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.resume() }

    private(set) var condition = OutputCondition.ready
    var onChange: () -> Void = {}

    /// - Parameter explain: Says how an error of the sink ends the run.
    init(
        to sink: any Sink, file: AppendedFile? = nil, followsName: Bool = false, on scheduler: any Scheduler,
        explain: @escaping (any Error) -> Ending
    ) {
        self.sink = sink
        self.file = file
        self.followsName = followsName
        self.scheduler = scheduler
        self.explain = explain
    }

    /// - Parameter onEnd: Is told whether the whole result has been written. The call may come before this one returns.
    func write(_ text: ResultText, then onEnd: @escaping (_ isWritten: Bool) -> Void = { _ in }) {
        guard !hasGivenUp else { return onEnd(false) }
        queue.append(Entry(text: text, onEnd: onEnd))
        guard condition == .ready else { return }
        proceed()
        if condition != .ready { onChange() }
    }

    /// Blocks at the end of a run until everything has been written.
    /// - Parameter mayWait: Says whether to go on waiting for a reader that takes nothing.
    func drain(while mayWait: () -> Bool) {
        while !queue.isEmpty {
            if condition == .stalled, !sink.waitUntilWritable(for: Self.patience), !mayWait() {
                // Half a result is of no use to the reader.
                if written > 0, queue[0].text.isAtEnd, piece.withUnsafeBytes(sink.writeLast) == piece.count {
                    queue.popFirst()?.onEnd(true)
                }
                return giveUp()
            }
            proceed()
        }
    }

    private func resume() {
        proceed()
        onChange()
    }

    private func proceed() {
        guard !hasGivenUp, !exchange(&isProceeding, with: true) else { return }
        defer { isProceeding = false }
        do {
            for _ in 0..<Self.piecesAtOnce where !queue.isEmpty {
                try writePiece()
                guard piece.isEmpty else {
                    condition = .stalled
                    return sink.whenWritable { [self] in resume() }
                }
            }
            condition = queue.isEmpty ? .ready : .slow
            if !queue.isEmpty { alarm.set(for: scheduler.now) }
        } catch {
            condition = .broken(explain(error))
            if written > 0 { try? file?.takeBack(written) }
            giveUp()
        }
    }

    /// Writes the next piece of the first result, as far as the sink has room.
    private func writePiece() throws {
        if followsName, written == 0 { try file?.follow() }
        if piece.isEmpty { piece = try queue[0].text.takePiece()[...] }
        while !piece.isEmpty, case let count = try piece.withUnsafeBytes(sink.write), count > 0 {
            piece = piece.dropFirst(count)
            written += count
        }
        guard piece.isEmpty, queue[0].text.isAtEnd else { return }
        written = 0
        if followsName { try file?.follow() }
        queue.popFirst()?.onEnd(true)
    }

    private func giveUp() {
        hasGivenUp = true
        while let entry = queue.popFirst() { entry.onEnd(false) }
    }
}
