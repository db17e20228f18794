import Flow
import Messages
import Platform
import Records
import Units

/// Keeps the records from a pipe beside the state for as long as they have to wait, because a pipe cannot be read again.
/// A record that is done before anything waits never reaches the disk.
package final class PipeKeeper {
    /// When the records that have been read are put on the disk, unless they are done by then.
    package enum Urgency {
        /// Before a command is started, which may take any time.
        case beforeRelease
        case beforeWait
        /// After a wait of some milliseconds, during which nothing more is read. At full speed, short waits for the
        /// reader of the output are the rule, and must not send all the data through the disk.
        case afterShortWait
    }

    enum Occasion {
        case release
        case wait
        case end
    }

    private static let shortWait = Time.milliseconds(10)
    private static let timeBetweenTidyings = Time.milliseconds(500)

    package let spool: RecordSpool
    private let scheduler: any Scheduler
    private var urgency = Urgency.beforeWait
    /// The records that are only in memory so far.
    private var fresh: [Parcel] = []
    private var deadline: Time?
    private var onSafe: (() -> Void)?
    /// The segments of an earlier run of a stream. They hold its only copy of the records until this run turns out to
    /// read the same input.
    private var inherited: Set<Int> = []
    private var obsoleteFiles: [String] = []
    private var nextTidying: Time?
    /// The records that no later run will find.
    private(set) var unkept = PositionSet()
    private(set) var error: SystemError?

    init(besideState path: String, kind: JobProgress.Kind, on scheduler: any Scheduler) throws(Failure) {
        spool = RecordSpool(besideState: path)
        self.scheduler = scheduler
        try naming("--state: the records that are kept beside \(path)", spool.load)
        if kind == .stream { inherited = spool.numbers }
    }

    /// Whether the run has records to deliver that no later run could find.
    func hasOnlyCopy(ofAnyOwedBy progress: JobProgress) -> Bool {
        (unkept.ranges + fresh.map(\.positions)).contains { !progress.undone(in: $0).isEmpty }
    }

    /// When `keep` or `tidy` has work to do even if nothing else happens.
    var wakeTime: Time? { [deadline, nextTidying].compactMap { $0 }.min() }

    /// - Parameter onSafe: Is called once the records are done or kept.
    func take(_ parcels: [Parcel], urgency: Urgency, onSafe: @escaping () -> Void) {
        fresh += parcels
        self.urgency = urgency
        self.onSafe = onSafe
        if urgency == .afterShortWait, deadline == nil { deadline = scheduler.now + Self.shortWait }
    }

    /// The records that `earlier` has as owed, and that are neither in a followed file nor kept.
    package func untraceable(in earlier: JobProgress) -> [Range<Int>] {
        var positions = earlier.owed
        for found in earlier.stretches.map(\.positions) + spool.positions { positions.remove(found) }
        return positions.ranges
    }

    /// Notes records that are not fit to be sent by a later run.
    package func leaveOut(_ positions: Range<Int>) {
        unkept.insert(positions)
    }

    /// Puts the records that are still to do on the disk, if their time has come. Returns whether it has stored any.
    func keep(on occasion: Occasion, by progress: JobProgress) -> Bool {
        guard !fresh.isEmpty, occasion != .release || urgency == .beforeRelease else { return false }
        fresh.removeAll { progress.undone(in: $0.positions).isEmpty }
        guard fresh.isEmpty || occasion == .end || deadline ?? .zero <= scheduler.now else { return false }
        let waiting = exchange(&fresh, with: []).flatMap(progress.undoneParts)
        deadline = nil
        do {
            if !waiting.isEmpty { try spool.append(waiting) }
        } catch {
            self.error = error
            for parcel in waiting { unkept.insert(parcel.positions) }
        }
        onSafe.take()?()
        return !waiting.isEmpty
    }

    func removeAll(fromDisk: Bool) {
        inherited = []
        for path in spool.discard(spool.numbers) where fromDisk { FileSystem.remove(path) }
    }

    func noteDone() {
        if nextTidying == nil, !spool.segments.isEmpty { nextTidying = scheduler.now + Self.timeBetweenTidyings }
    }

    /// Gives up the records of an earlier run of a stream, because this run gets them from its input.
    func discardInherited() {
        guard !inherited.isEmpty else { return }
        obsoleteFiles += spool.discard(exchange(&inherited, with: []))
        nextTidying = scheduler.now
    }

    /// Gives back the room of the records that are done, if it is time for that.
    /// - Returns: The files to remove once the state is on the disk.
    func tidy(on occasion: Occasion, by progress: JobProgress) -> [String] {
        guard occasion == .end || nextTidying.map({ $0 <= scheduler.now }) == true else { return [] }
        nextTidying = nil
        return exchange(&obsoleteFiles, with: [])
            + spool.tidy(by: progress, sparing: inherited) { shareDone, size in
                // Rewriting a large segment for a few records would delay the run, or its end.
                let isSmall = size < 128 << 10
                return occasion == .end ? isSmall || shareDone >= 0.125 : !isSmall && shareDone >= 0.75
            }
    }
}
