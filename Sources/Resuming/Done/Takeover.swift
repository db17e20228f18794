import Messages
import Records

/// Reads the input of a job that has known its records by their places, and now changes over to ids. It learns the ids
/// of the records that are done, and holds the other records back until the input has passed the old check.
final class Takeover {
    /// A record that is not done, with its id if it has one.
    typealias Undone = (record: Parcel, id: RecordID?)

    /// A run that was killed may have read and sent this many records more than its state says.
    private static let margin = 1000

    private let log: ProgressLog
    private let pipeKeeper: PipeKeeper?
    private let advice: ResumingAdvice
    private let table: Table?
    private var doneIDs: [RecordID] = []
    private var undone: [Undone] = []
    private var hasMismatched = false
    /// It is made late, because a check of the input may first mend the progress.
    private lazy var fingerprinter = Fingerprinter(after: log.earlier, table: table)

    init(in log: ProgressLog, pipeKeeper: PipeKeeper?, advice: ResumingAdvice, table: Table?) {
        (self.log, self.pipeKeeper, self.advice, self.table) = (log, pipeKeeper, advice, table)
    }

    var hasMatched: Bool { fingerprinter.hasMatched }

    /// Whether an earlier run may have sent the record, with a `PACE_ID` that came from this position.
    func mayHaveSent(recordAt position: Int) -> Bool { position <= log.earlier.lastRead + Self.margin }

    /// Checks the next records of the input.
    /// - Returns: What has been learnt since the last answer, or `nil` while the input has not matched yet.
    func take(_ parcel: Parcel, id: (Record) -> RecordID?) throws(Failure) -> (done: [RecordID], undone: [Undone])? {
        var toDo: [Parcel] = []
        hasMismatched = hasMismatched || !fingerprinter.take(parcel, undone: &toDo)
        guard !hasMismatched else { throw mismatch }
        var rest = toDo[...]
        parcel.forEachRecord { record in
            guard rest.first?.position == record.position, var one = rest[rest.startIndex].removeFirst(records: 1)
            else {
                return id(record).map { doneIDs.append($0) } ?? ()
            }
            if rest.first?.count == 0 { rest.removeFirst() }
            if !hasMatched { one.compact() }
            undone.append((one, id(record)))
        }
        guard hasMatched else { return nil }
        pipeKeeper?.discardInherited()
        return (exchange(&doneIDs, with: []), exchange(&undone, with: []))
    }

    func checkAtEnd() throws(Failure) {
        guard hasMatched else { throw mismatch }
    }

    private var mismatch: Failure {
        advice.mismatch(among: fingerprinter.suspects, with: log.earlier)
    }
}
