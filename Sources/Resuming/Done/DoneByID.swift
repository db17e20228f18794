import Messages
import Records

/// Knows a record by its id, wherever the record stands in the input.
package final class DoneByID: DoneRecords {
    private let log: ProgressLog
    private let reader: IDReader
    private let file: IDFile?
    /// Under -f, what else knows the records. A run goes on from their places, and skips ids as well.
    private let places: (any DoneRecords)?
    /// Whether an id that has failed is tried again when it comes again in this run.
    private let triesAgain: Bool
    private let console: any Messenger
    /// The ids whose records are skipped: those that are done, and those that this run has taken up.
    private var known: IDSet
    /// The ids that have been taken up, have neither succeeded nor failed, and are not in the state yet.
    private var untold: Set<RecordID> = []
    /// Blank records have no id and are never repeats, so each is known by how many came before it.
    private var blankCount = 0
    private var blanksByPosition: [Int: RecordID] = [:]
    /// It is `nil` unless the job changes over to ids in this run, and once that is over.
    private var takeover: Takeover?
    private var gauge: InputGauge

    init(
        in log: ProgressLog, reader: IDReader, file: IDFile?, places: (any DoneRecords)?, takeover: Takeover?,
        inputSize: Int?, console: any Messenger
    ) throws(Failure) {
        (self.log, self.reader, self.file, self.places) = (log, reader, file, places)
        (self.takeover, self.console) = (takeover, console)
        triesAgain = log.progress.kind == .followed
        gauge = InputGauge(size: inputSize)
        known = try file?.load(log.progress.ids?.filed ?? IDProgress.Filed()) ?? IDSet()
        for id in log.progress.ids?.recent ?? [] { known.insert(id) }
    }

    /// Makes one that only removes the repeats within a run.
    package static func withoutState(_ fields: IDFields, follows: Bool, console: any Messenger) throws(Failure)
        -> DoneByID
    {
        try DoneByID(
            in: ProgressLog(after: JobProgress(kind: follows ? .followed : .stream), isRecording: false) { false },
            reader: IDReader(fields, of: JobIdentity()), file: nil, places: nil, takeover: nil, inputSize: nil,
            console: console)
    }

    package var hasFoundPlace: Bool { takeover?.hasMatched != false }

    /// Followed records are found again by their places, so only other input has its blank and unsent records noted.
    private var isList: Bool { log.progress.kind == .stream && file != nil }

    // MARK: Reading

    package func sift(_ parcel: Parcel, into toDo: inout [Parcel]) throws(Failure) {
        let sizeBefore = toDo.size
        defer { gauge.noteRead(parcel, doneBefore: parcel.size - (toDo.size - sizeBefore)) }
        if takeover?.mayHaveSent(recordAt: parcel.position) == false { takeover = nil }
        if let takeover { return try takeOver(parcel, with: takeover, into: &toDo) }
        var readings: [IDReader.Reading] = []
        parcel.forEachRecord { readings.append(reading(ofNext: $0)) }
        var rest = parcel
        // Records that share their lot stay in one parcel.
        var run = (lot: Lot.skipped, count: 0, size: 0)
        func endRun() {
            guard run.count > 0 else { return }
            var records = rest.removeFirst(records: run.count, ofSize: run.size)
            guard run.lot != .skipped else { return places?.noteSuccess(of: records) ?? () }
            records.isSecondTry = records.isSecondTry || run.lot == .secondTry
            toDo.append(records)
        }
        parcel.forEachRecord { record in
            let index = record.position - parcel.position
            if index % IDSet.preloadCount == 0 {
                known.preload(readings[index...].prefix(IDSet.preloadCount).compactMap(\.digest))
            }
            if case let lot = takeUp(record, as: readings[index]), lot != run.lot {
                endRun()
                run = (lot, 0, 0)
            }
            run.count += 1
            run.size += record.bytes.count
        }
        endRun()
    }

    private enum Lot {
        case skipped
        case firstTry
        case secondTry
    }

    private func reading(ofNext record: Record) -> IDReader.Reading {
        let reading = reader.read(record)
        guard case .blank = reading, isList else { return reading }
        blankCount += 1
        let id = reader.id(ofBlank: blankCount)
        if !known.contains(id) { blanksByPosition[record.position] = id }
        return .id(id)
    }

    private func takeUp(_ record: Record, as reading: IDReader.Reading) -> Lot {
        let id: RecordID
        switch reading {
        case .blank: return .firstTry
        case .missing(let text):
            id = text
            if isList { known.insert(id) }
        case .id(let found):
            id = found
            guard known.insert(id) else { return .skipped }
        }
        guard let failure = log.progress.ids?.failed[id] else {
            if case .id = reading, isList, log.isRecording, blanksByPosition[record.position] == nil {
                untold.insert(id)
            }
            return .firstTry
        }
        return failure.text == textNumber(of: record) ? .secondTry : .firstTry
    }

    private func takeOver(_ parcel: Parcel, with takeover: Takeover, into toDo: inout [Parcel]) throws(Failure) {
        let found = try takeover.take(parcel) { if case .id(let id) = reading(ofNext: $0) { id } else { nil } }
        guard let (done, undone) = found else { return }
        if log.progress.ids == nil { log.note(.ids(.filed(options: reader.options, IDProgress.Filed()))) }
        for ids in done.filter({ known.insert($0) }).pieces { log.note(.ids(.done(ids))) }
        if !done.isEmpty { blanksByPosition = blanksByPosition.filter { !known.contains($0.value) } }
        for (record, id) in undone {
            let reading = id.map(IDReader.Reading.id) ?? reader.read(record.firstRecord)
            guard takeUp(record.firstRecord, as: reading) != .skipped else { continue }
            toDo.join(record)
            guard let id, takeover.mayHaveSent(recordAt: record.position) else { continue }
            log.note(.ids(.former(id, position: record.position)))
            guard record.isSecondTry else { continue }
            untold.remove(id)
            log.note(.ids(.failed(id, failure(of: record.firstRecord, lacksID: false, isSaved: false))))
            log.earlier.failureNotes[record.position].map { log.note(.ids(.note(id, $0))) }
        }
    }

    package func noteEndOfInput(isWhole: Bool) throws(Failure) {
        try takeover?.checkAtEnd()
        gauge.noteEnd()
        guard isWhole, isList, let ids = log.progress.ids else { return }
        let unsent = ids.unsent.filter { !known.contains($0) }
        // A record without an id that has not come again has been mended or removed.
        let mended = ids.failed.filter { $0.value.lacksID && !known.contains($0.key) }.keys
        for gone in (Array(unsent) + mended).pieces { log.note(.ids(.gone(gone))) }
        guard !unsent.isEmpty else { return }
        console.warn(
            "--id: this input lacks \(unsent.count.counting("record")) that an earlier run left unsent; "
                + "such a record is sent only if its id comes again")
    }

    // MARK: What becomes of records

    package func comesAgain(_ parcel: Parcel) -> Bool { places?.comesAgain(parcel) ?? true }

    package func noteSuccess(of parcel: Parcel) {
        places?.noteSuccess(of: parcel)
        gauge.noteDone(parcel)
        guard log.isRecording, parcel.position > 0 else { return }
        var ids: [RecordID] = []
        parcel.forEachRecord { if case .id(let id) = takeReading(of: $0) { ids.append(id) } }
        for piece in ids.pieces { log.note(.ids(.done(piece))) }
    }

    /// Only a blank record is done by being dropped.
    package func noteDrop(of parcel: Parcel) {
        places?.noteDrop(of: parcel)
        noteEndWithoutSuccess(of: parcel)
    }

    package func noteFailure(of parcel: Parcel, because reason: String) -> [Parcel] {
        _ = places?.noteFailure(of: parcel, because: reason)
        var (rest, unsaved) = (parcel, [Parcel]())
        while let one = rest.removeFirst(records: 1) {
            if noteFailure(of: one.firstRecord, because: reason) {
                unsaved.join(one)
            } else {
                places?.noteSaving(of: one)
            }
        }
        return unsaved
    }

    /// - Returns: Whether --undelivered has yet to save the record.
    private func noteFailure(of record: Record, because reason: String) -> Bool {
        let reading = takeReading(of: record)
        guard let id = reading.digest else { return true }
        if triesAgain { known.remove(id) }
        guard log.isRecording, let ids = log.progress.ids else { return true }
        let earlier = ids.failed[id].flatMap { $0.text == textNumber(of: record) ? $0 : nil }
        let tries = earlier == nil ? 1 : (ids.notes[id]?.tries ?? 1) + 1
        let hasRoomForNote = ids.notes[id] != nil || ids.notes.count < FailureNote.mostKept
        let lacksID = if case .missing = reading { true } else { false }
        log.note(.ids(.failed(id, failure(of: record, lacksID: lacksID, isSaved: earlier?.isSaved == true))))
        // Records can contain secrets, so their text goes only into a file that nobody else can read.
        if hasRoomForNote, log.makePrivate() {
            log.note(.ids(.note(id, FailureNote(of: record, tries: tries, reason: reason))))
        }
        return earlier?.isSaved != true
    }

    package func noteSaving(of parcel: Parcel) {
        places?.noteSaving(of: parcel)
        parcel.forEachRecord { record in
            guard let id = reader.read(record).digest, var failure = log.progress.ids?.failed[id] else { return }
            failure.isSaved = true
            log.note(.ids(.failed(id, failure)))
        }
        noteEndWithoutSuccess(of: parcel)
    }

    private func noteEndWithoutSuccess(of parcel: Parcel) {
        guard !blanksByPosition.isEmpty else { return }
        let blanks = parcel.positions.compactMap { blanksByPosition.removeValue(forKey: $0) }
        if !blanks.isEmpty { gauge.noteDone(parcel) }
        for piece in blanks.pieces where log.isRecording { log.note(.ids(.done(piece))) }
    }

    /// The id of a record that has succeeded or failed, and so is no longer to be noted as unsent.
    private func takeReading(of record: Record) -> IDReader.Reading {
        if !blanksByPosition.isEmpty, let id = blanksByPosition.removeValue(forKey: record.position) { return .id(id) }
        let reading = reader.read(record)
        if !untold.isEmpty, let id = reading.digest { untold.remove(id) }
        return reading
    }

    private func failure(of record: Record, lacksID: Bool, isSaved: Bool) -> IDProgress.FailedID {
        IDProgress.FailedID(position: record.position, text: textNumber(of: record), lacksID: lacksID, isSaved: isSaved)
    }

    private func textNumber(of record: Record) -> Int { Int(reader.digest(ofText: record).low >> 1) }

    // MARK: For the state

    package func noteStanding() {
        if isList, hasFoundPlace, gauge.extent != log.progress.extent { log.note(.extent(gauge.extent)) }
    }

    /// An id that is done before anything waits is never noted as unsent.
    package func noteWait() {
        guard !untold.isEmpty else { return }
        for ids in Array(exchange(&untold, with: [])).pieces { log.note(.ids(.unsent(ids))) }
    }

    /// If the file cannot be written, the ids stay in the journal.
    package func shortenSummary() {
        guard let ids = log.progress.ids, !ids.recent.isEmpty, let filed = try? file?.append(ids.recent, to: ids.filed)
        else {
            return
        }
        log.amend(with: .ids(.filed(options: ids.options, filed)))
    }

    package var keys: IdempotencyKeys {
        IdempotencyKeys(of: reader.job) { [self] record in
            guard let id = blanksByPosition[record.position] ?? reader.read(record).digest else {
                return [record.position]
            }
            return log.progress.ids?.formerPositions[id].map { [$0] } ?? id.numbers
        }
    }
}

extension IDReader.Reading {
    fileprivate var digest: RecordID? {
        switch self {
        case .id(let id), .missing(let id): id
        case .blank: nil
        }
    }
}
