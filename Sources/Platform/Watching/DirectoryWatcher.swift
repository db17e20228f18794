import Messages

/// Tells when names of interest may have come into a directory or left it. It uses the kernel's notifications where they
/// work, and polls otherwise.
package final class DirectoryWatcher {
    /// A path inside the directory. Watching the way to that path covers the directory, also before it exists.
    private let inside: String
    private let isOfInterest: (String) -> Bool
    private let news: FileNews
    private let listener = FileNews.Listener()
    private var trace: Path.Trace?

    /// - Parameter isOfInterest: Is given the last component of a path.
    package init(
        _ directory: String, news: FileNews, isOfInterest: @escaping (String) -> Bool,
        onChange: @escaping () -> Void
    ) {
        inside = Path.join(directory, Path.draftPrefix)
        self.isOfInterest = isOfInterest
        self.news = news
        listener.onChange = { [unowned self] in
            watchFromNow()
            onChange()
        }
        listener.hear = { [unowned self] in hear($0) }
        watchFromNow()
    }

    deinit {
        listener.onChange = {}
        news.setCallsSoon(false, listener)
        news.watch(nil, files: [], for: listener)
    }

    /// Sees that every change from now on is reported.
    private func watchFromNow() {
        let trace = Path.trace(inside)
        self.trace = trace
        let isWatched = news.watch(trace, files: [], for: listener)
        // A directory that appeared after the path was traced, but before it was watched, brings no event.
        news.setCallsSoon(!isWatched || Path.trace(inside) != trace, listener)
    }

    private func hear(_ event: FileNews.Event) -> Bool {
        switch event {
        case .written:
            false
        case .created(let path), .movedAway(let path, _), .movedHere(let path, _), .deleted(let path),
            .other(let path?):
            isOfInterest(Path.lastName(of: path)) || trace?.steps.contains(path) == true
        case .other(nil):
            true
        }
    }
}
