import Messages
import Platform
import Records

/// A name that is followed through growth, rotation and truncation. Every file that has had the name is held open
/// until it has been read, however far behind the pace is.
final class FollowedFile: ByteSource {
    private static let mostHeld = 64
    private static let formerLifetime = Duration.seconds(60)

    let name: String
    let isFinite = false
    private let console: any Messenger
    private var files: [GrowingFile] = []
    /// The file that was left last. One of several writers may still add to it.
    private var former: (file: GrowingFile, leftAt: Duration)?
    private let delimiter: [UInt8]
    private let loop: EventLoop
    private var watcher: NameWatcher?
    /// On a descriptor that is always ready, so that reads take their turn with everything else.
    private var readiness: Watch?
    private var hasNews = true
    /// The file that has the name, if there has been no room to hold it.
    private var unheld: FileStatus.Identity?
    private var lastError: SystemError?
    private var isReplaced = false

    var isWanted = false {
        didSet { readiness?.isOn = isWanted && hasNews }
    }

    init(
        operand: String, settings: InputSettings, on loop: EventLoop, console: any Messenger,
        onReadable: @escaping () -> Void
    ) throws {
        name = FileInput.name(of: operand)
        self.console = console
        self.loop = loop
        delimiter = settings.syntax.delimiter
        let alwaysReadable = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
        readiness = Watch(alwaysReadable, for: .readable, on: loop, action: onReadable)
        watcher = NameWatcher(path: operand == "-" ? nil : operand, on: loop) { [unowned self] in look() }
        if operand == "-" { hold(.standardInput) }
        look()
        if files.isEmpty { console.notice("\(name) does not exist yet; waiting for it") }
        if settings.startsFromEnd { try files.first?.skipToEnd(settings) }
    }

    func head() -> [UInt8]? {
        try? files.first?.descriptor.peek(TextOpening.size, at: 0)
    }

    func read(into space: UnsafeMutableRawBufferPointer) throws -> Reading {
        if returnToFormerFile() { return .endOfFile }
        // A writer goes on with the old file until it is told of the new one. Asked before the read, to miss nothing.
        let hasWriterMovedOn = try isReplaced || files.dropFirst().contains { try $0.descriptor.status.size > 0 }
        if let file = files.first {
            let count = try file.read(into: space)
            reportLoss(in: file)
            if file.takeRestart() { return .endOfFile }
            if count > 0 { return .bytes(count) }
        }
        guard hasWriterMovedOn else {
            setNews(false)
            return .nothingYet
        }
        guard !files.isEmpty else { return .replaced }
        former = (files.removeFirst(), loop.now)
        rewatch()
        if unheld != nil { look() }
        return .endOfFile
    }

    /// Goes back for late records, if that tears none of the present file's.
    private func returnToFormerFile() -> Bool {
        guard let (file, leftAt) = former else { return false }
        let isWorthIt = file.hasUnread && files.first?.isAtBoundary(delimiter) != false
        guard isWorthIt || loop.now - leftAt > Self.formerLifetime && !file.hasUnread else { return false }
        if isWorthIt { files.insert(file, at: 0) }
        former = nil
        rewatch()
        return isWorthIt
    }

    private func rewatch() {
        watcher?.files = (files + [former?.file].compactMap { $0 }).map(\.descriptor)
    }

    private func look() {
        for bearer in watcher?.look(evenWithoutNews: unheld != nil) ?? [] {
            switch bearer {
            case .file(let descriptor):
                hold(descriptor)
            case .missed:
                console.notice("\(name): a file came and went before it could be read")
            case .notRegular:
                isReplaced = true
            case .unreadable(let error):
                if error != lastError { console.notice("\(name): \(error); waiting for that to change") }
                lastError = error
            }
        }
        for file in files {
            try? file.checkForTruncation()
            reportLoss(in: file)
        }
        setNews(true)
    }

    private func hold(_ descriptor: Descriptor) {
        guard let status = try? descriptor.status, !files.contains(where: { $0.identity == status.identity }) else {
            return
        }
        if let unheld, unheld != status.identity {
            console.notice("\(name): a rotated file was missed, because \(Self.mostHeld) others are still unread")
        }
        isReplaced = status.isStandardOutput
        unheld = files.count < Self.mostHeld ? nil : status.identity
        guard unheld == nil, !isReplaced else { return }
        // A file that has been given the name back goes on where it was left.
        let known = former?.file.identity == status.identity ? former.take()?.file : nil
        files.append(known ?? GrowingFile(descriptor, status: status))
        rewatch()
    }

    private func reportLoss(in file: GrowingFile) {
        let lost = file.takeLoss()
        if lost > 0 { console.notice("\(name): truncated, which took at least \(lost.counting("unread byte"))") }
    }

    private func setNews(_ hasNews: Bool) {
        self.hasNews = hasNews
        readiness?.isOn = isWanted && hasNews
    }
}
