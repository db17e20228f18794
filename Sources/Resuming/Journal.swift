import Flow
import Messages
import Platform
import Units

/// A locked file that grows by appending, and now and then is replaced by a shorter file with the same meaning. The
/// replacement is written under another name and then renamed, so it is never seen half written.
final class Journal {
    typealias Files = [Syncer<Companion.Label>.File]

    /// How many bytes the file may grow beyond twice the size of its last summary before it is replaced.
    private static let slack = 8 << 10
    private static let leastRoom = 1 << 10
    /// A command that was being started when pace was killed holds the lock until its own program has been loaded.
    private static let lockPatience = Time.milliseconds(400)

    private let path: String
    private let draftPath: String
    private let scheduler: any Scheduler
    private(set) var file: Descriptor
    /// The shorter file that will replace the journal once it is on the disk. Until then, additions go to both files.
    private var successor: Descriptor?
    private var shortestSize = 0
    private(set) var isSyncing = false
    private(set) var hasUnsyncedChanges = false
    private var isNameSynced = false
    private let syncer = Syncer<Companion.Label>()
    private let label: Companion.Label
    /// The size up to which the file says nothing that depends on a sync which is still to come.
    private var safeSize = 0

    /// Returns `nil` if another process holds the lock.
    private init?(path: String, on scheduler: any Scheduler) throws(SystemError) {
        self.path = Path.target(of: path)
        self.scheduler = scheduler
        label = Companion.Label(name: "--state: \(path)", isCountedAtOnce: false)
        let hidden = HiddenFiles(ofState: path)
        draftPath = Path.join(hidden.directory, hidden.draft)
        // The process that held the lock may have replaced the file between the opening and the locking.
        repeat {
            file = try Descriptor(path: path, .appendPrivately)
            guard try file.lock(waitingUpTo: Self.lockPatience) else { return nil }
        } while try file.status.identity != (try? FileStatus(path: path).identity)
    }

    /// Opens and locks the state file at `path`, and creates it if there is none.
    static func locking(_ path: String, on scheduler: any Scheduler) throws(Failure) -> Journal {
        try StoredJob.refuseUnlessRegular(path)
        guard let journal = try naming("--state: \(path)", { try Journal(path: path, on: scheduler) }) else {
            throw Failure(
                "--state: \(path) is in use by another run; try again when that run has ended", status: .tryLater)
        }
        return journal
    }

    /// Whether a run is using the state file at `path`. The test takes a shared lock for an instant, and a run that
    /// starts just then waits that out.
    static func isLocked(_ path: String) throws(SystemError) -> Bool {
        while true {
            let file = try Descriptor(path: path, .read)
            if try !file.tryLock(isShared: true) { return true }
            // A run may have replaced the file between the opening and the test.
            if try file.status.identity == FileStatus(path: path).identity { return false }
        }
    }

    /// Makes the file readable for its owner alone, and returns whether that has worked.
    func makePrivate() -> Bool {
        [file, successor].allSatisfy { $0?.restrictToOwner() != false }
    }

    private func cut(to size: Int) throws(SystemError) {
        try file.shorten(by: file.status.size - size)
    }

    /// Appends the first block of a run. It replaces whatever a crash has left unfinished.
    /// - Parameter soundSize: How many bytes of the file are whole blocks.
    func begin(with summary: StateBlock, after soundSize: Int) throws(SystemError) {
        // The keys of a job are often tokens or addresses.
        _ = makePrivate()
        try cut(to: soundSize)
        // The first line of an earlier version has the same length. A locked file on SMB cannot be written through a second
        // descriptor.
        if soundSize == 0 {
            try file.writeAll(StateText.versionLine)
        } else if try file.peek(StateText.versionLine.count, at: 0) != StateText.versionLine {
            try file.overwrite(StateText.versionLine, at: 0)
        }
        try append(summary)
        safeSize = try file.status.size
    }

    func append(_ block: StateBlock) throws(SystemError) {
        try block.write { bytes throws(SystemError) in
            try file.writeAll(bytes)
            if (try? successor?.writeAll(bytes)) == nil { successor = nil }
        }
        hasUnsyncedChanges = true
    }

