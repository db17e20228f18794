import Messages
import Platform
import Records
import Resuming

/// A name that is followed through growth, rotation and truncation. Every file that has had the name is held open until
/// it has been read, however far the reading lags behind the writer.
final class FollowedFile: ByteSource {
    let name: String
    let isFinite = false
    let operand: String
    /// The name under which the job's state stores the bookmark.
    let storedName: String
    var isWanted = false
    /// Whether a read is worth trying.
    private(set) var hasNews = true

    private let finder: RotationFinder
    private let settings: InputSettings
    private let loop: EventLoop
    private let console: any Messenger
    private let losses: LossReport
    private let onNews: () -> Void
    /// It is `nil` under --once, as soon as the files to read are known.
    private(set) var opener: NameOpener?
    private var queue: FileQueue
    /// What the last run has left, and when that run ended.
    private let earlier: (bookmark: Bookmark, lastRun: Int)?
    /// Whether the files of the earlier bookmark have yet to be found. That has to wait while one of them is being
    /// unpacked, and while the name's directory is missing.
    private var needsToResume: Bool
    /// The compressed files that the present search has needed. The last one may still be under way.
    private var unpackings: [Unpacking] = []
    private var failure: Failure?
    private var hasBegun = false
    /// Whether the file that was being read has been cut off, and no copy continues it.
    private var hasBrokenOff = false

    init(
        operand: String, bookmarks: Bookmarks?, finder: RotationFinder, settings: InputSettings, news: FileNews,
        on loop: EventLoop, console: any Messenger, onNews: @escaping () -> Void
    ) throws {
        name = FileInput.name(of: operand)
        self.operand = operand
        storedName = Bookmark.storedName(of: operand)
        self.finder = finder
        self.settings = settings
        self.console = console
        self.loop = loop
        self.onNews = onNews
        losses = LossReport(name: name, hasState: bookmarks != nil, console: console)
        earlier = bookmarks.flatMap { bookmarks in bookmarks[operand].map { ($0, $0.lastRun ?? bookmarks.lastRun) } }
        needsToResume = earlier != nil
        queue = FileQueue(since: earlier?.bookmark.since ?? WallClock.now.nanoseconds)
        let watcher = NameWatcher(path: operand == "-" ? nil : operand, news: news, on: loop) { [unowned self] in
            handleChange()
        }
        opener = NameOpener(operand, watcher: watcher, console: console)
        try awaitingUnpacking(begin)
    }

