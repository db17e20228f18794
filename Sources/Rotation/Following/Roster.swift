import Messages
import Records

/// Decides which names a run follows: the operands, the files that match patterns, the logs of which only a new rotation
/// is left, and the names that the state remembers although they are gone.
struct Roster {
    /// What one look for names has brought.
    struct News {
        var names: [(name: FollowedName, bookmark: Bookmark)] = []
        /// The stored names whose bookmarks other names have taken over.
        var superseded: [String] = []
        var directories: [WatchedDirectory] = []
        var errors: [(pattern: FilePattern, directory: String, error: DiskError)] = []
        var unmatched: [FilePattern] = []
    }

    /// A name that may have to be followed.
    private struct Candidate {
        let operand: String
        var role = FollowedName.Role.match
        var pattern: FilePattern?
        /// Whether the name is followed for new lines, and not only for what its rotations hold now.
        var isAskedFor = true
    }

    /// So many nanoseconds may lie between the shell's expansion of a pattern and the first look of the run.
    private static let ageOfOperands = 2_000_000_000

    let patterns: [FilePattern]
    private(set) var times: JobTimes
    private let settings: FollowSettings
    private let named: [String]
    private let isNewJob: Bool
    /// The bookmarks of earlier runs that no name of this run has taken yet.
    private var bookmarks: [String: Bookmark]
    private var names: [String: FollowedName] = [:]
    /// The paths that have been considered, for as long as they lead to the same decision.
    private var considered: Set<String> = []
    private var hasLooked = false

    init(_ settings: FollowSettings, bookmarks: [String: Bookmark], times: JobTimes?, in survey: Survey) {
        self.settings = settings
        self.bookmarks = bookmarks
        isNewJob = times == nil && bookmarks.isEmpty
        // A state before version 3 has no times, and the last run stands in for both.
        let start = bookmarks.values.map(\.lastLook).max() ?? survey.time
        self.times = times ?? JobTimes(began: start, lastLook: start)
        let patterns = settings.operands.map { FilePattern($0) { !survey.isMissing($0) } }
        self.patterns = patterns.compactMap { $0 }
        named = zip(settings.operands, patterns).compactMap { $1 == nil ? $0 : nil }
    }

    mutating func remove(_ name: FollowedName) {
        names[name.stored] = nil
        considered.remove(name.operand)
    }

    /// Whether a stored name matches a pattern whose root is there.
    func isMatch(_ stored: String, in survey: Survey) -> Bool {
        patterns.contains {
            $0.match(stored, absoluteRoot: survey.disk.absolute($0.root)) != nil && !survey.isMissing($0.root)
        }
    }

    /// Finds the names that are not followed yet.
    /// - Parameter provenPatterns: Returns the patterns of the rotations of a followed name.
    mutating func look(in survey: Survey, contents: Contents, provenPatterns: (String) -> [String]?) -> News {
        var news = News()
        var found = hasLooked ? [] : named.map { Candidate(operand: $0, role: .named) }
        var relatives: [Candidate] = []
        for pattern in patterns {
            let matches = Matches(of: pattern, in: survey)
            found += matches.paths.filter { !considered.contains($0) && survey.file(at: $0) != nil }.map {
                Candidate(operand: $0, pattern: pattern)
            }
            relatives += matches.relatives.map { Candidate(operand: $0, pattern: pattern) }
            news.directories += matches.directories
            news.errors += matches.errors.map { (pattern, $0.directory, $0.error) }
            if matches.paths.isEmpty, matches.relatives.isEmpty, matches.errors.isEmpty {
                news.unmatched.append(pattern)
            }
        }
        // A compressed file is never followed under its own name.
        let isArchive = { [settings] (candidate: Candidate) in
            settings.recordSize == nil && Compression.hasSuffix(candidate.operand)
        }
        var candidates = found.filter { !isArchive($0) }
        let archives = found.filter(isArchive)
        if !hasLooked {
            candidates += recall(
                besides: candidates, archives: archives, in: survey, contents: contents, superseded: &news.superseded)
        }
        var new = enrol(candidates, in: survey)
        for (relative, isMatch) in archives.map({ ($0, true) }) + relatives.map({ ($0, false) }) {
            guard survey.file(at: relative.operand)?.isCreated(after: times.lastLook) == true,
                log(of: survey.disk.absolute(relative.operand), provenPatterns: provenPatterns) == nil,
                let unseen = unseenLog(of: relative, isMatch: isMatch)
            else { continue }
            new += enrol([unseen], in: survey)
        }
        news.names = new.compactMap { assign($0, in: survey, provenPatterns: provenPatterns) }
        // A file that came after the shell had listed the names has not been seen by this look.
        let seenUntil = survey.time - (patterns.isEmpty ? Self.ageOfOperands : 0)
        if news.errors.isEmpty { times.lastLook = max(times.lastLook, seenUntil) }
        for stored in new + news.superseded { bookmarks[stored] = nil }
        hasLooked = true
        return news
    }

    /// - Returns: The stored names of the candidates that were not followed before.
    private mutating func enrol(_ candidates: [Candidate], in survey: Survey) -> [String] {
        candidates.compactMap { candidate in
            let operand = candidate.operand
            let stored = operand == "-" ? operand : survey.disk.absolute(operand)
            considered.insert(operand)
            guard names[stored] == nil else { return nil }
            // The names that differ only in a date are one series, and so are the matches in one directory.
            let directory = Path.parent(of: stored)
            let series =
                candidate.pattern.map { Path.join(RotationName.withoutDates(directory), $0.lastComponent) }
                ?? Path.join(directory, RotationName.withoutDates(Path.lastName(of: stored)))
            names[stored] = FollowedName(
                operand: operand, stored: stored, role: candidate.role, series: series,
                root: candidate.pattern?.root ?? Path.parent(of: operand),
                isOnce: settings.isOnce || !candidate.isAskedFor, isLate: hasLooked)
            return stored
        }
    }

