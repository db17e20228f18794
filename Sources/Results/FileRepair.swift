import Messages
import Platform
import Resuming

/// Brings the file that the last run appended to into agreement with the state, before any new result is written.
struct FileRepair {
    let log: ResultLog
    let console: any Messenger

    /// The name under which the state remembers a file. A file in or below the directory of the state gets a relative
    /// name, so that the job can be moved or copied as a whole.
    func storedName(of path: String) -> String {
        let absolute = Path.absolute(path)
        let home = Path.join(Path.absolute(log.spool.directory), "")
        return absolute.hasPrefix(home) ? String(absolute.dropFirst(home.count)) : absolute
    }

    /// Afterwards nothing is due: each result is either in the file, or waits to be written by this run.
    /// - Parameter present: The file of this run's --output.
    func repair(before present: String?) throws(Failure) {
        guard var saved = log.saved.file else { return }
        let mayHaveUncountedBytes = log.saved.isAnythingDue || log.wasRolledBack
        let (path, isPresent) = locate(saved, present: present, byNode: mayHaveUncountedBytes)
        guard isPresent || mayHaveUncountedBytes else { return }

        let size = try naming("--output: \(path)") {
            do throws(SystemError) { return try FileStatus(path: path).size } catch  where error == .notFound {
                return 0
            }
        }
        if size == 0, saved.size > 0 {
            console.notice("--output: \(path) is gone or empty, so the results of earlier runs are not in it")
        }
        guard size == 0 || size >= saved.size else {
            throw Failure(
                """
                --output: \(path) has \(size.counting("byte")), but had \(saved.size) after the last run, so it has \
                lost results or has been saved again in another form; restore it, or give --output a new name for the rest
                """)
        }
        saved.size = size > 0 && mayHaveUncountedBytes ? try cutBack(path, of: size, from: saved.size) : size
        log.note(.file(saved))
    }

    /// Finds the remembered file, and says whether this run appends to it too.
    /// - Parameter byNode: Whether a file that has been renamed is recognized by its inode.
    private func locate(_ saved: SavedResults.File, present: String?, byNode: Bool) -> (path: String, isPresent: Bool) {
        let path = Path.isAbsolute(saved.name) ? saved.name : Path.join(log.spool.directory, saved.name)
        if let renamed = renamedFile(saved, beside: path), renamed != present.map(Path.absolute) {
            return (renamed, false)
        }
        guard let present else { return (path, false) }
        guard storedName(of: present) != saved.name else { return (present, true) }
        guard let identity = try? FileStatus(path: present).identity else { return (path, false) }
        let isSame = (try? FileStatus(path: path).identity == identity) ?? (byNode && identity.number == saved.node)
        return isSame ? (present, true) : (path, false)
    }

    /// The remembered file, if it has been rotated within its directory. A younger file has only inherited the inode.
    private func renamedFile(_ saved: SavedResults.File, beside path: String) -> String? {
        guard (try? FileStatus(path: path).identity.number) != saved.node else { return nil }
        let directory = Path.absolute(Path.parent(of: Path.target(of: path)))
        return ((try? FileSystem.names(in: directory)) ?? []).lazy.map { Path.join(directory, $0) }.first { other in
            guard let status = try? FileStatus(path: other, followingLinks: false) else { return false }
            return status.kind == .regular && status.identity.number == saved.node && status.size >= saved.size
                && FileSystem.creationTime(of: other) ?? .max <= log.lastRun
        }
    }

    /// Counts the due results that are whole in the file, removes what pace wrote after them, and returns the size that
    /// the file then has.
    private func cutBack(_ path: String, of size: Int, from start: Int) throws(Failure) -> Int {
        try naming("--output: \(path)") {
            let file = try Descriptor(path: path, .readAndWrite)
            let due = log.saved.due
            let leadIn = log.saved.leadIn
            let texts =
                [(ResultText([.bytes(leadIn)]), leadIn.count)] + due.map { (log.text(of: $0), $0.place.count) }
            var wholeCount = 0
            var wholeEnd = start
            var end = start
            for (index, (text, length)) in texts.enumerated() {
                let match = try compare(text, with: file, at: end)
                guard match != .foreign else { throw foreignBytes(in: path, after: wholeEnd) }
                end += length
                guard match == .whole, wholeCount == index else { continue }
                wholeCount += 1
                wholeEnd = end
            }
            // Whatever follows all the due results has been appended by somebody else, and stays.
            let isComplete = wholeCount == texts.count && !log.wasRolledBack
            guard isComplete || size <= end else { throw foreignBytes(in: path, after: wholeEnd) }
            if !isComplete { try file.shorten(by: size - wholeEnd) }
            // If a sync has failed, the bytes that were compared are only in the cache, and no later sync writes them.
            var offset = start
            for var text in texts.prefix(wholeCount).map(\.0) {
                while !text.isAtEnd, case let piece = try text.takePiece() {
                    try file.overwrite(piece, at: offset)
                    offset += piece.count
                }
            }
            try file.synchronize()
            for result in due.prefix(max(wholeCount - 1, 0)) {
                log.note(.written(offset: result.place.lowerBound))
            }
            return isComplete ? size : wholeEnd
        }
    }

    private enum Match {
        case whole
        /// The file ends early, or has NULs where a power cut has lost bytes.
        case partial
        case foreign
    }

    private func compare(_ text: ResultText, with file: Descriptor, at start: Int) throws -> Match {
        var text = text
        var offset = start
        var match = Match.whole
        while !text.isAtEnd {
            let expected = try text.takePiece()
            let found = try file.peek(expected.count, at: offset)
            offset += expected.count
            guard found != expected else { continue }
            guard zip(found, expected).allSatisfy({ $0 == $1 || $0 == 0 }) else { return .foreign }
            guard found.count == expected.count else { return .partial }
            match = .partial
        }
        return match
    }

    private func foreignBytes(in path: String, after size: Int) -> Failure {
        Failure(
            """
            --output: the last run was cut off while it wrote to \(path), and what follows byte \(size) there is not \
            only its own; save what you need of that part, remove it with 'truncate -s \(size) \(path)', and run again
            """)
    }
}

extension ResultSpool: StoredBytes {}

extension ResultLog {
    func text(of result: KeptResult) -> ResultText { ResultText([.stored(spool, result.place)]) }
}
