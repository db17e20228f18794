import Flow
import Messages
import Pacing
import Platform
import Records

/// The state of --state, opened for one run. It only assembles its parts, and each user takes the part that it needs.
package final class JobState {
    package let path: String
    package let done: any DoneRecords
    package let reading: ReadingLog
    package let results: ResultLog
    package let committer: Committer
    package let advice: ResumingAdvice
    private let log: ProgressLog
    private let scheduler: any Scheduler
    private var text: StateText

    /// - Parameter isReadOnly: Whether to leave the file as it is, and even unlocked.
    package init(path: String, input: JobInput, isReadOnly: Bool, on scheduler: any Scheduler, console: any Messenger)
        throws(Failure)
    {
        self.path = path
        self.scheduler = scheduler
        advice = ResumingAdvice(forState: path, input: input)
        let journal = isReadOnly ? nil : try Journal.locking(path, on: scheduler)
        let stored = if let journal { try StoredJob(in: journal, at: path) } else { try StoredJob(peekingAt: path) }
        text = stored.text
        var progress = try Self.progress(after: text.progress, for: input, advice: advice)
        let pipeKeeper = try PipeKeeper(besideState: path, kind: input.kind, on: scheduler)
        // Records that lie beside a state which does not know of them belong to a state that has been removed.
        if progress.reached == 0, progress.extent == nil || progress.hasIDs {
            pipeKeeper.removeAll(fromDisk: !isReadOnly)
        }
        if input.kind == .followed { progress.owe(beyondReached: pipeKeeper.spool.positions) }
        if input.kind == .stream, !progress.hasDigests { progress.apply(.plainForm) }
        progress.prune()

        log = ProgressLog(after: progress, isRecording: !isReadOnly) { journal?.makePrivate() == true }
        let idFile = IDFile(besideState: path)
        let places = DoneByPlace(
            in: log, pipeKeeper: pipeKeeper, advice: advice, table: input.table, inputSize: input.size)
        if let ids = input.ids, let identity = progress.identity {
            done = try DoneByID(
                in: log, reader: IDReader(ids, of: identity), file: idFile,
                places: input.kind == .followed ? places : nil,
                takeover: progress.hasIDs
                    ? nil : Takeover(in: log, pipeKeeper: pipeKeeper, advice: advice, table: input.table),
                inputSize: input.size, console: console)
        } else {
            done = places
        }
        reading = ReadingLog(in: log, done: done, pipeKeeper: pipeKeeper, input: input)
        results = ResultLog(in: log, of: stored, at: path)
        let writer = journal.map { StateWriter(to: $0, at: path, after: stored, on: scheduler) }
        let beside = { (what: String) in "--state: the \(what) that are kept beside \(path)" }
        writer?.companions = [
            Companion(beside("results"), isCountedAtOnce: true) { [spool = stored.spool] in spool.files },
            Companion(beside("records"), isCountedAtOnce: false, files: pipeKeeper.spool.takeUnsyncedFiles),
            Companion(beside("ids"), isCountedAtOnce: false, files: idFile.takeUnsyncedFiles),
        ]
        committer = Committer(
            of: log, done: done, reading: reading, to: writer, in: stored.spool.directory, on: scheduler)
    }

    /// The progress that a run with this input goes on from. A stream that has begun without ids gets them only from a
    /// `Takeover`.
    private static func progress(after stored: JobProgress?, for input: JobInput, advice: ResumingAdvice)
        throws(Failure)
        -> JobProgress
    {
        var progress = stored ?? JobProgress(kind: input.kind)
        let mayFollow = progress.kind == .stream && progress.hasIDs || progress.isFromPipe && advice.readsPipes
        let hadIDs = progress.hasIDs
        if let options = progress.ids?.options, options != input.ids?.spelled {
            progress.forgetUnusedIDs()
            guard !progress.hasIDs else { throw advice.failure(toRunAfterIDs: options) }
        }
        if input.kind == .followed, mayFollow { progress.follow() }
        if progress.kind != input.kind {
            guard progress.reached == 0, !progress.hasIDs else {
                throw advice.failure(toRun: input.kind, after: progress.kind)
            }
            progress = JobProgress(kind: input.kind)
        }
        guard let ids = input.ids, !progress.hasIDs else { return progress }
        // A stream that has an identity may have sent records before its state could count them as read.
        let hasBegun = progress.lastRead > 0 || progress.kind == .stream && progress.identity != nil
        if progress.identity == nil { progress.apply(.identity(JobIdentity())) }
        if hadIDs || !hasBegun {
            progress.apply(.ids(.filed(options: ids.spelled, IDProgress.Filed())))
        } else if progress.kind == .followed {
            throw advice.failureToAddIDsAfterFollowing
        }
        return progress
    }

    /// The progress as it was when this run began.
    package var earlier: JobProgress { log.earlier }
    package var failedCount: Int { log.progress.failedCount }
    package var hasIDs: Bool { log.progress.hasIDs }

    /// How a later run gets the records that this run has left, in words for the user. It is `nil` if none does.
    package var wayOn: String? {
        let isAnythingLeft = log.progress.kind == .followed ? !log.progress.owed.isEmpty : done.hasFoundPlace
        guard committer.failure == nil, isAnythingLeft else { return nil }
        return advice.wayOn(for: log.progress.kind, areKept: reading.pipeKeeper.error == nil)
    }

    /// Has the subscriber go on from the turns and holds that the earlier runs have left, and returns those.
    @discardableResult
    package func attach(to subscriber: SteppingSubscriber) -> SavedRules {
        committer.attach(to: subscriber)
        // Two clocks cannot be read at one instant. In this order the error makes stored turns later, never earlier.
        let present = MachineClocks.now()
        let savedRules = text.takeSavedRules(at: scheduler.now, present: present)
        subscriber.resume(from: savedRules)
        return savedRules
    }

    /// Gives the job an identity if it has none, and sees that the identity is on the disk before the first release.
    package func claimIdentity() {
        log.amend(with: .identity(log.progress.identity ?? JobIdentity()))
        committer.needsSyncBeforeRelease = true
    }

    /// Remembers the program that gets this run's records.
    /// - Parameter command: The first word of the command, or `nil` if the records are only written.
    /// - Returns: What the user has to be told, if another program has done the records that are skipped.
    package func noteProgram(_ command: String?) -> String? {
        guard let name = command.map(Path.lastName), name != earlier.program else { return nil }
        committer.entryForFirstRelease = .program(name)
        return advice.changeOfProgram(after: earlier)
    }

    /// Takes over the edits that a check of the input has found, before any record is read.
    package func mend(_ edits: [Fingerprinter.Edit]) {
        if !edits.isEmpty { log.mend(edits) }
    }
}
