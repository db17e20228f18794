import Flow
import Messages
import Pacing
import Platform
import Records
import Rotation
import Units

/// What --state keeps: which records are settled, and what the rules remember. Changes are gathered, and written
/// before the next release or wait.
package final class JobState: StateContent {
    package let path: String
    /// The progress as it was when this run began.
    package private(set) var earlier: Progress
    /// When the previous run last wrote the state, as a file modification time.
    package let lastRun: Int
    package let spool: ResultSpool
    package let backlog: PipeBacklog
    /// Whether the last entries of the state were left out, because a power cut has lost results that they count.
    package let wasRolledBack: Bool
    /// It is `nil` if the state is only read, as for a dry run.
    package let writer: StateWriter?
    package let advice: ResumingAdvice
    /// Whether this run has marked a followed name.
    private var hasMarked = false
    /// Ends the input. It is called instead of stopping the run if the state fails while records from a pipe exist only in
    /// memory, so that those records are still delivered. It is `nil` if they can be saved elsewhere.
    package var endInput: ((Failure) -> Void)?
    private var isDeliveringRest = false
    private let table: Table?
    private let scheduler: any Scheduler
    private var text: StateText
    private var progress: Progress
    private var fingerprinter: Fingerprinter
    private var gauge: InputGauge
    private var changes: [Progress.Entry] = []
    private var needsSyncBeforeRelease = false
    private var unsavedNextTurn: Time?
    private unowned var subscriber: SteppingSubscriber?
    private lazy var backlogAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.commit() }
    private var backlogWakeTime: Time?

    /// - Parameters:
    ///   - names: The operands.
    ///   - isReadOnly: Whether to leave the file as it is, and even unlocked.
    package init(
        path: String, kind: Progress.Kind, names: [String], table: Table?, inputSize: Int?, isReadOnly: Bool,
        on scheduler: any Scheduler
    )
        throws(Failure)
    {
        self.path = path
        self.table = table
        advice = ResumingAdvice(forState: path, operands: names, kind: kind)
        gauge = InputGauge(size: inputSize)
        self.scheduler = scheduler
        let journal = isReadOnly ? nil : try Journal.locking(path, on: scheduler)
        let stored = if let journal { try StoredJob(in: journal, at: path) } else { try StoredJob(peekingAt: path) }
        writer = journal.map { StateWriter(to: $0, at: path, after: stored, on: scheduler) }
        text = stored.text
        spool = stored.spool
        wasRolledBack = stored.wasRolledBack
        lastRun = stored.lastWritten
        progress = text.progress ?? Progress(kind: kind)
        if kind == .followed, progress.isFromPipe, advice.readsPipes { progress.follow() }
        if progress.kind != kind, progress.reached > 0 { throw advice.refusal(of: kind, after: progress.kind) }
        if progress.kind != kind { progress = Progress(kind: kind) }
        backlog = try PipeBacklog(besideState: path, kind: kind, on: scheduler)
        // Records that lie beside a state which does not know of them belong to a state that has been removed.
        if progress.reached == 0, progress.extent == nil { backlog.removeAll(fromDisk: !isReadOnly) }
        if kind == .followed { progress.owe(beyondReached: backlog.spool.positions) }
        progress.prune()
        earlier = progress
        fingerprinter = Fingerprinter(after: kind == .stream ? progress : Progress(kind: kind))
        writer?.content = self
        let beside = { (what: String) in "--state: the \(what) that are kept beside \(path)" }
        writer?.companions = [
            Companion(beside("results"), isCountedAtOnce: true) { [spool] in spool.files },
            Companion(beside("records"), isCountedAtOnce: false, files: backlog.spool.takeUnsyncedFiles),
        ]
    }

    package var failure: Failure? { writer?.failure ?? (progress.kind == .followed ? keepingFailure : nil) }

    /// Why records from a pipe could not be kept. A stream goes on all the same, because its pipe is expected to repeat.
    package var keepingFailure: Failure? {
        backlog.error.map { Failure("--state: the records that wait cannot be kept in \(spool.directory): \($0)") }
    }

    /// - Returns: What the earlier runs have left of their turns and holds.
    @discardableResult
    package func attach(to subscriber: SteppingSubscriber) -> SavedRules {
        self.subscriber = subscriber
        // Two clocks cannot be read at one instant. In this order the error makes stored turns later, never earlier.
        let present = MachineClocks.now()
        let savedRules = text.takeSavedRules(at: scheduler.now, present: present)
        subscriber.resume(from: savedRules)
        return savedRules
    }

    /// Returns the identity of the job, which will be on the disk before the first release.
    package func claimIdentity() -> JobIdentity {
        // No entry is needed, because the first block of a run holds the whole state.
        let identity = progress.identity ?? JobIdentity()
        progress.apply(.identity(identity))
        needsSyncBeforeRelease = true
        return identity
    }

    // MARK: Reading

    /// Checks the next records of a stream, and appends those that still have to be released to `unsettled`. Throws if
    /// the input differs from that of the earlier run.
    package func sift(_ parcel: Parcel, unsettled: inout [Parcel]) throws(Failure) {
        let sizeBefore = unsettled.size
        guard fingerprinter.take(parcel, header: table?.header?.bytes, unsettled: &unsettled) else { throw mismatch }
        if fingerprinter.hasMatched, parcel.positions.upperBound > earlier.reached + 1 { backlog.discardInherited() }
        gauge.noteRead(parcel, doneBefore: parcel.size - (unsettled.size - sizeBefore))
    }

    /// Returns the failure to report if the stream has ended before all that the earlier run read has been matched.
    package func noteEndOfInput() -> Failure? {
        gauge.noteEnd()
        // Failed records at the end of the input may have been deleted.
        let beyondEnd = max(gauge.extent.read, progress.reached) + 1..<Int.max
        for positions in progress.failed.ranges(in: beyondEnd) where fingerprinter.hasMatched {
            note(.settled(positions))
        }
        if fingerprinter.hasMatched, gauge.extent.read > 0 { backlog.discardInherited() }
        return fingerprinter.hasMatched ? nil : mismatch
    }

    private var mismatch: Failure { advice.mismatch(among: fingerprinter.suspects, with: earlier) }

    /// Takes over the edits that a check of the input has found, before any record is read.
    package func mend(_ edits: [Fingerprinter.Edit]) {
        guard !edits.isEmpty else { return }
        // No entry is needed, because the first block of a run holds the whole state.
        progress.mend(edits)
        earlier = progress
        fingerprinter = Fingerprinter(after: progress)
    }

    /// Notes an input of a stream that could not be read while later inputs can.
    /// - Returns: What the user has to do to have that input read by a later run.
    package func noteLeftOut(_ operand: String) -> String? {
        let isNew = !progress.leftOut.contains(operand)
        // An input that is missing from the part that is already settled makes the whole input differ.
        guard progress.kind == .stream, fingerprinter.hasMatched || !isNew else { return nil }
        if isNew { note(.leftOut(name: operand)) }
        return "to have a later run read it, put \(operand) at the end of the command line"
    }

    /// Notes the records that were read from a followed input. They are owed from now on, so that each keeps its number
    /// however the run ends.
    /// - Parameter stretch: Where the records lie, if they come from a file.
    package func noteRead(_ positions: Range<Int>, _ stretch: Stretch?) {
        noteHeader()
        note(.reached(positions.upperBound - 1, digest: 0))
        note(.owed(positions, digests: []))
        if let stretch { note(.stretch(stretch)) }
    }

    /// Has records from a pipe kept beside the state, unless they are done before their time comes.
    /// - Parameter onSafe: Is called once the records are done or kept.
    package func keepWhileWaiting(_ parcels: [Parcel], _ urgency: PipeBacklog.Urgency, onSafe: @escaping () -> Void) {
        guard writer != nil, !parcels.isEmpty else { return onSafe() }
        backlog.take(parcels, urgency: urgency, onSafe: onSafe)
    }

    private func noteHeader() {
        if progress.header == nil, let header = table?.header { note(.header(header.selfDescribing)) }
    }

    package func mark(_ name: String, _ bookmark: Bookmark) {
        hasMarked = true
        var stored = progress.bookmarks[name]
        guard stored != bookmark else { return }
        stored?.marks = bookmark.marks
        note(stored == bookmark ? .marks(name: name, bookmark.marks) : .bookmark(name: name, bookmark))
    }

    package func forgetBookmark(of name: String) {
        if progress.bookmarks[name] != nil { note(.forgotten(name: name)) }
    }

    package func noteTimes(_ times: JobTimes) { note(.times(times)) }

    // MARK: Settling

    package func canReadAgain(_ parcel: Parcel) -> Bool {
        progress.kind != .followed
            || progress.owed.contains(parcel.position) && !backlog.unkept.contains(parcel.position)
    }

    /// Settles the owed records among `positions` as lost, and returns how many there are.
    @discardableResult
    package func giveUp(_ positions: Range<Int>) -> Int {
        let count = progress.unsettled(in: positions).reduce(0) { $0 + $1.count }
        settle(positions)
        note(.lost(progress.lostCount + count))
        return count
    }

    package func settle(_ parcel: Parcel) {
        if parcel.position > 0 { gauge.noteDone(parcel) }
        settle(parcel.positions)
    }

    /// Settles records that --undelivered has saved, and goes on remembering which of them had failed.
    package func setAside(_ parcel: Parcel) {
        for positions in progress.failed.ranges(in: parcel.positions) { note(.setAside(positions)) }
        settle(parcel)
    }

    private func settle(_ positions: Range<Int>) {
        // A record that pace made rather than read, such as a header, has no position.
        guard positions.lowerBound > 0 else { return }
        let reached = progress.reached
        let last = positions.upperBound - 1
        let firstNew = max(positions.lowerBound, reached + 1)
        if last > reached, progress.kind == .stream {
            for entry in fingerprinter.entries(reaching: firstNew..<last + 1, from: reached) { note(entry) }
        } else if last > reached {
            if firstNew > reached + 1 { note(.owed(reached + 1..<firstNew, digests: [])) }
            note(.reached(last, digest: 0))
        }
        if positions.lowerBound <= reached || !progress.failed.isEmpty { note(.settled(positions)) }
        backlog.noteSettled()
    }

    package func noteFailure(of parcel: Parcel, because reason: String) {
        if !parcel.isSecondTry {
            var digests: [Int] = []
            if progress.kind == .stream { parcel.forEachRecord { digests.append(InputDigest.digest(ofText: $0)) } }
            note(.failed(parcel.positions, digests: digests))
        }
        parcel.forEachRecord { record in
            let earlierTries = progress.failureNotes[record.position]?.tries
            // Records can contain secrets, so their text goes only into a file that nobody else can read.
            guard earlierTries != nil || progress.failureNotes.count < FailureNote.mostKept,
                writer?.makePrivate() == true
            else { return }
            note(
                .failure(
                    FailureNote(of: record, tries: parcel.isSecondTry ? (earlierTries ?? 1) + 1 : 1, reason: reason)))
        }
        fingerprinter.passOver(through: parcel.positions.upperBound - 1)
    }

    package var failedCount: Int { progress.failed.count }
    /// How a later run gets the records that this run has left, in words for the user. It is `nil` if none does.
    package var wayOn: String? {
        guard failure == nil, progress.kind == .followed ? !progress.owed.isEmpty : fingerprinter.hasMatched else {
            return nil
        }
        return advice.wayOn(for: progress.kind, areKept: backlog.error == nil)
    }

    package var results: SavedResults { progress.results }

    package func noteResults(_ entry: SavedResults.Entry) { note(.results(entry)) }

    private func note(_ entry: Progress.Entry) {
        progress.apply(entry)
        if writer != nil { changes.append(entry) }
    }

    // MARK: Writing

    package func commit() { commit(on: .wait) }

    package func commitBeforeRelease() -> Failure? {
        writer?.begin()
        commit(on: .release)
        if exchange(&needsSyncBeforeRelease, with: false), writer?.hasSynced == false { writer?.syncNow() }
        return failure.flatMap { endInputIfOnlyCopies(because: $0) ? nil : $0 }
    }

    package func close() {
        commit(on: .end)
        guard let writer else { return }
        let obsolete = backlog.tidy(on: .end, by: progress)
        writer.close()
        for file in obsolete where writer.failure == nil { FileSystem.remove(file) }
    }

    private func commit(on occasion: PipeBacklog.Occasion) {
        guard let writer else {
            _ = takeChangedRules()
            return
        }
        if backlog.keep(on: occasion, by: progress) {
            noteHeader()
            noteExtent()
            if occasion == .wait, let failure { stop(because: failure) }
        }
        writer.commit()
        guard occasion == .wait else { return }
        if case let obsolete = backlog.tidy(on: occasion, by: progress), !obsolete.isEmpty {
            writer.whenSynced { for file in obsolete { FileSystem.remove(file) } }
        }
        if exchange(&backlogWakeTime, with: backlog.wakeTime) != backlog.wakeTime {
            backlogAlarm.set(for: backlogWakeTime)
        }
    }

    func takeChanges() -> StateBlock? {
        guard var rules = takeChangedRules() else { return nil }
        unsavedNextTurn = rules.nextTurn ?? unsavedNextTurn
        // A next turn alone must not write the state while the input may still be refused, or bookmarks may move.
        guard !changes.isEmpty || rules.hasTurns || unsavedNextTurn != nil && hasFoundPlaceInInput else {
            return nil
        }
        rules.nextTurn = unsavedNextTurn.take()
        noteExtent()
        return StateBlock(
            entries: AnySequence(exchange(&changes, with: [])), rules: rules, now: scheduler.now, present: .now())
    }

    func takeSummary() -> StateBlock {
        noteExtent()
        changes = []
        unsavedNextTurn = nil
        progress.prune()
        let savedRules = subscriber?.takeSavedRules(isWhole: true) ?? .nothing
        return StateBlock(
            kind: progress.kind, entries: progress.entries, rules: savedRules, now: scheduler.now, present: .now())
    }

    func stop(because failure: Failure) {
        if !endInputIfOnlyCopies(because: failure) { subscriber?.stop(because: .broken(failure)) }
    }

    /// Returns whether the run goes on with the records that it holds.
    private func endInputIfOnlyCopies(because failure: Failure) -> Bool {
        if !isDeliveringRest, let endInput, progress.kind == .followed, backlog.hasOnlyCopy(ofAnyOwedBy: progress) {
            isDeliveringRest = true
            endInput(failure)
        }
        return isDeliveringRest
    }

    private var hasFoundPlaceInInput: Bool {
        progress.kind == .followed ? hasMarked : fingerprinter.hasMatched
    }

    private func noteExtent() {
        guard progress.kind == .stream, fingerprinter.hasMatched, gauge.extent != progress.extent else { return }
        note(.extent(gauge.extent))
    }

    private func takeChangedRules() -> RulesToSave? { subscriber?.takeSavedRules(isWhole: false) }
}
