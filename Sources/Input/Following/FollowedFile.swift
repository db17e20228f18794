import Messages
import Platform
import Records
import Resuming
import Units

/// A name that is followed through growth, rotation and truncation. Every file that has had the name is held open until
/// it has been read, however far the reading lags behind the writer.
final class FollowedFile: ByteSource {
    private(set) var assignment: Assignment
    let isFinite = false
    /// The name under which the job's state stores the bookmark.
    let storedName: String
    var isWanted = false
    var hasKnownEnd: Bool { settings.isOnce }
    /// Whether a read is worth trying.
    private(set) var hasNews = true
    /// A file of this name that was last written by this time has been read, or is about to be.
    private(set) var readUpTo: Int
    /// It is `nil` under --once, as soon as the files to read are known.
    private(set) var opener: NameOpener?

    private unowned let following: Following
    private let losses: LossReport
    private let onNews: () -> Void
    private var queue: FileQueue
    /// The file that has the name now, for as long as it is not to be read under this name.
    private var foreignFile: GrowingFile?
    /// Whether the files of the earlier bookmark have yet to be found. That has to wait while one of them is being
    /// unpacked, and while the name's directory is missing.
    private var needsToResume: Bool
    /// The compressed files that the present search has needed. The last one may still be under way.
    private var unpackings: [Unpacking] = []
    private var failure: Failure?
    private var hasBegun = false
    /// Whether the file that was being read has been cut off, and no copy continues it.
    private var hasBrokenOff = false

    /// - Parameter onNews: Is called when `hasNews` or the bookmark may have changed. It must not read.
    init(_ assignment: Assignment, among following: Following, onNews: @escaping () -> Void) throws {
        let operand = assignment.operand
        self.assignment = assignment
        self.following = following
        self.onNews = onNews
        storedName = Bookmark.storedName(of: operand)
        losses = LossReport(
            name: FileInput.name(of: operand), hasState: following.state != nil, console: following.console)
        needsToResume = assignment.earlier != nil
        readUpTo = assignment.earlier?.bookmark.since ?? .min
        queue = FileQueue(since: assignment.earlier?.bookmark.since ?? WallClock.now.nanoseconds)
        let watcher = NameWatcher(path: operand == "-" ? nil : operand, news: following.news) {
            [unowned self] in handleChange()
        }
        opener = NameOpener(operand, watcher: watcher, console: following.console)
        try awaitingUnpacking(begin)
        following.claims.add(self)
    }

    var operand: String { assignment.operand }
    var name: String { losses.name }
    var hasFoundItsFiles: Bool { hasBegun && !needsToResume && !isUnpacking }
    private var settings: InputSettings { following.settings }
    private var now: Time { following.loop.now }

    /// Whether the name was followed only for its files, and those are gone. A log that has rotations is expected back,
    /// and its bookmark tells which of them have been read.
    var isSpent: Bool {
        assignment.role != .named && hasFoundItsFiles && queue.isFinished && !hasFile
            && (assignment.role != .match || !following.finder.hasRotations(operand))
    }

    private var hasFile: Bool { (try? FileStatus(operand: operand).kind) == .regular }

    private func hasName(_ file: GrowingFile) -> Bool { (try? FileStatus(operand: operand).identity) == file.identity }

    private var recovery: Recovery {
        Recovery(assignment: assignment, finder: following.finder, losses: losses, isOnce: settings.isOnce)
    }

