import Messages
import Platform
import Records
import Resuming

/// A name that is followed through growth, rotation and truncation. Every file that has had the name is held open
/// until it has been read, however far behind the pace is.
final class FollowedFile: ByteSource {
    private static let mostHeld = 64
    private static let mostRemembered = 4
    private static let formerLifetime = Duration.seconds(60)

    let name: String
    let isFinite = false
    let operand: String
    /// The name under which the state knows it.
    let storedName: String
    private let bookmarks: Bookmarks?
    /// The bookmark to go on from, for as long as the name's directory is missing.
    private var postponed: Bookmark?
    private var failure: Failure?
    private let settings: InputSettings
    private let console: any Messenger
    private var files: [GrowingFile] = []
    /// The files that have been left, oldest first. One of several writers may still add to them.
    private var formers: [(file: GrowingFile, leftAt: Duration)] = []
    private let loop: EventLoop
    private var watcher: NameWatcher?
    /// Whether a read is worth trying.
    private(set) var hasNews = true
    /// The file that has the name, if there has been no room to hold it.
    private var unheld: FileStatus.Identity?
    private var lastError: SystemError?
    private var hasBegun = false
    private var isReplaced = false
    /// Any file of the name that was written later than this, and has no spot, is unread.
    private var since: Int
    var isWanted = false
    /// Is called when there is no descriptor for any file of this name.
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
        since = bookmark?.since ?? WallClock.now.nanoseconds
        watcher = NameWatcher(path: operand == "-" ? nil : operand, news: news, on: loop) { [unowned self] in
            hearNews(then: onNews)
        }
        if let bookmark { try resume(from: bookmark) }
        if operand == "-" { hold(.standardInput) }
        look()
        // A name that cannot be looked up yet is waited for, but a file that cannot be opened is an error.
        if let lastError, (try? FileStatus(path: operand)) != nil { throw lastError }
        if let lastError { console.notice("\(name): \(lastError); waiting for that to change") }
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
        if postponed != nil {
            console.warn("\(name): its directory is missing; a later run will go on from the same place")
        }
        for file in files + formers.map(\.file) { file.end = try file.descriptor.status.size }
        watcher = nil
    }

    /// Where a later run is to go on, or `nil` if the stored bookmark is to stay as it is.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    func bookmark(holdingBack held: Int) -> Bookmark? {
        guard postponed == nil else { return nil }
        // A file that has not been begun may have been written before the last write to the one being read.
        since =
            files.enumerated().map { $1.modified - ($0 > 0 || $1.offset == 0 && $1.isKnownToHaveMore ? 1 : 0) }.min()
            ?? since
        let left = formers.suffix(Self.mostRemembered).map { $0.file.spot(holdingBack: 0, isLeft: true) }
        return Bookmark(
            since: since,
            spots: left + files.enumerated().map { $1.spot(holdingBack: $0 == 0 ? held : 0, isLeft: false) })
    }

    private func resume(from bookmark: Bookmark) throws(Failure) {
        postponed = bookmark
        guard let resumption = try bookmarks?.resume(operand, from: bookmark) else { return }
        postponed = nil
        for warning in resumption.warnings { console.warn("\(name): \(warning)") }
        files = resumption.files
        formers = resumption.formers.map { ($0, loop.now) }
        rewatch()
    }

    var offset: Int? { files.first?.offset }

    var place: Place { files.first?.place ?? .start }

    func head() -> [UInt8]? { files.first?.head() }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        if let failure { throw failure }
        if returnToFormerFile() { return .endOfFile }
        // A writer goes on with the old file until it is told of the new one. Asked before the read, to miss nothing.
        let hasWriterMovedOn =
            try isReplaced || files.dropFirst().contains { try $0.descriptor.status.size > 0 }
            || unheld != nil && !files.isEmpty && (try? FileStatus(path: operand).size) ?? 0 > 0
        if let file = files.first {
            let count = try file.read(into: space)
            reportLoss(in: file)
            if file.takeRestart() { return .endOfFile }
            hasNews = settings.isOnce || hasWriterMovedOn || !formers.isEmpty && count > 0 || file.isKnownToHaveMore
            if count > 0 { return .bytes(count) }
            if file.isKnownToHaveMore { return .nothingYet }
        }
        hasNews = hasWriterMovedOn
        guard hasWriterMovedOn else { return settings.isOnce ? .pause : .nothingYet }
        guard !files.isEmpty else { return .replaced }
        formers.append((files.removeFirst(), loop.now))
        formers = formers.suffix(unheld == nil ? max(Self.mostHeld - files.count, 0) : 0)
        rewatch()
        if unheld != nil { look() }
        return .endOfFile
    }

    /// Goes back for late records, if that tears none of the present file's.
    private func returnToFormerFile() -> Bool {
        let count = formers.count
        formers.removeAll { loop.now - $0.leftAt > Self.formerLifetime && !$0.file.hasUnread }
        if formers.count < count { rewatch() }
        guard let index = formers.firstIndex(where: \.file.hasUnread),
            files.first?.isAtBoundary(settings.syntax.delimiter) != false
        else { return false }
        files.insert(formers.remove(at: index).file, at: 0)
        return true
    }

    private func rewatch() {
        watcher?.files = (files + formers.map(\.file)).map(\.descriptor)
    }

    private func hearNews(then read: () -> Void) {
        look()
        read()
        if hasNews { checkForTruncation() }
    }

    private func look() {
        for bearer in watcher?.look(evenWithoutNews: unheld != nil) ?? [] {
            switch bearer {
            case .file(let descriptor):
                hold(descriptor)
            case .missed:
                console.warn("\(name): a file came and went before it could be read")
            case .notRegular:
                isReplaced = true
            case .unreadable(let error):
                defer { if error.isShortage { endure(error) } }
                if hasBegun, error != lastError, !error.wouldBlock, !error.isShortage || files.isEmpty {
                    console.notice("\(name): \(error); waiting for that to change")
                }
                lastError = error
            }
        }
        hasNews = true
    }

    /// Keeps up with the sizes of files that are not being read, so as to know what a truncation takes.
    private func checkForTruncation() {
        for file in files {
            try? file.checkForTruncation()
            reportLoss(in: file)
        }
    }

    /// Goes without the file that has the name until a descriptor is free, or another process gives up its lease.
    private func endure(_ error: SystemError) {
        watcher?.lookAgainSoon()
        guard !error.wouldBlock, let identity = try? FileStatus(path: operand).identity else { return }
        if !files.contains(where: { $0.identity == identity }) { unheld = identity }
        if files.isEmpty { onShortage() }
    }

    /// Frees a descriptor for another name, at the risk of a late write, and says whether it had one.
    func closeFormerFile() -> Bool {
        guard let index = formers.firstIndex(where: { !$0.file.hasUnread }) else { return false }
        formers.remove(at: index)
        rewatch()
        return true
    }

    private func hold(_ descriptor: Descriptor) {
        do {
            if let postponed { try resume(from: postponed) }
        } catch {
            failure = error
            return
        }
        guard let status = try? descriptor.status, !files.contains(where: { $0.identity == status.identity }) else {
            return
        }
        if let unheld, unheld != status.identity {
            console.warn("\(name): a rotated file was missed, because too many others are still unread")
        }
        isReplaced = status.isStandardOutput
        unheld = files.count < Self.mostHeld || !hasBegun ? nil : status.identity
        guard unheld == nil, !isReplaced else { return }
        // A file that has been given the name back goes on where it was left.
        let known = formers.firstIndex { $0.file.identity == status.identity }.map { formers.remove(at: $0).file }
        files.append(known ?? GrowingFile(descriptor, status: status, isText: settings.isText))
        rewatch()
    }

    private func reportLoss(in file: GrowingFile) {
        let lost = file.takeLoss()
        if lost > 0 { console.warn("\(name): truncated, which took at least \(lost.counting("unread byte"))") }
    }
}
