import Messages
import Platform
import Records
import Resuming

/// Decides which names a run follows: the operands, the files that match patterns, and the names that the state
/// remembers although they are gone.
final class Roster {
    private let settings: InputSettings
    private let state: JobState?
    private let claims: Claims
    private var times: JobTimes
    private let isNewJob: Bool
    /// The stored names of all that is being followed, with their assignments.
    private var assignments: [String: Assignment] = [:]

    init(_ settings: InputSettings, state: JobState?, claims: Claims) {
        self.settings = settings
        self.state = state
        self.claims = claims
        let earlier = state?.earlier
        isNewJob = earlier?.times == nil && earlier?.bookmarks.isEmpty != false
        // A state before version 3 has no times, and the last run stands in for both.
        let start = isNewJob ? Self.fileTimeNow : state?.lastRun ?? 0
        times = earlier?.times ?? JobTimes(began: start, latestArchive: start)
    }

    /// No file that is created from now on gets an earlier time than this.
    private static var fileTimeNow: Int { (WallClock.now - FileSystem.tickOfClock).nanoseconds }

    /// No file that was there when the job began has a later time than this.
    var lastFileTimeBeforeJob: Int { times.began + FileSystem.tickOfClock.nanoseconds }

    /// The names with which a run begins. The rotations come after their logs.
    /// - Parameter found: The operands, with each pattern replaced by its files.
    func begin(with found: [Assignment], patterns: [FilePattern], directories: DirectoryCache) -> [Assignment] {
        let plain = found.filter { !isCompressed($0.operand) }
        let bookmarks = state.map {
            Bookmarks(in: $0, for: plain.map(\.operand), directories: directories, isText: settings.isText)
        }
        let gone = bookmarks.map { goneNames(in: $0, beside: found, patterns: patterns) } ?? []
        var list = enrol(plain + gone)
        if let bookmarks { followRenamedFiles(of: list, in: bookmarks) }
        for index in list.indices {
            let operand = list[index].operand
            list[index].earlier = bookmarks.flatMap { all in all[operand].map { ($0, all.lastRun(of: $0)) } }
            list[index].skipsToEnd =
                settings.startsFromEnd && list[index].earlier == nil
                && (isNewJob || Self.birth(of: operand) < times.began)
            if list[index].log == nil, let file = try? FileStatus(operand: operand) {
                claims.claim(file.identity, for: operand)
            }
        }
        if !isNewJob { list += enrol(namesOfNewArchives(among: found)) }
        let missing = list.map(\.operand).filter(FileSystem.isCertainlyGone)
        noteArchives(among: found.map(\.operand) + missing.flatMap { name in Compression.all.map { name + $0.suffix } })
        return list
    }

    /// The names to follow of those that have turned up during the run.
    func add(_ found: [Assignment]) -> [Assignment] {
        defer { noteArchives(among: found.map(\.operand)) }
        return enrol(found.filter { !isCompressed($0.operand) }) + enrol(namesOfNewArchives(among: found))
    }

    func remove(_ operand: String) {
        assignments[Bookmark.storedName(of: operand)] = nil
    }

    /// Whether an operand is a compressed file, which is never followed under its own name.
    func isCompressed(_ operand: String) -> Bool {
        if case .sized = settings.boundary { return false }
        return Compression(ofFile: operand) != nil && (try? FileStatus(path: operand).kind) ?? .regular == .regular
    }

    private func noteArchives(among paths: [String]) {
        let earlier = times
        for path in paths where isCompressed(path) {
            times.latestArchive = max(times.latestArchive, Self.birth(of: path))
        }
        if times != earlier || state?.earlier.times == nil { state?.noteTimes(times) }
    }

    private static func birth(of operand: String) -> Int {
        FileSystem.creationTime(of: operand) ?? (try? FileStatus(operand: operand).modified) ?? 0
    }

    // MARK: Logs and their rotations

    /// Takes in the names that are not followed yet, and relates the rotations among them to their logs.
    private func enrol(_ candidates: [Assignment]) -> [Assignment] {
        var names: [String] = []
        for candidate in candidates {
            let name = Bookmark.storedName(of: candidate.operand)
            guard assignments[name] == nil else { continue }
            assignments[name] = candidate
            assignments[name]?.unseenSince = (Bookmark(since: times.began, spots: []), times.latestArchive)
            names.append(name)
        }
        for name in names {
            guard let (logName, rank) = followedLog(of: name), let log = assignments[logName] else { continue }
            assignments[name]?.role = .rotation(of: log.operand)
            assignments[name]?.series = log.series
            assignments[name]?.rank = rank
        }
        let enrolled = names.compactMap { assignments[$0] }
        return enrolled.filter { $0.log == nil } + enrolled.filter { $0.log != nil }
    }

    private func followedLog(of name: String) -> (name: String, rank: Int)? {
        Self.logs(of: name).first { assignments[$0.name] != nil }
    }

