import Flow
import Pacing
import Records
import Timing
import Units

/// The output that writes records, without ever blocking.
package final class Writer: Output {
    /// A write that has made no progress for this long has a stalled reader.
    private static let stallTime = Time.milliseconds(100)
    /// Bounds the memory that stamps can add to one write.
    private static let mostRecordsToFormat = 4096

    /// Every pipe accepts a write of up to this size either whole or not at all.
    private static let atomicSize = 512

    private struct Write {
        let release: Release
        /// It is `nil` for a write that has not had to wait.
        var promise: Promise<Outcome>?
        /// Whether the output is exactly the bytes of the runs, so that there is no need to find where each record
        /// ends.
        var isVerbatim: Bool
        var written = 0
        /// When the reader last made room, if the write has had to wait for it.
        var waitingSince: Time?

        var isInPlace: Bool { isVerbatim && release.parcels.count == 1 }
    }

    package private(set) var condition = OutputCondition.ready
    package var onChange: () -> Void = {}

    private let sink: any Sink
    /// If this is set, a release lasts until the reader has taken it.
    private let uptake: (any Uptake)?
    private let scheduler: any Scheduler
    private var format: any RecordFormat
    private var output: [UInt8] = []
    private var ends: [Int] = []
    /// The bytes that the last record lacks at its end. They are written only if another record follows.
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
        if uptake != nil {
            limits.room = .oneRecord
            limits.waitsForReader = true
        }
        return limits
    }

    package func deliver(_ release: Release) -> Receipt {
        if !exchange(&hasBegun, with: true) { separator = format.opening ?? [] }
        let isVerbatim =
            format.isVerbatim && separator.isEmpty && !release.parcels.dropLast().contains(where: \.isOpenEnded)
        let write = Write(release: release, isVerbatim: isVerbatim)
        if !write.isVerbatim {
            render(release)
        } else if !write.isInPlace {
            output.removeAll(keepingCapacity: true)
            // The capacity is reserved in one step, because growing by doubling would leave the pages of the smaller
            // arrays in memory.
            output.reserveCapacity(min(sink.preferredSize, 1 << 20))
            for parcel in release.parcels { output.append(contentsOf: parcel.bytes) }
        }
        current = write
        scheduler.spin(until: release.start)
        proceed()
        guard current != nil else { return .done(.delivered) }
        let promise = Promise<Outcome>()
        current?.promise = promise
        return .pending(promise)
    }

    package var unwrittenOpening: [UInt8]? { hasBegun ? nil : format.opening }

    package func noteReaderLeaving() { completeIfTaken() }
    package func close(after ending: Ending, mayWait: () -> Bool) { uptake?.close() }

    package func abort(for ending: Ending) {
        guard var write = current.take() else { return }
        if write.isVerbatim { render(write.release) }
        if write.written > 0, let end = ends.first(where: { $0 >= write.written }), end > write.written {
            write.written += output.withUnsafeBytes { sink.writeLast($0.part(write.written..<end)) }
        }
        write.promise?.keep(.cutShort(delivered: ends.count { $0 <= write.written - (uptake?.unread ?? 0) }))
    }

    private func render(_ release: Release) {
        output.removeAll(keepingCapacity: true)
        ends.removeAll(keepingCapacity: true)
        var notes = release.notes
        for parcel in release.parcels {
            output += separator
            format.append(parcel, releasedAt: release.start, notes: notes, to: &output, ends: &ends)
            notes.dropped = 0
            separator = format.separator(after: parcel)
        }
    }

    private func proceed() {
        guard var write = current else { return }
        let size = write.isInPlace ? write.release.parcels[0].size : output.count
        let rest = write.written..<safeEnd(of: &write, size: size)
        current = write
        do {
            let written =
                write.isInPlace
                ? try sink.write(write.release.parcels[0].bytes.part(rest))
                : try output.withUnsafeBytes { try sink.write($0.part(rest)) }
            current?.written += written
            if write.written + written == size { return uptake == nil ? complete(write) : awaitUptake() }
            if written > 0 || write.waitingSince == nil { awaitReader() }
            if rest.isEmpty {
                // No event reports that a pipe has more than a page of room, so a timer checks again.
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

    /// The offset up to which bytes can be written without the risk that a signal leaves a record incomplete.
    private func safeEnd(of write: inout Write, size: Int) -> Int {
        guard size > Self.atomicSize, let room = sink.sureRoom, size - write.written > room.now else { return size }
        if exchange(&write.isVerbatim, with: false) { render(write.release) }
        let remainingEnds = ends.drop { $0 <= write.written }
        let next = remainingEnds.first ?? size
        return remainingEnds.prefix { $0 - write.written <= room.now }.last
            ?? (next - write.written > room.ever ? next : write.written)
    }

    private func complete(_ write: Write) {
        current = nil
        condition = .ready
        if let last = write.release.parcels.last { separator = format.separator(after: last) }
        write.promise?.keep(.delivered)
    }

    /// Waits for the reader to take the release. The reader sets the pace here, so the output counts as stalled, and
    /// the overflow policy applies to records that arrive meanwhile.
    private func awaitUptake() {
        condition = .stalled
        isAwaitingUptake = true
        uptake?.whenTaken { [self] in completeIfTaken() }
        onChange()
    }

    private func completeIfTaken() {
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
