import Flow
import Messages
import Platform
import Records
import Units

/// Counts the records of regular files beside the run, a little at a time, so that the progress line knows how many are
/// left. The size of the records that have been read says little about those that follow.
package final class RecordCounter {
    /// How long one turn of counting may keep a release waiting.
    private static let longestStretch = Time.microseconds(500)

    private let settings: InputSettings
    private let totalSize: Int
    private let isLeftOut: ((Bytes) -> Bool)?
    private let scheduler: any Scheduler
    private let startOfStandardInput = Descriptor.standardInput.offset ?? 0
    private var upcoming: ArraySlice<String>
    private var reader: Reader?
    private var counted = (records: 0, leftOut: 0, bytes: 0)
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.countSome() }

    /// Returns `nil` unless the input is regular files.
    /// - Parameter isLeftOut: Recognizes the records that are dropped for being empty, and so take no turn.
    package init?(_ settings: InputSettings, isLeftOut: ((Bytes) -> Bool)?, on scheduler: any Scheduler) {
        guard let totalSize = settings.totalSize else { return nil }
        self.totalSize = totalSize
        self.settings = settings
        self.isLeftOut = isLeftOut
        self.scheduler = scheduler
        upcoming = settings.operands[...]
        // The run reads and releases its first records before the counting begins.
        alarm.set(for: scheduler.now + .milliseconds(10))
    }

    /// How many records the input has, and which share of them takes a turn. Until all have been counted, this is
    /// worked out from those that have.
    package var estimate: (records: Double, shareWithTurn: Double)? {
        guard counted.records > 0 else { return nil }
        let isComplete = reader == nil && upcoming.isEmpty
        let scale = isComplete ? 1 : max(Double(totalSize) / Double(counted.bytes), 1)
        return (Double(counted.records) * scale, 1 - Double(counted.leftOut) / Double(counted.records))
    }

    private func countSome() {
        let deadline = scheduler.now + Self.longestStretch
        while scheduler.now < deadline {
            guard let reader else {
                guard let operand = upcoming.popFirst() else { return }
                reader = open(operand)
                continue
            }
            let parcels = try? reader.read(upTo: settings.readSize)
            for parcel in parcels ?? [] { count(parcel) }
            if parcels == nil || reader.isAtEnd || reader.failure != nil { self.reader = nil }
        }
        alarm.set(for: scheduler.now)
    }

    private func count(_ parcel: Parcel) {
        counted.records += parcel.count
        counted.bytes += parcel.size
        if let isLeftOut { parcel.forEachRecord { if isLeftOut($0.text) { counted.leftOut += 1 } } }
    }

    private func open(_ operand: String) -> Reader? {
        guard let whole = Excerpt(wholeOf: operand, from: operand == "-" ? startOfStandardInput : 0) else { return nil }
        return Reader(whole, settings: settings, on: scheduler, console: SilentMessenger()) {}
    }
}
