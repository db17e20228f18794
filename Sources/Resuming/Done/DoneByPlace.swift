import Messages
import Records

/// Knows a record by its position. For a stream, digests show that the positions still mean the same records.
final class DoneByPlace: DoneRecords {
    private let log: ProgressLog
    private let pipeKeeper: PipeKeeper?
    private let advice: ResumingAdvice
    private let table: Table?
    private var gauge: InputGauge
    private var hasMismatched = false
    /// It is made late, because a check of the input may first mend the progress.
    private lazy var fingerprinter = Fingerprinter(after: log.earlier, table: table)

    /// - Parameter inputSize: The size of the input, if it is regular files.
    init(in log: ProgressLog, pipeKeeper: PipeKeeper?, advice: ResumingAdvice, table: Table?, inputSize: Int?) {
        self.log = log
        self.pipeKeeper = pipeKeeper
        self.advice = advice
        self.table = table
        gauge = InputGauge(size: inputSize)
    }

    private var isStream: Bool { log.progress.kind == .stream }

    var hasFoundPlace: Bool { !isStream || fingerprinter.hasMatched }

    // MARK: Reading

    /// The sources of other input than a stream read only what is still to do.
    func sift(_ parcel: Parcel, into toDo: inout [Parcel]) throws(Failure) {
        guard isStream else { return toDo.append(parcel) }
        let sizeBefore = toDo.size
        hasMismatched = hasMismatched || !fingerprinter.take(parcel, undone: &toDo)
        guard !hasMismatched else { throw mismatch }
        if fingerprinter.hasMatched, parcel.positions.upperBound > log.earlier.reached + 1 {
            pipeKeeper?.discardInherited()
        }
        gauge.noteRead(parcel, doneBefore: parcel.size - (toDo.size - sizeBefore))
    }

    func noteEndOfInput(isWhole: Bool) throws(Failure) {
        guard isStream else { return }
        gauge.noteEnd()
        guard fingerprinter.hasMatched else { throw mismatch }
        // Failed records at the end of the input may have been deleted.
        let beyondEnd = max(gauge.extent.read, log.progress.reached) + 1..<Int.max
        for positions in log.progress.failed.ranges(in: beyondEnd) { log.note(.done(positions)) }
        if gauge.extent.read > 0 { pipeKeeper?.discardInherited() }
    }

    private var mismatch: Failure { advice.mismatch(among: fingerprinter.suspects, with: log.earlier) }

    func noteStanding() {
        guard isStream, fingerprinter.hasMatched, gauge.extent != log.progress.extent else { return }
        log.note(.extent(gauge.extent))
    }

    func noteWait() {}
    func shortenSummary() {}

    var keys: IdempotencyKeys { IdempotencyKeys(of: log.progress.identity ?? JobIdentity()) }

    // MARK: What becomes of records

    func comesAgain(_ parcel: Parcel) -> Bool {
        log.progress.kind != .followed
            || log.progress.owed.contains(parcel.position) && pipeKeeper?.unkept.contains(parcel.position) != true
    }

    func noteSuccess(of parcel: Parcel) {
        // A record that pace made rather than read, such as a header, has no position.
        guard parcel.position > 0 else { return }
        gauge.noteDone(parcel)
        let (positions, reached) = (parcel.positions, log.progress.reached)
        let last = positions.upperBound - 1
        let firstNew = max(positions.lowerBound, reached + 1)
        if last > reached, isStream {
            for entry in fingerprinter.entries(reaching: firstNew..<last + 1, from: reached) { log.note(entry) }
        } else if last > reached {
            if firstNew > reached + 1 { log.note(.owed(reached + 1..<firstNew, digests: [])) }
            log.note(.reached(last, digest: 0))
        }
        if positions.lowerBound <= reached || !log.progress.failed.isEmpty { log.note(.done(positions)) }
        pipeKeeper?.noteDone()
    }

    func noteDrop(of parcel: Parcel) { noteSuccess(of: parcel) }

    func noteFailure(of parcel: Parcel, because reason: String) -> [Parcel] {
        if !parcel.isSecondTry {
            var digests: [Int] = []
            if isStream { parcel.forEachRecord { digests.append(fingerprinter.digest.digest(ofText: $0)) } }
            log.note(.failed(parcel.positions, digests: digests))
        }
        parcel.forEachRecord { record in
            let earlierTries = log.progress.failureNotes[record.position]?.tries
            // Records can contain secrets, so their text goes only into a file that nobody else can read.
            guard earlierTries != nil || log.progress.failureNotes.count < FailureNote.mostKept, log.makePrivate()
            else {
                return
            }
            let tries = parcel.isSecondTry ? (earlierTries ?? 1) + 1 : 1
            log.note(.failure(FailureNote(of: record, tries: tries, reason: reason)))
        }
        if isStream { fingerprinter.passOver(through: parcel.positions.upperBound - 1) }
        return [parcel]
    }

    /// The records are done, but the state goes on remembering which of them had failed.
    func noteSaving(of parcel: Parcel) {
        for positions in log.progress.failed.ranges(in: parcel.positions) { log.note(.setAside(positions)) }
        noteSuccess(of: parcel)
    }
}
