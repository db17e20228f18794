import Flow
import Platform
import Records

/// Waits for a turn, takes what the turn allows, writes it, and asks for more.
final class WritingStepper: Releaser {
    /// A write that has made no progress for this long has a stalled reader.
    private static let stallTime = Duration.milliseconds(100)
    /// Bounds the memory that stamps can add to one write.
    private static let mostRecordsToFormat = 4096

    private struct Write {
        var runs: [Run]
        var promise: Promise
        var began: Duration
        /// Whether the output is just the runs' bytes, so that nobody need look for their records.
        var isVerbatim: Bool
        var written = 0
        /// When the reader last made room, if the write has had to wait for it.
        var waitingSince: Duration?

        var isInPlace: Bool { isVerbatim && runs.count == 1 }
    }

    private let stage: Stage
    private let sink: any Sink
    private var format: any RecordFormat
    private var output: [UInt8] = []
    private var ends: [Int] = []
    /// What the last record lacked, should another follow it.
    private var separator: [UInt8] = []
    private var current: Write?
    private var completion: Completion?
    private var isStallAlarmSet = false
    private lazy var stallAlarm: any Alarm = stage.scheduler.makeAlarm(.relaxed) { [weak self] in self?.checkForStall()
    }

    init(format: any RecordFormat, sink: any Sink, stage: Stage) {
        self.format = format
        self.sink = sink
        self.stage = stage
    }

    func step(_ input: Answer, promise: Promise) {
        switch input {
        case .offer(let offer):
            let most = Demand(records: format.isVerbatim ? .max : Self.mostRecordsToFormat, bytes: sink.preferredSize)
            stage.turnstile.wait(for: offer, takingAtMost: stage.turnstile.batch == nil ? most : .unlimited) {
                promise.keep(.more($0))
            }
        case .records(let runs):
            let isVerbatim = format.isVerbatim && separator.isEmpty && !runs.dropLast().contains(where: \.isOpenEnded)
            begin(Write(runs: runs, promise: promise, began: stage.turnstile.start, isVerbatim: isVerbatim))
        }
    }

    func end(_ completion: Completion) {
        self.completion = completion
        guard current == nil else { return }
        stage.turnstile.stopWaiting()
        stage.finish(completion)
    }

    func close(because failure: Failure) {
        end(.failed(failure))
    }

    func abort(by signal: Signal?, then done: @escaping () -> Void) {
        defer { done() }
        guard var write = current.take() else { return }
        if write.isVerbatim { render(write) }
        // Half a record is of no use to the reader, so the one that the kernel cut gets a last chance.
        if write.written > 0, let end = ends.first(where: { $0 >= write.written }), end > write.written {
            sink.stretch(by: end - write.written)
            write.written += output.withUnsafeBytes { try? sink.write($0.part(write.written..<end)) } ?? 0
        }
        var queue = RunQueue()
        for run in write.runs { queue.append(run) }
        stage.ledger.release(queue.remove(Demand(records: ends.count { $0 <= write.written })), at: write.began)
        stage.ledger.lose(queue.remove(.unlimited), .unsent)
    }

    private func begin(_ write: Write) {
        if !write.isVerbatim {
            render(write)
        } else if !write.isInPlace {
            output.removeAll(keepingCapacity: true)
            // All at once: growing by doubling would leave the smaller arrays' pages behind.
            output.reserveCapacity(min(sink.preferredSize, 1 << 20))
            for run in write.runs { output.append(contentsOf: run.bytes) }
        }
        current = write
        stage.scheduler.spin(until: write.began)
        proceed()
    }

    private func render(_ write: Write) {
        output.removeAll(keepingCapacity: true)
        ends.removeAll(keepingCapacity: true)
        for run in write.runs {
            output += separator
            format.append(run, releasedAt: write.began, to: &output, ends: &ends)
            separator = format.separator(after: run)
        }
    }

    private func proceed() {
        guard let write = current else { return }
        let size = write.isInPlace ? write.runs[0].size : output.count
        do {
            let rest = write.written..<size
            let written =
                write.isInPlace
                ? try sink.write(write.runs[0].bytes.part(rest))
                : try output.withUnsafeBytes { try sink.write($0.part(rest)) }
            current?.written += written
            if written == rest.count { return complete(write) }
            if written > 0 || write.waitingSince == nil { awaitReader() }
            sink.whenWritable { [weak self] in self?.proceed() }
        } catch {
            stage.abort(OutputFailure(error))
        }
    }

    private func complete(_ write: Write) {
        current = nil
        stage.turnstile.spend(write.runs, afterStall: write.waitingSince != nil)
        stage.ledger.release(write.runs, at: write.began)
        if let last = write.runs.last { separator = format.separator(after: last) }
        if stage.turnstile.isCountReached {
            write.promise.keep(.cancel)
            return stage.finish(.finished)
        }
        if let completion { return end(completion) }
        write.promise.keep(.more(.offer))
        // By now the next write may be waiting for the reader in its turn.
        if write.waitingSince != nil, current == nil { stage.setBusy(false) }
    }

    private func awaitReader() {
        let now = stage.scheduler.now
        current?.waitingSince = now
        stage.setBusy(true)
        // A fast stream waits for its reader thousands of times a second, too often to set a timer each time.
        if !isStallAlarmSet { stallAlarm.set(for: now + Self.stallTime) }
        isStallAlarmSet = true
    }

    private func checkForStall() {
        isStallAlarmSet = false
        guard let since = current?.waitingSince else { return }
        guard stage.scheduler.now < since + Self.stallTime else { return stage.setBusy(false) }
        stallAlarm.set(for: since + Self.stallTime)
        isStallAlarmSet = true
    }
}
