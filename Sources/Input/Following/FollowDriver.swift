import Flow
import Messages
import Platform
import Resuming
import Rotation

/// Takes the steps of the `Follower`, and tells it what has happened. It owns the watchers and the unpacking.
final class FollowDriver {
    private(set) lazy var follower = Follower(
        settings, bookmarks: state?.earlier.bookmarks ?? [:], times: state?.earlier.times,
        on: RealDisk { [unowned self] in watcher(of: $0) })

    private let settings: FollowSettings
    private let state: JobState?
    private let loop: EventLoop
    private let console: any Messenger
    private let onDrop: (_ name: String, _ isStream: Bool) -> Void
    private let onEvents: () -> Void
    private var nameWatchers: [String: NameWatcher] = [:]
    private var directoryWatchers: [WatchedDirectory: DirectoryWatcher] = [:]
    private var isTakingSteps = false
    private lazy var retryAlarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.tell(.timeToRetry) }
    private var isRetryPlanned = false
    private lazy var unpacker = Unpacker(preferring: state?.results.spool.directory, on: loop) { [unowned self] in
        tell(.unpacked($0, $1))
    }
    private lazy var news = FileNews(
        on: loop,
        onOverflow: { [console] in
            console.notice("files changed faster than the system could report; checking every followed file again")
        },
        afterChanges: onEvents)

    /// - Parameters:
    ///   - onDrop: Is called when a name is not followed as a regular file any more.
    ///   - onEvents: Is called when the follower has been told of events, and so may have steps to take.
    init(
        _ settings: FollowSettings, state: JobState?, on loop: EventLoop, console: any Messenger,
        onDrop: @escaping (_ name: String, _ isStream: Bool) -> Void, onEvents: @escaping () -> Void
    ) {
        (self.settings, self.state, self.loop, self.console) = (settings, state, loop, console)
        (self.onDrop, self.onEvents) = (onDrop, onEvents)
        // File times are coarse. After one tick of their clock, every file that was there when the run began can be told
        // from every file that is made after the first look.
        ThisProcess.sleep(for: max(FileSystem.tickOfClock - loop.now, .zero))
    }

    /// Takes steps until the follower has none. Returns whether the state has been told of a change.
    /// - Throws: If following cannot begin at all.
    @discardableResult
    func takeSteps() throws(Failure) -> Bool {
        isTakingSteps = true
        defer { isTakingSteps = false }
        var hasMarked = false
        while let step = try follower.nextStep() {
            switch step {
            case .watch(let name, let files):
                watcher(of: name)?.files = files.compactMap { ($0 as? RealFile)?.descriptor }
            case .watchDirectories(let directories):
                directoryWatchers = Dictionary(directories.map { ($0, directoryWatchers[$0] ?? makeWatcher(of: $0)) }) {
                    first, _ in first
                }
            case .unpack(let request):
                unpacker.unpack(request)
            case .mark(let name, let bookmark):
                state?.reading.mark(name, bookmark)
                hasMarked = true
            case .forget(let name):
                state?.reading.forgetBookmark(of: name)
                hasMarked = true
            case .note(let times):
                state?.reading.noteTimes(times)
                hasMarked = true
            case .tell(let message):
                show(message)
            case .drop(let name, let isStream):
                nameWatchers[name] = nil
                onDrop(name, isStream)
            case .retrySoon:
                if !exchange(&isRetryPlanned, with: true) { retryAlarm.set(for: loop.now + FileNews.pollingInterval) }
            }
        }
        return hasMarked
    }

    private func tell(_ event: Follower.Event) {
        if case .timeToRetry = event { isRetryPlanned = false }
        follower.handle(event)
        if !isTakingSteps { onEvents() }
    }

    private func watcher(of name: String) -> NameWatcher? {
        guard !settings.isOnce else { return nil }
        if let known = nameWatchers[name] { return known }
        nameWatchers[name] = NameWatcher(path: name == "-" ? nil : name, news: news) { [unowned self] in
            follower.handle(.changed(name: name))
        }
        return nameWatchers[name]
    }

    private func makeWatcher(of directory: WatchedDirectory) -> DirectoryWatcher {
        DirectoryWatcher(directory.path, news: news, isOfInterest: directory.concerns) { [unowned self] in
            follower.handle(.directoryChanged)
        }
    }

    private func show(_ message: Message) {
        switch message {
        case .notice(let text): console.notice(text)
        case .warning(let text): console.warn(text)
        case .failure(let text): console.report(Failure(text))
        case .missing(let operand, let isAwaited):
            let advice = Program.advice(onOperand: operand) ?? ""
            guard isAwaited else { return console.report(Failure("\(operand): \(SystemError.notFound)\(advice)")) }
            console.notice("\(operand) does not exist yet; waiting for it\(advice)")
        }
    }
}
