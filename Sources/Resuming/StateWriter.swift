import Flow
import Messages
import Platform
import Units

/// Writes the blocks that it is handed to the journal, and says when they should be sent to the disk.
package final class StateWriter {
    /// How long a change may wait before it is sent to the disk.
    private static let syncDelay = Time.milliseconds(500)
    /// The same, while somebody waits for the change to be on the disk.
    private static let urgentSyncDelay = Time.milliseconds(100)

    package var companions: [Companion] = []
    private(set) var failure: Failure?
    private(set) var hasWritten = false
    private(set) var hasSynced = false
    /// When `sync` should be called.
    private(set) var syncTime: Time?

    private let path: String
    let journal: Journal
    /// How many bytes of the journal were whole blocks when the run began.
    private let soundSize: Int
    private let scheduler: any Scheduler
    /// What is to be done after the sync that is under way, and after the next one.
    private var afterThisSync: [() -> Void] = []
    private var afterNextSync: [() -> Void] = []

    init(to journal: Journal, at path: String, after stored: StoredJob, on scheduler: any Scheduler) {
        self.journal = journal
        self.path = path
        self.scheduler = scheduler
        soundSize = stored.text.soundSize
    }

    package var isAnyoneWaitingForSync: Bool { failure == nil && !(afterThisSync.isEmpty && afterNextSync.isEmpty) }

    /// Writes the first block of a run, which holds the whole state.
    func begin(with summary: StateBlock) {
        hasWritten = true
        write { () throws(SystemError) in
            try journal.begin(with: summary, after: soundSize)
            try journal.checkForRoom()
        }
    }

    func append(_ block: StateBlock) {
        write { () throws(SystemError) in try journal.append(block) }
    }

    func close(with summary: StateBlock) {
        do {
            try journal.close(summary: summary, after: filesToSync)
        } catch {
            failure = failure ?? error
        }
        for action in afterThisSync + afterNextSync where failure == nil { action() }
    }

    func whenSynced(_ action: @escaping () -> Void) {
        afterNextSync.append(action)
        scheduleSync()
    }

    func syncCompanionsNow() {
        do { try journal.syncNow(filesToSync) } catch { failure = failure ?? error }
    }

    /// Blocks until the journal is on the disk. The companions must be there already.
    func syncNow() {
        do { if failure == nil { try journal.syncNow() } } catch { failure = error }
        afterThisSync += exchange(&afterNextSync, with: [])
        finishSync()
    }

    /// Sends the companions and the journal to the disk without blocking.
    /// - Parameter summary: The block that then takes the place of the journal.
    func sync(with summary: StateBlock?, then done: @escaping () -> Void) {
        syncTime = nil
        afterThisSync = exchange(&afterNextSync, with: [])
        journal.sync(summary: summary, after: filesToSync) { [self] error in
            failure = failure ?? error
            if error == nil { finishSync() }
            scheduleSync()
            done()
        }
    }

    private var filesToSync: Journal.Files { companions.flatMap { $0.takeFiles() } }

    private func write(_ calls: () throws(SystemError) -> Void) {
        do {
            try calls()
            scheduleSync()
        } catch {
            failure = failure ?? Failure("--state: \(path): \(error)")
        }
    }

    private func scheduleSync() {
        guard failure == nil, !journal.isSyncing, journal.hasUnsyncedChanges || !afterNextSync.isEmpty else { return }
        let time = scheduler.now + (afterNextSync.isEmpty ? Self.syncDelay : Self.urgentSyncDelay)
        syncTime = min(time, syncTime ?? time)
    }

    private func finishSync() {
        hasSynced = true
        for action in exchange(&afterThisSync, with: []) where failure == nil { action() }
    }
}