    /// Where a later run is to go on, or `nil` if the stored bookmark is to stay as it is.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    func bookmark(holdingBack held: Int) -> Bookmark? {
        guard needsToResume else { return queue.bookmark(holdingBack: held) }
        guard isUnpacking, var bookmark = earlier?.bookmark else { return nil }
        // This run may end before it has found the files, and must then not count as the last run for them.
        bookmark.lastRun = earlier?.lastRun
        return bookmark
    }

    var offset: Int? { files.first?.offset }
    var place: Place { files.first?.place ?? .start }
    /// When the file that is being read was last written.
    var modified: Int { files.first?.modified ?? queue.since }
    private var files: [GrowingFile] { queue.files }
    private var isUnpacking: Bool { unpackings.last.map { $0.result == nil } == true }

    func head() -> [UInt8]? { files.first?.head() }

    /// Closes a former file to free a descriptor for another name. Returns whether there was a file to close.
    func closeFormerFile() -> Bool {
        defer { rewatch() }
        return queue.closeOneFormer()
    }

    // MARK: Beginning

    private func begin() throws {
        try resume()
        openNewFiles()
        // A name that cannot be looked up yet is waited for, but a file that cannot be opened is an error.
        if let error = opener?.lastError {
            guard (try? FileStatus(path: operand)) == nil else { throw error }
            console.notice("\(name): \(error); waiting until it can be read")
        }
        hasBegun = true
        if settings.startsFromEnd, earlier == nil { try files.first?.skipToEnd(settings) }
        if let file = files.last, file.offset == 0, let spots = earlier?.bookmark.spots {
            file.wasTruncated = spots.contains { $0.node == file.identity.number && !$0.isAtStart }
        }
        guard settings.isOnce else {
            if files.isEmpty {
                console.notice("\(name) does not exist yet; waiting for it\(Program.advice(onOperand: operand) ?? "")")
            }
            return
        }
        if files.isEmpty, earlier == nil { throw SystemError.notFound }
        if needsToResume {
            console.warn("\(name): its directory is missing; a later run will go on from the same place")
        }
        for file in queue.openFiles { file.end = try file.descriptor.status.size }
        opener = nil
    }

    private func resume() throws {
        guard needsToResume, let (bookmark, lastRun) = earlier,
            let resumption = try finder.resume(operand, from: bookmark, lastRun: lastRun, watchedBy: opener?.watcher)
        else { return }
        needsToResume = false
        for gap in resumption.gaps { losses.tell(of: gap) }
        losses.tellOfUnproven(resumption.unproven)
        queue.resume(with: resumption, at: loop.now)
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
        if queue.closeExpiredFormers(at: loop.now) { rewatch() }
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
        guard hasWriterMovedOn else { return settings.isOnce ? .pause : .nothingYet }
        guard !files.isEmpty else { return .replaced }
        let isShortOfDescriptors = opener?.hasUnopenedFile == true
        queue.leaveFirst(at: loop.now, keepingFormers: !isShortOfDescriptors)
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
            return false
        }
    }

    private func prepareFirst() throws {
        if let (path, reason) = try queue.prepareFirst(with: finder.unpacker) {
            losses.tellOfPacked(path, because: reason)
        }
        rewatch()
    }

    // MARK: Changes

    private func rewatch() {
        opener?.watcher.files = queue.openFiles.filter { !$0.isArchive }.map(\.descriptor)
    }

    private func handleChange() {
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
        if findings.missed > 0 { findMissedFiles(findings.missed) }
        for (descriptor, status) in findings.files where !queue.hasYetToRead(status.identity) {
            let file = GrowingFile(descriptor, status: status, isText: settings.isText)
            file.isNewcomer = hasBegun
            queue.append(file)
        }
        if findings.missed > 0 || !findings.files.isEmpty { rewatch() }
    }

    /// A file that has vanished before it could be opened may have been compressed.
    private func findMissedFiles(_ count: Int) {
        let held = queue.openFiles
        let since = (files.last?.modified ?? queue.since) - 1
        let found = try? finder.resume(operand, from: Bookmark(since: since, spots: []), lastRun: .min, besides: held)
        let newArchives = (found?.files ?? []).count { file in
            file.isArchive && !held.contains { file.origin?.possibleTimes.contains($0.modified) == true }
        }
        for file in found?.files ?? [] { queue.append(file) }
        if newArchives < count { losses.tellOfMissedFile() }
    }

    /// Goes on with the copies that were taken of a truncated file, and then with that file from its beginning.
    private func recover(_ file: GrowingFile) throws {
        let spot = file.spot(.open)
        let bookmark = Bookmark(since: file.lastTimeRead, spots: spot.isAtStart ? [] : [spot])
        var resumption: Resumption?
        do {
            resumption = try finder.resume(operand, from: bookmark, lastRun: file.opened, besides: queue.openFiles)
        } catch let error as Failure {
            // A directory that cannot be searched is a reason to stop only if lines are known to be missing.
            if file.knownSize > file.offset { throw error }
        }
        // Nothing shows that an empty file has been truncated at all, unless a copy has been made since it was opened.
        let copies = (resumption?.files ?? []).filter {
            file.knownSize > 0 || $0.origin?.created ?? .max >= file.opened
        }
        let continuation =
            resumption?.gaps.isEmpty == true && resumption?.closedSpots.isEmpty == true ? copies.first : nil
        if continuation?.isPacked != true {
            losses.tellOfTruncation(losing: file.knownSize - max(continuation?.knownSize ?? 0, file.offset))
        }
        losses.tellOfUnproven(resumption?.unproven ?? [])
        if file === files.first, !spot.isAtStart, continuation?.offset != file.offset { hasBrokenOff = true }

        let restarted = try file.restarted(hasCopy: !copies.isEmpty)
        if settings.isOnce { restarted.end = file.knownSize == 0 && copies.isEmpty ? 0 : restarted.knownSize }
        queue.replace(file, with: copies + [restarted])
        rewatch()
    }
}
