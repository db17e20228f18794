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

    /// The bytes of one release.
    private enum Text: Outgoing {
        /// The array has one parcel, which is written from where it lies.
        case inPlace([Parcel])
        case copied([UInt8])

        func withPiece<Answer>(_ body: (Bytes) throws -> Answer) rethrows -> Answer {
            switch self {
            case .inPlace(let parcels): try withExtendedLifetime(parcels) { try body(parcels[0].bytes) }
            case .copied(let bytes): try bytes.withUnsafeBytes(body)
            }
        }
    }

    package private(set) var condition = OutputCondition.ready
    package var onChange: () -> Void = {}

    private let sink: any Sink
    /// If this is set, a release lasts until the reader has taken it.
    private let uptake: (any Uptake)?
    private let scheduler: any Scheduler
    private let format: any RecordFormat
    private lazy var queue: WriteQueue<Text> = WriteQueue(to: sink) { [unowned self] in proceed() }
    /// The memory of the last text that was copied, for the next to use.
    private var spare: [UInt8] = []
    /// Where each record of the present release ends. It is complete once `unmeasured` is empty.
    private var ends: [Int] = []
    /// The records of a release that is written verbatim. Their ends are looked for only if the write is cut short.
    private var unmeasured: [Parcel] = []
    /// The bytes that the last record lacks at its end. They are written only if another record follows.
    private var separator: [UInt8] = []
    private var hasBegun = false
    private var isAwaitingUptake = false
    /// These two are `nil` for a release that has not had to wait.
    private var promise: Promise<Outcome>?
    private var waitingSince: Time?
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
        if !exchange(&hasBegun, with: true) { separator = format.leadIn ?? [] }
        queue.append(text(of: release))
        scheduler.spin(until: release.start)
        proceed()
        guard !condition.isReady else { return .done(.delivered) }
        let promise = Promise<Outcome>()
        self.promise = promise
        return .pending(promise)
    }

    package var unwrittenLeadIn: [UInt8]? { hasBegun ? nil : format.leadIn }

    package func noteReaderLeaving() { completeIfTaken() }
    package func close(after ending: Ending, mayWait: () -> Bool) { uptake?.close() }

    package func abort(for ending: Ending) {
        guard let promise = promise.take() else { return }
        measure()
        if queue.written > 0, let end = ends.first(where: { $0 >= queue.written }) {
            queue.finishRecord { _ in end - queue.written }
        }
        let written = queue.isEmpty ? ends.last ?? 0 : queue.written
        queue.removeAll()
        (isAwaitingUptake, waitingSince) = (false, nil)
        promise.keep(.cutShort(delivered: ends.count { $0 <= written - (uptake?.unread ?? 0) }))
    }

    private func text(of release: borrowing Release) -> Text {
        ends.removeAll(keepingCapacity: true)
        let isVerbatim =
            format.isVerbatim && separator.isEmpty && !release.parcels.dropLast().contains(where: \.isOpenEnded)
        if isVerbatim {
            unmeasured = release.parcels
            if let last = unmeasured.last { separator = format.separator(after: last) }
        }
        if isVerbatim, unmeasured.count == 1 { return .inPlace(unmeasured) }
        var output = exchange(&spare, with: [])
        output.removeAll(keepingCapacity: true)
        if isVerbatim {
            // The capacity is reserved in one step, because growing by doubling would leave the pages of the smaller
            // arrays in memory.
            output.reserveCapacity(min(sink.preferredSize, 1 << 20))
            for parcel in unmeasured { output.append(bytes: parcel.bytes) }
            return .copied(output)
        }
        var notes = release.notes
        for parcel in release.parcels {
            if !separator.isEmpty { output += separator }
            format.append(parcel, releasedAt: release.start, notes: notes, to: &output, ends: &ends)
            separator = format.separator(after: parcel)
            notes.dropped = 0
        }
        return .copied(output)
    }

    private func measure() {
        for parcel in exchange(&unmeasured, with: []) {
            parcel.forEachRecord { ends.append((ends.last ?? 0) + $0.bytes.count) }
        }
    }

    private func proceed() {
        guard !queue.isEmpty else { return }
        let writtenBefore = queue.written
        do {
            switch try queue.proceed(sizeOfWrite: safeSize) {
            case .finished(let text):
                if case .copied(let bytes) = text { spare = bytes }
                return uptake == nil ? complete() : awaitUptake()
            case .withheld:
                // No event reports that a pipe has more than a page of room, so a timer checks again.
                let waited = scheduler.now - (waitingSince ?? scheduler.now)
                roomAlarm.set(for: scheduler.now + min(waited / 4 + .microseconds(200), .seconds(1)))
            case .blocked, .advanced:
                break
            }
            if queue.written > writtenBefore || waitingSince == nil { awaitReader() }
        } catch {
            condition = .broken(Ending(writing: error))
        }
        onChange()
    }

    /// How many of these bytes can be written without the risk that a signal leaves a record incomplete.
    private func safeSize(of rest: Bytes) -> Int {
        let written = queue.written
        guard written + rest.count > Self.atomicSize, let room = sink.sureRoom, rest.count > room.now else {
            return rest.count
        }
        measure()
        let remainingEnds = ends.drop { $0 <= written }
        if let end = remainingEnds.prefix(while: { $0 - written <= room.now }).last { return end - written }
        let restOfRecord = remainingEnds.first.map { $0 - written } ?? rest.count
        return restOfRecord > room.ever ? restOfRecord : 0
    }

    private func complete() {
        if !unmeasured.isEmpty { unmeasured = [] }
        if !condition.isReady { (condition, waitingSince) = (.ready, nil) }
        promise.take()?.keep(.delivered)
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
        guard isAwaitingUptake, uptake?.unread == 0 else { return }
        isAwaitingUptake = false
        complete()
    }

    private func awaitReader() {
        let now = scheduler.now
        waitingSince = now
        condition = .slow
        // A fast stream waits for its reader thousands of times a second, too often to set a timer each time.
        if !exchange(&isStallAlarmSet, with: true) { stallAlarm.set(for: now + Self.stallTime) }
    }

    private func checkForStall() {
        isStallAlarmSet = false
        guard let since = waitingSince, condition == .slow else { return }
        if scheduler.now < since + Self.stallTime {
            stallAlarm.set(for: since + Self.stallTime)
            isStallAlarmSet = true
        } else {
            condition = .stalled
            onChange()
        }
    }
}
