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

    /// No pipe takes only a part of a write of this size.
    private static let atomicSize = 512

    private struct Write {
        let release: Release
        let promise: Promise<Outcome>
        /// Whether the output is just the runs' bytes, so that nobody need look for their records.
        var isVerbatim: Bool
        var written = 0
        /// When the reader last made room, if the write has had to wait for it.
        var waitingSince: Duration?

        var isInPlace: Bool { isVerbatim && release.runs.count == 1 }
    }

    package private(set) var condition = OutputCondition.ready
    package var onChange: () -> Void = {}

    private let sink: any Sink
    /// If there is one, a release lasts until its reader has taken it.
    private let uptake: (any Uptake)?
    private let scheduler: any Scheduler
    private var format: any RecordFormat
    private var output: [UInt8] = []
    private var ends: [Int] = []
    /// What the last record lacked, should another follow it.
    private var separator: [UInt8] = []
    private var hasBegun = false
    private var isAwaitingUptake = false
    private var current: Write?
    private var isStallAlarmSet = false
    private lazy var stallAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.checkForStall() }

    private lazy var roomAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.proceed() }

    package init(format: any RecordFormat, to sink: any Sink, uptake: (any Uptake)? = nil, on scheduler: any Scheduler)
    {
        self.uptake = uptake
        self.format = format
        self.sink = sink
        self.scheduler = scheduler
    }

    package var limits: OutputLimits {
        var limits = OutputLimits(
            room: Cost(records: format.isVerbatim ? .max : Self.mostRecordsToFormat, bytes: sink.preferredSize))
        if uptake != nil { (limits.room, limits.waitsForReader) = (.oneRecord, true) }
        return limits
    }

    package func deliver(_ release: Release, promise: Promise<Outcome>) {
        if !exchange(&hasBegun, with: true) { separator = format.opening ?? [] }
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

    /// What would have opened the output, if no record has.
    package var unwrittenOpening: [UInt8]? { hasBegun ? nil : format.opening }

    package func conclude(_ settlement: Settlement) {}

    package func abort(for ending: Ending) {
        guard var write = current.take() else { return }
        if write.isVerbatim { render(write.release) }
        if write.written > 0, let end = ends.first(where: { $0 >= write.written }), end > write.written {
            write.written += output.withUnsafeBytes { sink.writeLast($0.part(write.written..<end)) }
        }
        write.promise.keep(.cutShort(delivered: ends.count { $0 <= write.written - (uptake?.unread ?? 0) }))
    }

    private func render(_ release: Release) {
        output.removeAll(keepingCapacity: true)
        ends.removeAll(keepingCapacity: true)
        var notes = release.notes
        for run in release.runs {
            output += separator
            format.append(run, releasedAt: release.start, notes: notes, to: &output, ends: &ends)
            notes.dropped = 0
            separator = format.separator(after: run)
        }
    }

    private func proceed() {
        guard var write = current else { return }
        let size = write.isInPlace ? write.release.runs[0].size : output.count
        let rest = write.written..<safeEnd(of: &write, size: size)
        current = write
        do {
            let written =
                write.isInPlace
                ? try sink.write(write.release.runs[0].bytes.part(rest))
                : try output.withUnsafeBytes { try sink.write($0.part(rest)) }
            current?.written += written
            if write.written + written == size { return uptake == nil ? complete(write) : awaitUptake() }
            if written > 0 || write.waitingSince == nil { awaitReader() }
            if rest.isEmpty {
                // Nothing tells when a pipe has more than a page of room.
                let waited = scheduler.now - (write.waitingSince ?? scheduler.now)
                roomAlarm.set(for: scheduler.now + min(waited / 4 + .microseconds(200), .seconds(1)))
            } else {
                sink.whenWritable { [self] in proceed() }
            }
        } catch {
            condition = .broken(Ending(writing: error))
        }
        onChange()
    }

    /// How far a write may go without the risk that a signal leaves a record cut for good.
    private func safeEnd(of write: inout Write, size: Int) -> Int {
        guard size > Self.atomicSize, let room = sink.sureRoom, size - write.written > room.now else { return size }
        if exchange(&write.isVerbatim, with: false) { render(write.release) }
        let coming = ends.drop { $0 <= write.written }
        let next = coming.first ?? size
        return coming.prefix { $0 - write.written <= room.now }.last
            ?? (next - write.written > room.ever ? next : write.written)
    }

    private func complete(_ write: Write) {
        (current, condition) = (nil, .ready)
        if let last = write.release.runs.last { separator = format.separator(after: last) }
        write.promise.keep(.delivered)
    }

    /// Here the reader sets the pace, so what comes meanwhile is for the overflow policy.
    private func awaitUptake() {
        (condition, isAwaitingUptake) = (.stalled, true)
        uptake?.whenTaken { [self] in completeIfTaken() }
        onChange()
    }

    /// A reader may leave right after it has taken the last record.
    package func completeIfTaken() {
        guard isAwaitingUptake, uptake?.unread == 0, let write = current else { return }
        isAwaitingUptake = false
        complete(write)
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
