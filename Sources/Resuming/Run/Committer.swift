import Flow
import Messages
import Pacing
import Platform
import Units

/// Gathers what has changed in a run, from the progress and from the rules, and hands it to the state's writer. It does
/// so before each release and each wait, and when the writer has a sync due.
package final class Committer {
    /// About what the line of an active key's last turn takes.
    private static let sizeOfKeyInSummary = 48

    /// Ends the input. It is called instead of stopping the run if the state fails while records from a pipe exist only in
    /// memory, so that those records are still delivered. It is `nil` if they can be saved elsewhere.
    package var endInput: ((Failure) -> Void)?
    /// It is `nil` if the state is only read, as for a dry run.
    package let writer: StateWriter?
    var needsSyncBeforeRelease = false
    /// What becomes true of the job only if this run releases a record.
    var entryForFirstRelease: JobProgress.Entry?

    private let log: ProgressLog
    private let done: any DoneRecords
    private let reading: ReadingLog
    private let directory: String
    private let scheduler: any Scheduler
    private unowned var subscriber: SteppingSubscriber?
    private var unsavedNextTurn: Time?
    private var hasActedOnFailure = false
    private var isDeliveringRest = false
    private lazy var syncAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.sync() }
    private lazy var keepingAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.commit() }
    private var wakeTimes: (sync: Time?, pipeKeeper: Time?)

    init(
        of log: ProgressLog, done: any DoneRecords, reading: ReadingLog, to writer: StateWriter?, in directory: String,
        on scheduler: any Scheduler
    ) {
        (self.log, self.done, self.reading, self.writer) = (log, done, reading, writer)
        (self.directory, self.scheduler) = (directory, scheduler)
    }

    package var failure: Failure? { writer?.failure ?? (log.progress.kind == .followed ? keepingFailure : nil) }

    /// Why records from a pipe could not be kept. A stream goes on all the same, because its pipe is expected to repeat.
    package var keepingFailure: Failure? {
        reading.pipeKeeper.error.map { Failure("--state: the records that wait cannot be kept in \(directory): \($0)") }
    }

    /// Names the subscriber whose rules are saved, and which a failure of the state stops.
    func attach(to subscriber: SteppingSubscriber) { self.subscriber = subscriber }

    // MARK: Committing

    package func commit() {
        commit(on: .wait)
        guard let writer else { return }
        if case let obsolete = reading.pipeKeeper.tidy(on: .wait, by: log.progress), !obsolete.isEmpty {
            writer.whenSynced { for file in obsolete { FileSystem.remove(file) } }
        }
        if exchange(&wakeTimes.pipeKeeper, with: reading.pipeKeeper.wakeTime) != reading.pipeKeeper.wakeTime {
            keepingAlarm.set(for: wakeTimes.pipeKeeper)
        }
        followWriter()
    }

    /// - Returns: The failure, if the release must not happen because nothing would record it.
    package func commitBeforeRelease() -> Failure? {
        if let entry = entryForFirstRelease.take() { log.note(entry) }
        begin()
        commit(on: .release)
        if exchange(&needsSyncBeforeRelease, with: false), writer?.hasSynced == false { syncNow() }
        followWriter()
        return failure.flatMap { endInputIfOnlyCopies(because: $0) ? nil : $0 }
    }

    package func close() {
        commit(on: .end)
        guard let writer else { return }
        let obsolete = reading.pipeKeeper.tidy(on: .end, by: log.progress)
        if writer.hasWritten { writer.close(with: gatherSummary()) }
        for file in obsolete where writer.failure == nil { FileSystem.remove(file) }
    }

    private func commit(on occasion: PipeKeeper.Occasion) {
        guard writer != nil else {
            _ = subscriber?.takeSavedRules(isWhole: false)
            return
        }
        if occasion != .release { done.noteWait() }
        if reading.pipeKeeper.keep(on: occasion, by: log.progress) {
            reading.noteHeader()
            done.noteStanding()
            if occasion == .wait, let failure { stop(because: failure) }
        }
        if occasion != .release || log.hasChanges || subscriber?.hasUrgentRulesToSave == true { writeChanges() }
    }

    private func begin() {
        if let writer, writer.failure == nil, !writer.hasWritten { writer.begin(with: gatherWhole()) }
    }

    private func writeChanges() {
        guard let writer, writer.failure == nil, let block = gatherChanges() else { return }
        if writer.hasWritten { writer.append(block) } else { begin() }
    }

    // MARK: Gathering

    private func gatherChanges() -> StateBlock? {
        guard var rules = subscriber?.takeSavedRules(isWhole: false) else { return nil }
        unsavedNextTurn = rules.nextTurn ?? unsavedNextTurn
        // A next turn alone must not write the state while the input may still be refused, or bookmarks may move.
        let hasFoundPlace = log.progress.kind == .followed ? reading.hasMarked : done.hasFoundPlace
        guard log.hasChanges || rules.hasTurns || unsavedNextTurn != nil && hasFoundPlace else { return nil }
        rules.nextTurn = unsavedNextTurn.take()
        done.noteStanding()
        return StateBlock(entries: AnySequence(log.takeChanges()), rules: rules, now: scheduler.now, present: .now())
    }

    /// The block that replaces the journal. The companions are synced before that block counts.
    private func gatherSummary() -> StateBlock {
        done.shortenSummary()
        return gatherWhole()
    }

    private func gatherWhole() -> StateBlock {
        done.noteStanding()
        unsavedNextTurn = nil
        let rules = subscriber?.takeSavedRules(isWhole: true) ?? .nothing
        return StateBlock(
            kind: log.progress.kind, entries: log.takeWhole(), rules: rules, now: scheduler.now, present: .now())
    }

    // MARK: Syncing

    /// Calls `action` when all changes so far, and all that has been written to the companions, are on the disk. The
    /// call never comes if the state fails.
    package func whenSynced(_ action: @escaping () -> Void) {
        writer?.whenSynced(action)
        setSyncAlarm()
    }

    /// Blocks until all changes are on the disk, which is only for the beginning and the end of a run.
    package func syncNow() {
        // A block that holds the whole state cannot be rolled back, so what it counts goes to the disk first.
        writer?.syncCompanionsNow()
        begin()
        writeChanges()
        writer?.syncNow()
        writeChanges()
        followWriter()
    }

    private func sync() {
        guard let writer else { return }
        wakeTimes.sync = nil
        writeChanges()
        let sizeOfKeys = (subscriber?.pacer.keyCount ?? 0) * Self.sizeOfKeyInSummary
        writer.sync(with: writer.journal.needsSummary(ofAtLeast: sizeOfKeys) ? gatherSummary() : nil) { [self] in
            writeChanges()
            followWriter()
        }
        followWriter()
    }

    private func setSyncAlarm() {
        guard let writer, exchange(&wakeTimes.sync, with: writer.syncTime) != writer.syncTime else { return }
        syncAlarm.set(for: writer.syncTime)
    }

    // MARK: Failing

    private func followWriter() {
        setSyncAlarm()
        if let failure = writer?.failure, !exchange(&hasActedOnFailure, with: true) { stop(because: failure) }
    }

    private func stop(because failure: Failure) {
        if !endInputIfOnlyCopies(because: failure) { subscriber?.stop(because: .broken(failure)) }
    }

    /// Returns whether the run goes on with the records that it holds.
    private func endInputIfOnlyCopies(because failure: Failure) -> Bool {
        if !isDeliveringRest, let endInput, log.progress.kind == .followed,
            reading.pipeKeeper.hasOnlyCopy(ofAnyOwedBy: log.progress)
        {
            isDeliveringRest = true
            endInput(failure)
        }
        return isDeliveringRest
    }
}
