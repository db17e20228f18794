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
    private let bookmarks: Bookmarks?
    /// The bookmark to go on from, for as long as the name's directory is missing.
    private var postponedBookmark: Bookmark?
    private var failure: Failure?
    private let settings: InputSettings
    private let console: any Messenger
    private var queue: FileQueue
    private let loop: EventLoop
    private var watcher: NameWatcher?
    /// Whether a read is worth trying.
    private(set) var hasNews = true
    /// The file that has the name now, if it could not be held open because too many files are open.
    private var unopenedFile: FileStatus.Identity?
    private var lastError: SystemError?
    private var hasBegun = false
    private var isReplaced = false
    var isWanted = false
    /// Is called when no file of this name is open, and none can be opened for lack of descriptors.
    var onShortage: () -> Void = {}

    init(
        operand: String, bookmarks: Bookmarks?, settings: InputSettings, news: FileNews, on loop: EventLoop,
        console: any Messenger,
        onNews: @escaping () -> Void
    ) throws {
        name = FileInput.name(of: operand)
        self.operand = operand
        storedName = Bookmark.storedName(of: operand)
        self.bookmarks = bookmarks
        self.settings = settings
        self.console = console
        self.loop = loop
        let bookmark = bookmarks?[operand]
        queue = FileQueue(since: bookmark?.since ?? WallClock.now.nanoseconds)
        watcher = NameWatcher(path: operand == "-" ? nil : operand, news: news, on: loop) { [unowned self] in
            handleChange(then: onNews)
        }
        if let bookmark { try resume(from: bookmark) }
        if operand == "-" { hold(.standardInput) }
        openNewFiles()
        // A name that cannot be looked up yet is waited for, but a file that cannot be opened is an error.
        if let lastError, (try? FileStatus(path: operand)) != nil { throw lastError }
        if let lastError { console.notice("\(name): \(lastError); waiting until it can be read") }
        hasBegun = true
        if settings.startsFromEnd, bookmark == nil { try files.first?.skipToEnd(settings) }
        if let file = files.last, file.offset == 0 {
            file.wasTruncated = bookmark?.spots.contains { $0.node == file.identity.number && !$0.isAtStart } == true
        }
        guard settings.isOnce else {
            if files.isEmpty {
                console.notice("\(name) does not exist yet; waiting for it\(Program.advice(onOperand: operand) ?? "")")
            }
            return
        }
        if files.isEmpty, bookmark == nil { throw SystemError.notFound }
        if postponedBookmark != nil {
            console.warn("\(name): its directory is missing; a later run will go on from the same place")
        }
        for file in queue.openFiles { file.end = try file.descriptor.status.size }
        watcher = nil
    }

    /// Where a later run is to go on, or `nil` if the stored bookmark is to stay as it is.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    func bookmark(holdingBack held: Int) -> Bookmark? {
        postponedBookmark == nil ? queue.bookmark(holdingBack: held) : nil
    }

    private var files: [GrowingFile] { queue.files }

    private func resume(from bookmark: Bookmark) throws(Failure) {
        postponedBookmark = bookmark
        guard let resumption = try bookmarks?.resume(operand, from: bookmark, watchedBy: watcher) else { return }
        postponedBookmark = nil
        for loss in resumption.losses { reportLoss(loss) }
        queue.resume(with: resumption, at: loop.now)
        rewatch()
    }

    var offset: Int? { files.first?.offset }

    var place: Place { files.first?.place ?? .start }

    func head() -> [UInt8]? { files.first?.head() }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        if let failure { throw failure }
        if queue.closeExpiredFormers(at: loop.now) { rewatch() }
        if queue.returnToFormer(delimiter: settings.syntax.delimiter) { return .endOfFile }
        // The reader has asked for the place before this call, so it has to ask again once the place is settled.
        if files.first?.isComparedWithOthers == false, files.first?.origin != nil {
            if try queue.leaveOutBackup() { rewatch() }
            hasNews = true
            return .nothingYet
        }
        // A writer keeps writing to the old file until it is told of the new one. This check comes before the read, so
        // that the read sees everything that the writer put into the old file.
        let hasWriterMovedOn =
            try isReplaced || files.dropFirst().contains { try $0.descriptor.status.size > 0 }
            || unopenedFile != nil && !files.isEmpty && (try? FileStatus(path: operand).size) ?? 0 > 0
        if let file = files.first {
            let count = try file.read(into: space)
            reportLoss(in: file)
            if file.takeRestart() { return .endOfFile }
            hasNews = settings.isOnce || hasWriterMovedOn || queue.hasFormers && count > 0 || file.isKnownToHaveMore
            if count > 0 { return .bytes(count) }
            if file.isKnownToHaveMore { return .nothingYet }
        }
        hasNews = hasWriterMovedOn
        guard hasWriterMovedOn else { return settings.isOnce ? .pause : .nothingYet }
        guard !files.isEmpty else { return .replaced }
        queue.leaveFirst(at: loop.now, keepingFormers: unopenedFile == nil)
        rewatch()
        if unopenedFile != nil { openNewFiles() }
        return .endOfFile
    }

    private func rewatch() {
        watcher?.files = queue.openFiles.map(\.descriptor)
    }

    private func handleChange(then read: () -> Void) {
        openNewFiles()
        read()
        if hasNews { checkForTruncation() }
    }

    private func openNewFiles() {
        var bearers = watcher?.look(evenWithoutNews: unopenedFile != nil) ?? []
        if let postponedBookmark, bearers.contains(where: \.isFile) {
            do {
                try resume(from: postponedBookmark)
            } catch {
                failure = error
            }
            // The files that had the name so far have been found along with the rotations.
            bearers = watcher?.look(evenWithoutNews: true) ?? []
        }
        for bearer in bearers {
            switch bearer {
            case .file(let descriptor):
                hold(descriptor)
            case .missed:
                reportLoss("a file of this name was removed or replaced before it could be read")
            case .notRegular:
                isReplaced = true
            case .unreadable(let error):
                defer { if error.isShortage { retryOpening(error) } }
                let isTemporary = error.wouldBlock || error.isShortage && !files.isEmpty
                if hasBegun, error != lastError, !isTemporary {
                    console.notice("\(name): \(error); waiting until it can be read")
                }
                lastError = error
            }
        }
        hasNews = true
    }

    /// Tracks the sizes of the files while they wait to be read, so that the bytes lost to a truncation can be counted.
    private func checkForTruncation() {
        for file in files {
            try? file.checkForTruncation()
            reportLoss(in: file)
        }
    }

    /// Arranges another try at opening the file that has the name, after a try failed because no descriptor was free or
    /// another process has a lease on the file.
    private func retryOpening(_ error: SystemError) {
        watcher?.lookAgainSoon()
        guard !error.wouldBlock, let identity = try? FileStatus(path: operand).identity else { return }
        if !queue.hasYetToRead(identity) { unopenedFile = identity }
        if files.isEmpty { onShortage() }
    }

    /// Closes a former file to free a descriptor for another name, at the risk of missing a late write to that file.
    /// Returns whether there was a file to close.
    func closeFormerFile() -> Bool {
        guard queue.closeOneFormer() else { return false }
        rewatch()
        return true
    }

    private func hold(_ descriptor: Descriptor) {
        guard postponedBookmark == nil, let status = try? descriptor.status,
            !queue.hasYetToRead(status.identity)
        else { return }
        if let unopenedFile, unopenedFile != status.identity {
            reportLoss("a rotated file was missed, because too many others are still unread")
        }
        isReplaced = status.isStandardOutput
        let hasRoom = files.count < FileQueue.mostOpenFiles || !hasBegun
        unopenedFile = hasRoom ? nil : status.identity
        guard unopenedFile == nil, !isReplaced else { return }
        queue.append(GrowingFile(descriptor, status: status, isText: settings.isText))
        rewatch()
    }

    private func reportLoss(in file: GrowingFile) {
        let lost = file.takeLoss()
        if lost > 0 { reportLoss("the file was truncated; lost at least \(lost.counting("unread byte"))") }
    }

    /// Tells of lines that may be lost. The run goes on, and its exit status shows the loss.
    private func reportLoss(_ description: String) {
        console.report(Failure("\(name): \(description)"))
    }
}