    /// Throws unless the file can grow by a few more blocks. The test appends NULs and removes them again. If they are
    /// left behind, a later run treats them like the NULs that a power cut leaves.
    func checkForRoom() throws(SystemError) {
        let size = try file.status.size
        defer { try? cut(to: size) }
        try file.writeAll([UInt8](repeating: 0, count: Self.leastRoom))
    }

    /// Leaves `summary` on the disk in place of the journal.
    /// - Parameter companions: The files whose content the journal relies on. They are synced before the journal is.
    func close(summary: StateBlock, after companions: Files) throws(Failure) {
        try syncNow(companions)
        successor = makeSuccessor(with: summary)
        try syncNow(ownFiles([successor ?? file]))
        switchToSuccessor()
        // Until the directory is on the disk, a power cut can bring the old file back or leave none.
        try syncNow(ownFiles([openDirectory()]))
    }

    private func ownFiles(_ files: [Descriptor?]) -> Files { files.compactMap { $0.map { (label, $0) } } }

    /// Blocks until these files are on the disk.
    func syncNow(_ files: Files) throws(Failure) {
        do { try syncer.sync(files) } catch { throw retreat(from: error) }
    }

    /// Drops all that depends on a sync which has failed.
    private func retreat(from fault: Syncer<Companion.Label>.Fault) -> Failure {
        if successor.take() != nil { FileSystem.remove(draftPath) }
        if fault.label.isCountedAtOnce, safeSize > 0 { try? cut(to: safeSize) }
        return Failure("\(fault.label.name): \(fault.error)")
    }

    /// A directory that may not be read cannot be synced.
    private func openDirectory() -> Descriptor? {
        try? Descriptor(path: Path.parent(of: path), .read)
    }

    /// Blocks until the additions are on the disk.
    func syncNow() throws(Failure) {
        try syncNow(ownFiles([file, !isNameSynced || isSyncing ? openDirectory() : nil]))
        isNameSynced = true
    }

    /// Whether the file has grown so much that a summary should take its place.
    /// - Parameter leastSize: What the summary is known to take, which may be more than the last one took.
    func needsSummary(ofAtLeast leastSize: Int) -> Bool {
        (try? file.status.size) ?? 0 > 2 * max(shortestSize, leastSize) + Self.slack
    }

    /// Sends the additions to the disk without blocking. If there is a summary, it then takes the file's place.
    func sync(summary: StateBlock?, after companions: Files, then done: @escaping (Failure?) -> Void) {
        isSyncing = true
        hasUnsyncedChanges = false
        successor = summary.flatMap(makeSuccessor)
        let directory = isNameSynced ? nil : openDirectory()
        isNameSynced = true
        let sizes = [file, successor].compactMap { $0 }.map { (file: $0, size: (try? $0.status.size) ?? 0) }
        syncer.sync(companions + ownFiles([file, successor, directory]), on: scheduler) { [self] fault in
            isSyncing = false
            if let fault { return done(retreat(from: fault)) }
            switchToSuccessor()
            safeSize = sizes.first { $0.file === file }?.size ?? safeSize
            done(nil)
        }
    }

    /// Writes the file that will replace the journal. Returns `nil` if that fails, as in a directory without write
    /// permission. The journal then simply keeps growing.
    private func makeSuccessor(with summary: StateBlock) -> Descriptor? {
        // If this fails, the next try comes when the journal has doubled.
        shortestSize = (try? file.status.size) ?? 0
        FileSystem.remove(draftPath)
        do {
            let draft = try Descriptor(path: draftPath, .create(mode: 0o600))
            draft.imitate(try file.status)
            _ = draft.restrictToOwner()
            try draft.writeAll(StateText.versionLine)
            try summary.write(with: draft.writeAll)
            shortestSize = try draft.status.size
            return try draft.tryLock() ? draft : nil
        } catch {
            return nil
        }
    }

    private func switchToSuccessor() {
        guard let successor = successor.take(), (try? FileSystem.rename(draftPath, to: path)) != nil else {
            return FileSystem.remove(draftPath)
        }
        file = successor
        isNameSynced = false
        hasUnsyncedChanges = true
    }
}
