import Flow
import Messages
import Pacing
import Platform
import Records

/// What --state keeps: which records are settled, and what the rules remember. Changes are gathered, and written
/// before the next release or wait.
package final class JobState: Checkpoint {
    /// The longest step of the clock that Linux stamps files with.
    private static let tickOfFileClock = Duration.milliseconds(10)

    /// How long a change may wait before it is sent to the disk.
    private static let syncDelay = Duration.milliseconds(500)
    /// The same, while somebody waits for the change to be on the disk.
    private static let urgentSyncDelay = Duration.milliseconds(100)

    package let path: String
    /// The progress as it was when this run began.
    package let earlier: Progress
    /// When the previous run last wrote the state, as a file modification time.
    package let lastRun: Int
    package let spool: ResultSpool
    /// Whether the last entries of the state were left out, because a power cut has lost results that they count.
    package let wasRolledBack: Bool
    /// The files whose content the state relies on. They are synced to the disk before the state is.
    package var companions: [Descriptor] = []
    private let names: [String]
    /// The followed names that this run has marked.
    private var markedNames: Set<String> = []
    private let table: Table?
    private let scheduler: any Scheduler
    private let journal: Journal
    private var text: StateText
    private var progress: Progress
    private var fingerprinter: Fingerprinter
    private var changes: [Progress.Entry] = []
    private var hasWritten = false
    private var syncTime: Duration?
    /// What is to be done after the sync that is under way, and after the next one.
    private var afterThisSync: [() -> Void] = []
    private var afterNextSync: [() -> Void] = []
    private lazy var syncAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.sync() }
    private unowned var subscriber: SteppingSubscriber?
    package private(set) var failure: Failure?

    /// - Parameter names: The operands.
    package init(path: String, kind: Progress.Kind, names: [String], table: Table?, on scheduler: any Scheduler)
        throws(Failure)
    {
        self.path = path
        self.names = names
        self.table = table
        self.scheduler = scheduler
        journal = try Self.open(path, on: scheduler)
        let stored = try StoredJob(reading: journal.file, at: path)
        text = stored.text
        spool = stored.spool
        wasRolledBack = stored.wasRolledBack
        lastRun = journal.lastWritten
        progress = text.progress.flatMap { $0.kind == kind ? $0 : nil } ?? Progress(kind: kind)
        if let other = text.progress, other.kind != kind, other.reached > 0 {
            let option = [other.kind, kind].contains(.ticks) ? "--tick" : "--follow"
            let side = other.kind == .ticks || kind == .stream ? "with" : "without"
            throw Failure("--state: \(path) belongs to a job \(side) \(option); run it that way, or name another file")
        }
        progress.prune { _ in true }
        earlier = progress
        fingerprinter = Fingerprinter(after: kind == .stream ? progress : Progress(kind: kind))
    }

    private static func open(_ path: String, on scheduler: any Scheduler) throws(Failure) -> Journal {
        guard (try? FileStatus(path: path).kind) ?? .regular == .regular else {
            throw Failure("--state: \(path) is not a regular file; name one that is")
        }
        guard let journal = try naming("--state: \(path)", { try Journal(path: path, on: scheduler) }) else {
            throw Failure(
                "--state: \(path) is in use by another run; try again when that run has ended", status: .tryLater)
        }
        return journal
    }

    package func attach(to subscriber: SteppingSubscriber) {
        self.subscriber = subscriber
        // Two clocks cannot be read at one instant. In this order the error makes stored turns later, never earlier.
        let present = MachineClocks.now()
        subscriber.resume(from: text.takeSavedRules(at: scheduler.now, present: present))
        subscriber.checkpoint = self
    }

    /// A message that says where the job resumes, or `nil` if the job starts afresh.
    package var resumption: String? {
        guard earlier.reached > 0 else { return nil }
        let first = earlier.owed.first ?? earlier.reached + 1
        return "\(path): resuming at record \(first), with \(earlier.reached - earlier.owed.count) already done"
    }

    // MARK: Reading

    /// Checks the next records of a stream, and appends those that still have to be released to `unsettled`. Throws if
    /// the input differs from that of the earlier run.
    package func sift(_ run: Run, unsettled: inout [Run]) throws(Failure) {
        guard fingerprinter.take(run, header: table?.header?.bytes, unsettled: &unsettled) else { throw mismatch }
    }

    /// The failure to report if the stream ends here, before all that the earlier run read has been matched.
    package var complaintAtEnd: Failure? { fingerprinter.hasMatched ? nil : mismatch }

    package var mismatch: Failure {
        let difference =
            """
            --state: the input differs from the one recorded in \(path), \
            within its first \(earlier.reached.counting("record"))
            """
        let misplaced = Set(names.dropLast()).intersection(earlier.leftOut)
        guard !misplaced.isEmpty else {
            return Failure("\(difference); give the same input, or remove \(path) to start afresh")
        }
        let list = earlier.leftOut.filter(misplaced.contains).joined(separator: " ")
        return Failure("\(difference); an earlier run left out \(list), so put \(list) at the end of the command line")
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

    /// Notes the records that were read from a followed input. Records from a file are owed from now on, so that each
    /// keeps its number however the run ends.
    package func noteRead(through last: Int, _ stretch: Stretch?) {
        if progress.header == nil, let header = table?.header { note(.header(header.selfDescribing)) }
        note(.reached(last, digest: 0))
        guard let stretch else { return }
        note(.owed(stretch.positions, digests: []))
        note(.stretch(stretch))
    }

    package func mark(_ name: String, _ bookmark: Bookmark) {
        // Each run marks a name at least once, so that the time of the state file is the time of the last run.
        let isFirstMark = markedNames.insert(name).inserted
        if isFirstMark || progress.bookmarks[name] != bookmark { note(.bookmark(name: name, bookmark)) }
    }

    /// Moves a bookmark to another name. No journal entry is needed if this happens before the run writes its first
    /// block.
    package func moveBookmark(from name: String, to newName: String) {
        progress.moveBookmark(from: name, to: newName)
    }

    // MARK: Settling

    package func canReadAgain(_ run: Run) -> Bool {
        progress.kind != .followed || progress.owed.contains(run.position)
    }

    package func settle(_ positions: Range<Int>) {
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
    }

    package func noteFailure(of run: Run) {
        guard canReadAgain(run) else { return }
        if !run.isSecondTry {
            var digests: [Int] = []
            if progress.kind == .stream { run.forEachRecord { digests.append(Progress.digest(of: $0)) } }
            note(.failed(run.positions, digests: digests))
        }
        fingerprinter.passOver(through: run.positions.upperBound - 1)
    }

    package var results: SavedResults { progress.results }

    package func noteResults(_ entry: SavedResults.Entry) { note(.results(entry)) }

    private func note(_ entry: Progress.Entry) {
        progress.apply(entry)
        changes.append(entry)
    }

    // MARK: Writing

    package func commit() {
        guard failure == nil, let turns = subscriber?.takeSavedRules(isWhole: false),
            !changes.isEmpty || !turns.histories.isEmpty
        else { return }
        guard hasWritten else { return writeFirstBlock() }
        do {
            let entries = exchange(&changes, with: [])
            try journal.append(StateText.block(nil, entries, turns, at: scheduler.now, present: .now()))
            scheduleSync()
        } catch {
            fail(error)
        }
    }

    package func commitBeforeRelease() -> Failure? {
        if hasWritten { commit() } else { writeFirstBlock() }
        return failure
    }

    /// A run's first block holds the complete state. It replaces whatever a crash has left unfinished.
    private func writeFirstBlock() {
        hasWritten = true
        changes = []
        do {
            try journal.cut(to: text.soundSize)
            try journal.setOpening(StateText.opening)
            try journal.append(summary())
            try journal.checkForRoom()
            scheduleSync()
        } catch {
            fail(error)
        }
    }

    package func close() {
        commit()
        guard hasWritten else { return }
        // The next run looks for files that are newer than the state file. A file written before this run began must
        // therefore not have the same modification time as the state file.
        if progress.kind == .followed { ThisProcess.sleep(for: max(Self.tickOfFileClock - scheduler.now, .zero)) }
        do {
            try journal.close(summary: StateText.opening + summary(), after: companions + spool.files)
        } catch {
            failure = failure ?? Failure("--state: \(path): \(error)")
        }
    }

    /// Calls `action` when all changes so far, and all that has been written to the companions, are on the disk. The
    /// call never comes if the state fails.
    package func whenSynced(_ action: @escaping () -> Void) {
        afterNextSync.append(action)
        scheduleSync()
    }

    package var isAnyoneWaitingForSync: Bool { failure == nil && !(afterThisSync.isEmpty && afterNextSync.isEmpty) }

    /// Blocks until all changes are on the disk, which is only for the beginning and the end of a run.
    package func syncNow() {
        do {
            // A block that holds the whole state cannot be rolled back, so what it counts goes to the disk first.
            for file in companions + spool.files { try file.synchronize() }
            if commitBeforeRelease() == nil { try journal.syncNow() }
        } catch {
            fail(error)
        }
        afterThisSync += exchange(&afterNextSync, with: [])
        finishSync()
    }

    private func scheduleSync() {
        guard !journal.isSyncing, journal.hasUnsyncedChanges || !afterNextSync.isEmpty else { return }
        let time = scheduler.now + (afterNextSync.isEmpty ? Self.syncDelay : Self.urgentSyncDelay)
        syncTime = min(time, syncTime ?? time)
        syncAlarm.set(for: syncTime)
    }

    private func sync() {
        commit()
        syncTime = nil
        syncAlarm.set(for: nil)
        afterThisSync = exchange(&afterNextSync, with: [])
        let summary = journal.needsSummary ? StateText.opening + summary() : nil
        journal.sync(summary: summary, after: companions + spool.files) { [self] error in
            if let error { return fail(error) }
            finishSync()
            scheduleSync()
        }
    }

    private func finishSync() {
        for action in exchange(&afterThisSync, with: []) where failure == nil { action() }
        commit()
    }

    private func summary() -> [UInt8] {
        let followed = Set(names.map(Bookmark.storedName))
        progress.prune { followed.contains($0) || !Path.isAbsolute($0) || !FileSystem.isCertainlyGone($0) }
        let savedRules = subscriber?.takeSavedRules(isWhole: true) ?? SavedRules()
        return StateText.block(progress.kind, progress.entries, savedRules, at: scheduler.now, present: .now())
    }

    private func fail(_ error: SystemError) {
        let failure = Failure("--state: \(path): \(error)")
        self.failure = failure
        subscriber?.stop(because: .broken(failure))
    }
}