    /// Relates a new name to its log, and finds the place at which the name goes on.
    private mutating func assign(_ stored: String, in survey: Survey, provenPatterns: (String) -> [String]?) -> (
        FollowedName, Bookmark
    )? {
        guard var name = names[stored] else { return nil }
        if name.role == .match, isSidecar(stored) {
            names[stored] = nil
            return nil
        }
        if let (log, rotation) = log(of: stored, provenPatterns: provenPatterns) {
            (name.role, name.series, name.rank, name.isOnce) = (
                .rotation(of: log.stored), log.series, rotation.rank, settings.isOnce
            )
        }
        let earlier = bookmarks[stored]
        if settings.startsFromEnd, earlier?.since == nil, let file = try? survey.facts(of: name.operand).get() {
            name.skipsToEnd = !file.isCreated(after: times.began) || isNewJob && !hasLooked
        }
        names[stored] = name
        // The rotations that a new match has had since the last look are to be read too. An operand that the user has
        // added begins with its present file, if it has one.
        let hasNoPast = name.role == .named && !survey.isMissing(name.operand)
        return (name, earlier ?? Bookmark(since: nil, lastLook: hasNoPast ? survey.time : times.lastLook))
    }

    // MARK: Logs and their rotations

    private func followedLogs(of stored: String) -> [(log: FollowedName, rotation: RotationName)] {
        let (directory, file) = (Path.parent(of: stored), Path.lastName(of: stored))
        return RotationName.possibleLogs(of: file).compactMap { log in
            names[Path.join(directory, log)].map { ($0, RotationName(file, of: log)) }
        }
    }

    /// The followed log that a file is named like a rotation of. Of several, the one with the shortest name counts.
    private func log(of stored: String, provenPatterns: (String) -> [String]?) -> (
        log: FollowedName, rotation: RotationName
    )? {
        followedLogs(of: stored).last { log, rotation in
            rotation.form == .conventional
                || (provenPatterns(log.stored) ?? bookmarks[log.stored]?.patterns)?.contains(rotation.pattern) == true
        }
    }

    private func isSidecar(_ stored: String) -> Bool {
        followedLogs(of: stored).contains { $0.rotation.form == .sidecar }
    }

    /// The log of a file that has been written, and then rotated or compressed, before any look could see it.
    /// - Parameter isMatch: Whether the file itself has been asked for.
    private func unseenLog(of relative: Candidate, isMatch: Bool) -> Candidate? {
        let file = Path.lastName(of: relative.operand)
        let log = RotationName.possibleLogs(of: file).first {
            (isMatch || relative.pattern?.matches($0) == true) && RotationName(file, of: $0).form == .conventional
        }
        return log.map {
            Candidate(
                operand: Self.path(of: $0, beside: relative.operand), pattern: relative.pattern,
                isAskedFor: relative.pattern != nil)
        }
    }

    private static func path(of name: String, beside operand: String) -> String {
        RotationName.folder(of: operand).map { Path.join($0, name) } ?? Path.entry(name, in: ".")
    }

    // MARK: Earlier runs

    /// Gives the bookmarks of other paths to the names that have none, and returns the remembered names that are gone.
    /// Their rotations may still hold lines for this run.
    private mutating func recall(
        besides found: [Candidate], archives: [Candidate], in survey: Survey, contents: Contents,
        superseded: inout [String]
    ) -> [Candidate] {
        let disk = survey.disk
        let present = Dictionary(found.map { ($0.operand == "-" ? "-" : disk.absolute($0.operand), $0.operand) }) {
            first, _ in first
        }
        var absent = Set(bookmarks.keys).subtracting(present.keys)
        guard !absent.isEmpty else { return [] }
        var recalled: [Candidate] = []
        for pattern in patterns {
            let root = disk.absolute(pattern.root)
            for stored in absent.sorted() {
                guard let operand = pattern.match(stored, absoluteRoot: root), !survey.isMissing(pattern.root) else {
                    continue
                }
                recalled.append(Candidate(operand: operand, pattern: pattern))
                absent.remove(stored)
            }
        }
        var inheritance = Inheritance(
            of: bookmarks, besides: Set(bookmarks.keys).subtracting(absent), in: survey, contents: contents)
        for (stored, operand) in present.sorted(by: <) where bookmarks[stored] == nil {
            guard let (name, isCopied) = inheritance.claim(for: operand) else { continue }
            bookmarks[stored] = bookmarks[name]
            if !isCopied { superseded.append(name) }
            absent.remove(name)
        }
        let given = present.merging(archives.map { (disk.absolute($0.operand), $0.operand) }) { $1 }
        let neighbours = Dictionary(given.map { (Path.parent(of: $0.key), $0.value) }) { $1 }
        let logsOfGiven = Set(
            given.keys.flatMap { stored in
                RotationName.possibleLogs(of: Path.lastName(of: stored)).map { Path.join(Path.parent(of: stored), $0) }
            })
        for stored in absent.sorted()
        where Path.isAbsolute(stored) && survey.isMissing(stored) && survey.isDirectory(Path.parent(of: stored)) {
            let operand =
                neighbours[Path.parent(of: stored)].map { Self.path(of: Path.lastName(of: stored), beside: $0) }
                ?? stored
            // The shell cannot name a log that is missing, but a user who names its rotations wants the log too.
            recalled.append(Candidate(operand: operand, isAskedFor: logsOfGiven.contains(stored)))
        }
        return recalled
    }
}
