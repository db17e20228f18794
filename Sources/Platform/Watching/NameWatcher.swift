import Messages

/// Tells when the files behind a name may have changed. It uses the kernel's notifications where they work, and polls
/// otherwise.
package final class NameWatcher {
    /// A file that has had the name.
    package enum Bearer {
        case file(Descriptor)
        /// The file took the name and lost it again before it could be opened, and cannot be found.
        case missed
        case notRegular
        case unreadable(SystemError)
    }

    private let path: String?
    private let news: FileNews
    private let listener = FileNews.Listener()
    private var trace: Path.Trace?
    private var isPolling = false
    private var mayNameHaveChanged = true
    /// The present paths of the files that have taken the name since the last look. An entry is `nil` if its file has
    /// been deleted, replaced or moved to an unknown place.
    private var newcomers: [String?] = []
    /// The index in `newcomers` of each file that has been renamed, by the cookie that pairs the two events of a
    /// rename.
    private var moves: [UInt32: Int] = [:]
    /// The links on the way to the file that have been replaced since the last look.
    private var replacedLinks: Set<String> = []

    /// The open files to watch for writes.
    package var files: [Descriptor] = [] {
        didSet {
            let isFirst = oldValue.isEmpty && files.count == 1
            if !isFirst || !news.watch(files[0], for: listener) { rewatch() }
        }
    }

    /// - Parameter path: `nil` watches only the open files.
    package init(path: String?, news: FileNews, onChange: @escaping () -> Void) {
        self.path = path
        self.news = news
        listener.onChange = onChange
        listener.hear = { [unowned self] in hear($0) }
    }

    deinit {
        listener.onChange = {}
        news.setCallsSoon(false, listener)
        news.watch(nil, files: [], for: listener)
    }

    /// The files that have had the name since the last call, oldest first. Some may have been returned before.
    package func look(evenWithoutNews: Bool) -> [Bearer] {
        guard mayNameHaveChanged || isPolling || evenWithoutNews else { return [] }
        var bearers: [Bearer] = []
        // A rename between reading the events and opening the files would hide a file. So the look is repeated until no
        // rename happens during it.
        for _ in 0..<100 {
            mayNameHaveChanged = false
            // The descriptors of the previous round are closed before new ones are opened.
            bearers = []
            retrace()
            bearers = newcomers.map { $0.flatMap(Self.open) ?? .missed } + [path.flatMap(Self.open)].compactMap { $0 }
            news.catchUp()
            // A directory or link that appeared after the path was traced, but before it was watched, brings no event.
            guard mayNameHaveChanged || tracePath() != trace else { break }
        }
        (newcomers, moves, replacedLinks) = ([], [:], [])
        return bearers
    }

    private func retrace() {
        trace = tracePath()
        rewatch()
    }

    private func tracePath() -> Path.Trace? { path.map(isPolling ? Path.trace : news.trace) }

    /// Returns `nil` if nothing has the path.
    package static func open(_ path: String) -> Bearer? {
        do {
            return try Descriptor.ofRegularFile(at: path).map(Bearer.file) ?? .notRegular
        } catch {
            return error == .notFound ? nil : .unreadable(error)
        }
    }

    private func rewatch() {
        isPolling = !news.watch(trace, files: files, for: listener)
        news.setCallsSoon(isPolling, listener)
    }

    /// Says whether an event concerns this name or its files.
    private func hear(_ event: FileNews.Event) -> Bool {
        let subject: String?
        switch event {
        case .written:
            return true
        case .created(let path):
            noteArrival(at: path)
            subject = path
        case .movedAway(let path, let cookie):
            moves[cookie] = forget(path)
            subject = moves[cookie] == nil ? path : nil
        case .movedHere(let path, let cookie):
            forget(path)
            if let index = moves[cookie] {
                newcomers[index] = path
            } else {
                noteArrival(at: path)
            }
            subject = moves[cookie] == nil ? path : nil
        case .deleted(let path):
            subject = forget(path) == nil ? path : nil
        case .other(let path):
            subject = path
        }
        if let subject, trace?.steps.contains(subject) != true { return false }
        mayNameHaveChanged = true
        return true
    }

    private func noteArrival(at path: String) {
        if path == trace?.target {
            newcomers.append(path)
        } else if trace?.links.contains(path) == true, !replacedLinks.insert(path).inserted {
            // The link has been replaced twice, and nothing tells where it led in between.
            newcomers.append(nil)
        }
    }

    @discardableResult
    private func forget(_ path: String) -> Int? {
        guard let index = newcomers.firstIndex(of: path) else { return nil }
        newcomers[index] = nil
        return index
    }
}