    /// The logs that a file is named like a rotation of, the shortest name first.
    private static func logs(of path: String) -> [(name: String, rank: Int)] {
        let readings = RotationName.readings(of: Path.lastName(of: path)).filter(\.isUnmistakable)
        return readings.sorted { $0.log.count < $1.log.count }
            .map { (Path.sibling(String(systemBytes: $0.log), of: path), $0.rank) }
    }

    /// Finds the files that had another followed name in the last run. A rotation stays with that name, and any other
    /// file goes on under its new name.
    private func followRenamedFiles(of list: [Assignment], in bookmarks: Bookmarks) {
        var namesByNode: [Int: [String]] = [:]
        for (name, bookmark) in bookmarks.byName where assignments[name] != nil || FileSystem.isCertainlyGone(name) {
            for spot in bookmark.spots { namesByNode[spot.node, default: []].append(name) }
        }
        for assignment in list {
            let operand = assignment.operand
            guard let file = Sibling(path: operand), let names = namesByNode[file.node] else { continue }
            let ownName = Bookmark.storedName(of: operand)
            let name = names.contains(ownName) ? ownName : names.min() ?? ownName
            guard let bookmark = bookmarks.byName[name], case let lastRun = bookmarks.lastRun(of: bookmark),
                let spot = bookmark.spots.first(where: { file.isOriginal(of: $0, lastRun: lastRun, isRelated: true) }),
                name == ownName || (try? file.open(isText: settings.isText).bears(spot)) == true
            else { continue }
            let staysWithName =
                assignment.log != nil || (try? FileStatus(operand: name).identity) == file.status.identity
            if staysWithName {
                assignments[name].map { claims.claim(file.status.identity, for: $0.operand) }
            } else if name != ownName {
                bookmarks.moveSpot(inNode: file.node, from: name, to: operand)
            }
        }
        for name in bookmarks.byName.keys where assignments[name] == nil && Self.isGone(name) { bookmarks.forget(name) }
    }

    // MARK: Names that are gone

    private static func isGone(_ name: String) -> Bool { Path.isAbsolute(name) && FileSystem.isCertainlyGone(name) }

    /// The remembered names that are gone, and whose files may still hold lines for this run.
    private func goneNames(in bookmarks: Bookmarks, beside found: [Assignment], patterns: [FilePattern]) -> [Assignment]
    {
        let names = Set(found.map { Bookmark.storedName(of: $0.operand) })
        let gone = bookmarks.byName.keys.filter { !names.contains($0) && Path.isAbsolute($0) }.sorted()
        guard !gone.isEmpty else { return [] }
        let logsOfFound = Set(names.flatMap(Self.logs).map(\.name))
        let neighbours = Dictionary(found.map { (Path.absolute(Path.parent(of: $0.operand)), $0.operand) }) { $1 }
        return gone.compactMap { name in
            let (directory, lastName) = (Path.parent(of: name), Path.lastName(of: name))
            if let pattern = patterns.first(where: { $0.matches(lastName) && Path.absolute($0.directory) == directory })
            {
                // A log that was missing during the search for the pattern may be back by now.
                guard Self.isGone(name) || Sibling(path: name) != nil else { return nil }
                let operand = Path.sibling(lastName, of: pattern.operand)
                return Assignment(operand: operand, role: .match, series: pattern.operand)
            }
            let operand = neighbours[directory].map { Path.sibling(lastName, of: $0) } ?? name
            let isRelated = logsOfFound.contains(name) || Self.logs(of: name).contains { names.contains($0.name) }
            guard Self.isGone(name), isRelated || Compression.hasCompressedForm(name) else { return nil }
            return Assignment(
                operand: operand, role: isRelated ? .match : .compressed, series: Self.series(of: operand))
        }
    }

    /// The names of the files that have been written and compressed before any run could see them.
    private func namesOfNewArchives(among found: [Assignment]) -> [Assignment] {
        found.compactMap { archive in
            let operand = Compression.plainName(of: archive.operand)
            guard isCompressed(archive.operand), followedLog(of: Bookmark.storedName(of: operand)) == nil,
                FileSystem.isCertainlyGone(operand), Self.birth(of: archive.operand) > times.latestArchive
            else { return nil }
            let series = archive.role == .match ? archive.series : Self.series(of: operand)
            return Assignment(operand: operand, role: .compressed, series: series)
        }
    }

    /// Names that differ only in a date, as the shell expands them, are one series.
    static func series(of operand: String) -> String {
        let pieces = Path.lastName(of: operand).systemBytes.split(omittingEmptySubsequences: false) { !$0.isDigit }
        let rest = Path.lastName(of: operand).systemBytes.filter { !$0.isDigit }
        let singleDigits = pieces.filter { $0.count == 1 }.joined()
        return Path.join(Path.absolute(Path.parent(of: operand)), String(systemBytes: rest + singleDigits))
    }
}
