import Messages
import Platform

/// Finds the files that match one pattern, now and as they come.
final class PatternSearch {
    let pattern: FilePattern
    private let ownFiles: OwnFiles
    private var watcher: DirectoryWatcher?
    /// The names that the last search has found.
    private var known: Set<String> = []
    private var hasSearched = false

    /// - Parameter news: Is `nil` if only the files of this moment are wanted.
    init(
        _ pattern: FilePattern, ownFiles: OwnFiles, news: FileNews?, on loop: EventLoop, onChange: @escaping () -> Void
    ) {
        self.pattern = pattern
        self.ownFiles = ownFiles
        watcher = news.map {
            DirectoryWatcher(pattern.directory, news: $0, on: loop, isOfInterest: pattern.concerns, onChange: onChange)
        }
    }

    /// The regular files that have come since the last call, and the operands that have gone.
    func search() throws(SystemError) -> (new: [Assignment], gone: [String]) {
        watcher?.watchFromNow()
        let names: [String]
        do {
            names = try FileSystem.names(in: pattern.directory).filter(pattern.concerns)
        } catch {
            if error.isShortage { watcher?.lookAgainSoon() }
            throw error
        }
        let present = Set(names.map { Path.sibling($0, of: pattern.operand) })
        let new = present.subtracting(known).sorted().filter { path in
            guard let status = try? FileStatus(path: path), status.kind == .regular else { return false }
            return !ownFiles.contains(path, status: status)
        }
        let gone = known.subtracting(present)
        known = known.intersection(present).union(new)
        let isLate = exchange(&hasSearched, with: true)
        let matches = new.map { Assignment(operand: $0, role: .match, series: pattern.operand, isLate: isLate) }
        return (matches, Array(gone))
    }

    /// Lets the next search find a name again.
    func forget(_ operand: String) {
        known.remove(operand)
    }
}