    /// Where a later run is to go on, or `nil` if the stored bookmark is to stay as it is.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    func bookmark(holdingBack held: Int) -> Bookmark? {
        guard needsToResume else { return queue.bookmark(holdingBack: held) }
        guard isUnpacking, var bookmark = assignment.earlier?.bookmark else { return nil }
        // This run may end before it has found the files, and must then not count as the last run for them.
        bookmark.lastRun = assignment.earlier?.lastRun
        return bookmark
    }

    var offset: Int? { files.first?.offset }
    var place: Place { files.first?.place ?? .start }
    /// When the file that is being read was last written.
    var modified: Int { files.first?.modified ?? queue.since }
    private var files: [GrowingFile] { queue.files }
    var isUnpacking: Bool { unpackings.last.map { $0.result == nil } == true }

    func head() -> [UInt8]? { files.first?.head() }

    /// Closes a former file to free a descriptor for another name. Returns whether there was a file to close.
    func closeFormerFile() -> Bool {
        guard queue.closeOneFormer() else { return false }
        rewatch()
        return true
    }

    /// Hands a file that has been read to its end to another name that leads to it.
    func giveUpFormer(_ identity: FileStatus.Identity) -> GrowingFile? {
        defer { rewatch() }
        return queue.removeFormer(identity)
    }

    // MARK: Beginning

    private func begin() throws {
        try resume()
        openNewFiles()
        if files.isEmpty, assignment.earlier == nil, assignment.log == nil, !assignment.skipsToEnd, !hasFile,
            Compression.hasCompressedForm(operand)
        {
            assignment.earlier = assignment.unseenSince
            needsToResume = true
            try resume()
        }
        // A name that cannot be looked up yet is waited for, but a file that cannot be opened is an error.
        if let error = opener?.lastError {
            guard !hasFile || assignment.isLate else { throw error }
            let message = "\(name): \(error); waiting until it can be read"
            if assignment.isLate { following.console.warn(message) } else { following.console.notice(message) }
        }
        hasBegun = true
        if assignment.skipsToEnd { try files.first?.skipToEnd(settings) }
        if let file = files.last, file.offset == 0, let spots = assignment.earlier?.bookmark.spots {
            file.wasTruncated = spots.contains { $0.node == file.identity.number && $0.offset > 0 }
        }
        let isMissing = files.isEmpty && foreignFile == nil && assignment.role == .named
        guard settings.isOnce else {
            guard isMissing else { return }
            let advice = Program.advice(onOperand: operand) ?? ""
            return following.console.notice("\(name) does not exist yet; waiting for it\(advice)")
        }
        if isMissing, assignment.earlier == nil { throw SystemError.notFound }
        if needsToResume {
            following.console.warn("\(name): its directory is missing; a later run will go on from the same place")
        }
        for file in queue.openFiles { file.end = try file.descriptor.status.size }
        opener = nil
        foreignFile = nil
    }

    private func resume() throws {
        guard needsToResume, let (bookmark, lastRun) = assignment.earlier,
            let resumption = try following.finder.resume(
                assignment, from: bookmark, lastRun: lastRun, watchedBy: opener?.watcher)
        else { return }
        needsToResume = false
        for gap in resumption.gaps where assignment.isLoss(gap.spot, isNameInUse: hasFile) { losses.tell(of: gap) }
        losses.tellOfUnproven(resumption.unproven)
        queue.resume(with: resumption, at: now)
        rewatch()
    }

    /// Runs `work`. If the work needs a file that is not unpacked yet, nothing more is read until that file is ready.
    private func awaitingUnpacking(_ work: () throws -> Void) throws {
        do {
            try work()
            unpackings = []
        } catch let wait as StillUnpacking {
            hasNews = false
            unpackings.append(wait.unpacking)
            wait.unpacking.whenDone { [weak self] in self?.handleChange() }
        }
    }

    // MARK: Reading

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        if let failure { throw failure }
        hasNews = false
        guard hasBegun, !isUnpacking else { return .nothingYet }
        hasNews = true
        if exchange(&hasBrokenOff, with: false) { return .endOfFile }
        if queue.closeExpiredFormers(at: now) { rewatch() }
        if queue.returnToFormer(delimiter: settings.syntax.delimiter) { return .endOfFile }
        if let file = files.first, file.isTruncated || !file.isPrepared {
            // The reader has asked for the place before this call, so it has to ask again once the place is settled.
            try awaitingUnpacking { if file.isTruncated { try recover(file) } else { try prepareFirst() } }
            return .nothingYet
        }
        // A writer keeps writing to the old file until it is told of the new one. This check comes before the read, so
        // that the read sees everything that the writer put into the old file.
        let hasWriterMovedOn = try hasWriterMovedOn
        if let file = files.first {
            let count = try file.read(into: space)
            losses.tellOfTruncation(losing: file.takeLoss())
            if file.isTruncated { return .nothingYet }
            hasNews = settings.isOnce || hasWriterMovedOn || queue.hasFormers && count > 0 || file.isKnownToHaveMore
            if count > 0 { return .bytes(count) }
            if file.isKnownToHaveMore { return .nothingYet }
        }
        hasNews = hasWriterMovedOn
        if isSpent { return .end }
        guard hasWriterMovedOn else { return settings.isOnce ? .pause : .nothingYet }
        guard let file = files.first else { return .replaced }
        let isShortOfDescriptors = opener?.hasUnopenedFile == true
        readUpTo = max(readUpTo, file.modified)
        queue.leaveFirst(at: now, keepingFormers: !isShortOfDescriptors)
        following.claims.offer(file.identity)
        rewatch()
        if isShortOfDescriptors { openNewFiles() }
        return .endOfFile
    }

    private var hasWriterMovedOn: Bool {
        get throws {
            if opener?.isReplaced == true { return true }
            guard let first = files.first else { return false }
            if first.isArchive || first.overdueSpot != nil || opener?.isUnopenedFileInUse == true { return true }
            for file in files.dropFirst() where try file.isArchive || file.descriptor.status.size > 0 { return true }
            if assignment.log == nil, foreignFile != nil { return true }
            guard assignment.role != .named else { return false }
            let isIdle = WallClock.now - .nanoseconds(first.modified) > FileQueue.formerLifetime
            return try first.descriptor.status.isRemoved || assignment.log == nil && isIdle && !hasFile
        }
    }

    private func prepareFirst() throws {
        if let (path, reason) = try queue.prepareFirst(with: following.finder.unpacker) {
            losses.tellOfPacked(path, because: reason)
        }
        rewatch()
    }

    // MARK: Changes

    private func rewatch() {
        let watched = queue.openFiles.filter { !$0.isArchive } + [foreignFile].compactMap { $0 }
        opener?.watcher.files = watched.map(\.descriptor)
        following.claims.setFiles(queue.openFiles.map(\.identity), of: operand)
    }

    /// Looks for new files and for truncations.
    func handleChange() {
        guard !isUnpacking else {
            if !needsToResume { openNewFiles() }
            return
        }
        hasNews = true
        do {
            try awaitingUnpacking(hasBegun ? catchUp : begin)
        } catch {
            failure = error as? Failure ?? Failure("\(name): \(error)")
        }
        onNews()
    }

    /// Opens new files and copies at once, before they are compressed or rotated further.
    private func catchUp() throws {
        if needsToResume, opener?.watcher.look(evenWithoutNews: true).contains(where: \.isFile) == true { try resume() }
        guard !needsToResume else { return }
        openNewFiles()
        for file in files {
            try? file.checkForTruncation()
            losses.tellOfTruncation(losing: file.takeLoss())
            if file.isTruncated { try recover(file) }
        }
        if files.first?.isPacked == true, !unpackings.isEmpty { try prepareFirst() }
    }

    private func openNewFiles() {
        guard let findings = opener?.look(besides: queue, isFirstLook: !hasBegun), !needsToResume else { return }
        if findings.missed > 0, assignment.log == nil {
            for file in recovery.files(afterMissing: findings.missed, in: queue) { queue.append(file) }
        }
        var newFiles = findings.files.map { GrowingFile($0.descriptor, status: $0.status, isText: settings.isText) }
        let hadForeignFile = foreignFile != nil
        if let file = foreignFile.take(), newFiles.isEmpty, hasName(file) { newFiles = [file] }
        for file in newFiles where !queue.hasYetToRead(file.identity) {
            if let adopted = Adoption(assignment: assignment, following: following).adopt(file) {
                adopted.isNewcomer = hasBegun || assignment.isLate
                queue.append(adopted)
            } else if hasName(file) {
                foreignFile = file
            }
        }
        if findings.missed > 0 || !newFiles.isEmpty || hadForeignFile { rewatch() }
    }

    private func recover(_ file: GrowingFile) throws {
        let successors = try recovery.successors(ofTruncated: file, in: queue)
        if file === files.first, !successors.isSeamless { hasBrokenOff = true }
        readUpTo = max(readUpTo, file.modified)
        queue.replace(file, with: successors.files)
        rewatch()
    }
}
