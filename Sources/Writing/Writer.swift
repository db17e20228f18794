import Flow
import Pacing
import Records
import Timing

/// The output that writes records, without ever blocking.
package final class Writer: Output {
    /// A write that has made no progress for this long has a stalled reader.
    private static let stallTime = Duration.milliseconds(100)
    /// Bounds the memory that stamps can add to one write.
    private static let mostRecordsToFormat = 4096

    private struct Write {
        let release: Release
        let promise: Promise<Outcome>
        /// Whether the output is just the runs' bytes, so that nobody need look for their records.
        let isVerbatim: Bool
        var written = 0
        /// When the reader last made room, if the write has had to wait for it.
        var waitingSince: Duration?

        var isInPlace: Bool { isVerbatim && release.runs.count == 1 }
    }

    package private(set) var condition = OutputCondition.ready
    package var onChange: () -> Void = {}

    private let sink: any Sink
    private let scheduler: any Scheduler
    private var format: any RecordFormat
    private var output: [UInt8] = []
    private var ends: [Int] = []
    /// What the last record lacked, should another follow it.
    private var separator: [UInt8] = []
    private var current: Write?
    private var isStallAlarmSet = false
    private lazy var stallAlarm: any Alarm = scheduler.makeAlarm(.relaxed) { [unowned self] in checkForStall() }

    package init(format: any RecordFormat, to sink: any Sink, on scheduler: any Scheduler) {
        self.format = format
        self.sink = sink
        self.scheduler = scheduler
    }

    package var limits: OutputLimits {
        OutputLimits(
            room: Cost(records: format.isVerbatim ? .max : Self.mostRecordsToFormat, bytes: sink.preferredSize))
    }

    package func deliver(_ release: Release, promise: Promise<Outcome>) {
        let isVerbatim =
            format.isVerbatim && separator.isEmpty && !release.runs.dropLast().contains(where: \.isOpenEnded)
        let write = Write(release: release, promise: promise, isVerbatim: isVerbatim)
        if !write.isVerbatim {
            render(release)
        } else if !write.isInPlace {
            output.removeAll(keepingCapacity: true)
            // All at once: growing by doubling would leave the smaller arrays' pages behind.
            output.reserveCapacity(min(sink.preferredSize, 1 << 20))
            for run in release.runs { output.append(contentsOf: run.bytes) }
        }
        current = write
        scheduler.spin(until: release.start)
        proceed()
    }

    package func conclude(_ settlement: Settlement) {}

    package func abort(for ending: Ending) {
        guard var write = current.take() else { return }
        if write.isVerbatim { render(write.release) }
        // Half a record is of no use to the reader, so the one that the kernel cut gets a last chance.
        if write.written > 0, let end = ends.first(where: { $0 >= write.written }), end > write.written {
            sink.stretch(by: end - write.written)
            write.written += output.withUnsafeBytes { try? sink.write($0.part(write.written..<end)) } ?? 0
        }
        write.promise.keep(.cutShort(delivered: ends.count { $0 <= write.written }))
    }

    private func render(_ release: Release) {
        output.removeAll(keepingCapacity: true)
        ends.removeAll(keepingCapacity: true)
        for run in release.runs {
            output += separator
            format.append(run, releasedAt: release.start, to: &output, ends: &ends)
            separator = format.separator(after: run)
        }
    }

    private func proceed() {
        guard let write = current else { return }
        let rest = write.written..<(write.isInPlace ? write.release.runs[0].size : output.count)
        do {
            let written =
                write.isInPlace
                ? try sink.write(write.release.runs[0].bytes.part(rest))
                : try output.withUnsafeBytes { try sink.write($0.part(rest)) }
            current?.written += written
            if written == rest.count { return complete(write) }
            if written > 0 || write.waitingSince == nil { awaitReader() }
            sink.whenWritable { [unowned self] in proceed() }
        } catch {
            condition = .broken(Ending(writing: error))
        }
        onChange()
    }

    private func complete(_ write: Write) {
        (current, condition) = (nil, .ready)
        if let last = write.release.runs.last { separator = format.separator(after: last) }
        write.promise.keep(.delivered)
    }

    private func awaitReader() {
        let now = scheduler.now
        current?.waitingSince = now
        condition = .slow
        // A fast stream waits for its reader thousands of times a second, too often to set a timer each time.
        if !exchange(&isStallAlarmSet, with: true) { stallAlarm.set(for: now + Self.stallTime) }
    }

    private func checkForStall() {
        isStallAlarmSet = false
        guard let since = current?.waitingSince, condition == .slow else { return }
        if scheduler.now < since + Self.stallTime {
            stallAlarm.set(for: since + Self.stallTime)
            isStallAlarmSet = true
        } else {
            condition = .stalled
            onChange()
        }
    }
}
