import Flow
import Messages
import Pacing
import Platform
import Records
import Units
import Writing

/// Writes results to a sink, one whole result after another, without ever blocking.
final class ResultWriter {
    private struct Entry: Outgoing {
        var text: ResultText
        var piece: [UInt8] = []
        let onEnd: (_ isWritten: Bool) -> Void

        func withPiece<Answer>(_ body: (Bytes) throws -> Answer) rethrows -> Answer { try piece.withUnsafeBytes(body) }

        mutating func makeNextPiece() throws -> Bool {
            guard !text.isAtEnd else { return false }
            piece = try text.takePiece()
            return true
        }
    }

    /// How many pieces are written before signals and timers get their turn.
    private static let piecesAtOnce = 64
    /// How long a reader may take nothing before a run that has been told to end gives up on it.
    private static let patience = Time.milliseconds(200)

    private let sink: any Sink
    /// The sink, if it always has room.
    private var readySink: ReadySink?
    private let scheduler: any Scheduler
    private let explain: (any Error) -> Ending
    /// The file from which half a result is removed again.
    private let file: AppendedFile?
    /// Whether the file is checked before and after each result.
    private let followsName: Bool
    private lazy var queue: WriteQueue<Entry> = WriteQueue(to: sink) { [unowned self] in resume() }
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

    convenience init(toReady sink: ReadySink, on scheduler: any Scheduler, explain: @escaping (any Error) -> Ending) {
        self.init(to: sink, on: scheduler, explain: explain)
        readySink = sink
    }

    var breakdown: Ending? { if case .broken(let ending) = condition { ending } else { nil } }

    /// - Parameter onEnd: Is told whether the whole result has been written. The call may come before this one returns.
    func write(_ text: ResultText, then onEnd: @escaping (_ isWritten: Bool) -> Void = { _ in }) {
        guard !hasGivenUp else { return onEnd(false) }
        var text = text
        if let sink = readySink, queue.isEmpty {
            // Most results are one piece, and a sink that always has room spares them the queue.
            do {
                if case let piece = try text.takePiece(), !piece.isEmpty { _ = try piece.withUnsafeBytes(sink.write) }
                if text.isAtEnd { return onEnd(true) }
            } catch {
                breakDown(because: error)
                onEnd(false)
                return onChange()
            }
        }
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
                let isFinished = queue.written > 0 && queue.items[0].text.isAtEnd && queue.finishRecord()
                return giveUp(sparingFirst: isFinished)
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
            for _ in 0..<Self.piecesAtOnce {
                guard !queue.isEmpty else { break }
                guard try writePiece() else {
                    condition = .stalled
                    return
                }
            }
            condition = queue.isEmpty ? .ready : .slow
            if !queue.isEmpty { alarm.set(for: scheduler.now) }
        } catch {
            breakDown(because: error)
        }
    }

    private func breakDown(because error: any Error) {
        condition = .broken(explain(error))
        if queue.written > 0 { try? file?.takeBack(queue.written) }
        giveUp()
    }

    /// Writes the next piece of the first result, and returns whether the sink had room for the whole piece.
    private func writePiece() throws -> Bool {
        // A result begins with an empty piece, so its text is made only when its turn has come.
        if followsName, queue.written == 0, !queue.items[0].piece.isEmpty { try file?.follow() }
        switch try queue.proceed() {
        case .finished(let entry):
            do {
                if followsName { try file?.follow() }
            } catch {
                queue.prepend(entry)
                throw error
            }
            entry.onEnd(true)
        case .advanced: break
        case .blocked, .withheld: return false
        }
        return true
    }

    /// - Parameter sparingFirst: Whether the first result has been written whole after all.
    private func giveUp(sparingFirst: Bool = false) {
        hasGivenUp = true
        for (index, entry) in queue.removeAll().enumerated() { entry.onEnd(index == 0 && sparingFirst) }
    }
}
