import Flow
import Messages
import Platform
import Units

/// What a `StateWriter` writes.
protocol StateContent: AnyObject {
    /// Returns a block with all that has changed since the last block, or `nil` if nothing has.
    func takeChanges() -> StateBlock?
    /// Returns a block with the whole state.
    func takeSummary() -> StateBlock
    func stop(because failure: Failure)
}

/// Writes the changes of a job to its journal, and sends them to the disk soon afterwards.
package final class StateWriter {
    /// How long a change may wait before it is sent to the disk.
    private static let syncDelay = Time.milliseconds(500)
    /// The same, while somebody waits for the change to be on the disk.
    private static let urgentSyncDelay = Time.milliseconds(100)

    package var companions: [Companion] = []
    private(set) var failure: Failure?
    private(set) var hasWritten = false
    private(set) var hasSynced = false
    unowned var content: (any StateContent)?

    private let path: String
    let journal: Journal
    /// How many bytes of the journal were whole blocks when the run began.
    private let soundSize: Int
    private let scheduler: any Scheduler
    private var syncTime: Time?
    /// What is to be done after the sync that is under way, and after the next one.
    private var afterThisSync: [() -> Void] = []
    private var afterNextSync: [() -> Void] = []
    private lazy var syncAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.sync() }

    init(to journal: Journal, at path: String, after stored: StoredJob, on scheduler: any Scheduler) {
        self.journal = journal
        self.path = path
        self.scheduler = scheduler
        soundSize = stored.text.soundSize
    }

    /// Makes the file readable for its owner alone, and returns whether that has worked.
    func makePrivate() -> Bool { journal.makePrivate() }

    func commit() {
        guard failure == nil, let block = content?.takeChanges() else { return }
        guard hasWritten else { return begin() }
        write { () throws(SystemError) in try journal.append(block) }
    }

    /// Writes the first block of a run, which holds the whole state.
    func begin() {
        guard failure == nil, !exchange(&hasWritten, with: true), let summary = content?.takeSummary() else { return }
        write { () throws(SystemError) in
            try journal.begin(with: summary, after: soundSize)
            try journal.checkForRoom()
        }
    }

    func close() {
        guard hasWritten, let summary = content?.takeSummary() else { return }
        do {
            try journal.close(summary: summary, after: filesToSync)
        } catch {
            failure = failure ?? error
        }
        for action in afterThisSync + afterNextSync where failure == nil { action() }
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
            try journal.syncNow(filesToSync)
            begin()
            commit()
            try journal.syncNow()
        } catch {
            fail(error)
        }
        afterThisSync += exchange(&afterNextSync, with: [])
        finishSync()
    }

    private var filesToSync: Journal.Files { companions.flatMap { $0.takeFiles() } }

    private func write(_ calls: () throws(SystemError) -> Void) {
        do {
            try calls()
            scheduleSync()
        } catch {
            fail(Failure("--state: \(path): \(error)"))
        }
    }

    private func scheduleSync() {
        guard failure == nil, !journal.isSyncing, journal.hasUnsyncedChanges || !afterNextSync.isEmpty else { return }
        let time = scheduler.now + (afterNextSync.isEmpty ? Self.syncDelay : Self.urgentSyncDelay)
        syncTime = min(time, syncTime ?? time)
        syncAlarm.set(for: syncTime)
    }

    private func sync() {
        commit()
        syncTime = nil
        syncAlarm.set(for: nil)
        afterThisSync = exchange(&afterNextSync, with: [])
        let summary = journal.needsSummary ? content?.takeSummary() : nil
        journal.sync(summary: summary, after: filesToSync) { [self] error in
            if let error { return fail(error) }
            finishSync()
            scheduleSync()
        }
    }

    private func finishSync() {
        hasSynced = true
        for action in exchange(&afterThisSync, with: []) where failure == nil { action() }
        commit()
    }

    private func fail(_ failure: Failure) {
        guard self.failure == nil else { return }
        self.failure = failure
        content?.stop(because: failure)
    }
}
