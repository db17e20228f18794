import Messages
import Records

/// The files that may have had the name of a log: those in its directory, and in the directories directly below. The
/// likely files are found without looking at the others.
final class Neighbourhood {
    /// A directory in which rotations may lie, and the name that the log has there.
    private typealias Home = (directory: String, log: String)

    private static let mostPatterns = 8

    let survey: Survey
    let patterns: [String]
    private let homes: [Home]
    /// Why files may be there although they are not found.
    private(set) var problem: DiskError?
    /// Whether a file has gone between the listing of its name and the look at it.
    private var hasSeenChange = false
    /// Whether files have been asked for that are not named like rotations.
    private var hasLookedFurther = false

    init(of log: String, patterns: [String], in survey: Survey) {
        self.survey = survey
        self.patterns = patterns
        // Where the name is a link, the rotations may lie beside the link or beside its target.
        let target = survey.disk.target(of: log)
        let paths = log == "-" ? [] : target == log ? [log] : [log, target]
        homes = paths.map { (Path.parent(of: $0), Path.lastName(of: $0)) }
    }

    /// The files of the proven patterns, and those in the log's directory whose names resemble those of rotations.
    private(set) lazy var named: [Neighbour] = unique(
        homes.flatMap { home in
            let alike = files(at: home, in: nil, beginningWith: RotationName.prefixes(ofRotationsOf: home.log)) {
                $0.form == .conventional || $0.form == .possible
            }
            return alike + patterns.flatMap { files(at: home, of: $0) }
        })

    private lazy var namedByNode = Dictionary(grouping: named, by: \.facts.id.node)

    /// The conventional rotations in the directories below, unless a log of the same name lies there with them.
    private(set) lazy var namedInFolders: [Neighbour] = homes.flatMap { home in
        hasLookedFurther = true
        return survey.folders(in: home.directory).flatMap { folder in
            let found = files(at: home, in: folder, beginningWith: RotationName.prefixes(ofRotationsOf: home.log)) {
                $0.form == .conventional
            }
            return found.contains { Path.lastName(of: $0.facts.path) == home.log } ? [] : found
        }
    }

    func isProven(_ name: RotationName) -> Bool { patterns.contains(name.pattern) }

    /// Whether a file has the name of a rotation, by proof or by convention.
    func isRotation(_ name: RotationName) -> Bool { isProven(name) || name.form == .conventional && !name.isInFolder }

    /// The file that a mark was set in, if that file is still in the log's directory or has the name of a rotation.
    func original(of mark: Mark, lastLook: Int) -> Neighbour? {
        namedOriginal(of: mark, lastLook: lastLook) ?? original(of: mark, lastLook: lastLook, below: false)
    }

    func namedOriginal(of mark: Mark, lastLook: Int) -> Neighbour? {
        namedByNode[mark.node]?.first { mark.isIn($0.facts, lastLook: lastLook) }
    }

    func original(of mark: Mark, lastLook: Int, below: Bool) -> Neighbour? {
        hasLookedFurther = hasLookedFurther || below
        return places(below: below).flatMap { home, folder in
            survey.files(withNode: mark.node, in: directory(folder, at: home))
                .filter { mark.isIn($0, lastLook: lastLook) }.map { neighbour($0, at: home, in: folder) }
        }.first
    }

    /// The files that were created after `time`, under any name.
    /// - Parameter isNameAlike: Whether only those are wanted whose names begin as the log's does.
    func files(createdAfter time: Int, isNameAlike: Bool) -> [Neighbour] {
        hasLookedFurther = true
        let found = (places(below: false) + places(below: true)).flatMap { home, folder in
            guard isNameAlike else {
                return survey.files(in: directory(folder, at: home)).prefix { $0.isCreated(after: time) }
                    .map { neighbour($0, at: home, in: folder) }
            }
            return files(at: home, in: folder, beginningWith: RotationName.prefixes(ofRotationsOf: home.log)) {
                $0.beginsAsLog
            }
        }
        return unique(found.filter { $0.facts.isCreated(after: time) })
    }

    /// The youngest files in the log's own directory.
    func latestFiles(_ count: Int) -> [Neighbour] {
        homes.flatMap { home in survey.files(in: home.directory).prefix(count).map { neighbour($0, at: home, in: nil) }
        }
    }

    /// The file from which an archive may still be being made. The listing decides, since the look at one path may be
    /// older than the listing that has shown the archive.
    func plainForm(of file: FileFacts) -> FileFacts? {
        guard file.isNamedAsArchive else { return nil }
        let path = Compression.plainName(of: file.path)
        let (listing, name) = (try? survey.listing(of: Path.parent(of: path)).get(), Path.lastName(of: path))
        return listing?.names(beginningWith: name).first == name ? survey.file(at: path) : nil
    }

    /// Whether a later look shows the same files under the names of rotations.
    func isUnchanged(in later: Survey) -> Bool {
        let isWide = hasLookedFurther
        func identities(in files: Neighbourhood) -> [String: FileID] {
            let all = files.named + (isWide ? files.files(createdAfter: .min, isNameAlike: true) : [])
            return Dictionary(all.map { ($0.facts.path, $0.facts.id) }) { $1 }
        }
        let now = Neighbourhood(homes: homes, patterns: patterns, in: later)
        return identities(in: self) == identities(in: now) && !hasSeenChange
    }

    /// The same neighbourhood with more patterns. Only the latest few are kept.
    func adding(_ new: [String]) -> Neighbourhood {
        let added = new.filter { !patterns.contains($0) }
        guard !added.isEmpty else { return self }
        let files = Neighbourhood(homes: homes, patterns: (patterns + added).suffix(Self.mostPatterns), in: survey)
        (files.hasSeenChange, files.hasLookedFurther) = (hasSeenChange, hasLookedFurther)
        return files
    }

    private init(homes: [Home], patterns: [String], in survey: Survey) {
        (self.homes, self.patterns, self.survey) = (homes, patterns, survey)
    }

    private func places(below: Bool) -> [(home: Home, folder: String?)] {
        homes.flatMap { home in below ? survey.folders(in: home.directory).map { (home, $0) } : [(home, nil)] }
    }

    private func directory(_ folder: String?, at home: Home) -> String {
        folder.map { Path.entry($0, in: home.directory) } ?? home.directory
    }

    private func neighbour(_ file: FileFacts, at home: Home, in folder: String?) -> Neighbour {
        Neighbour(facts: file, name: name(Path.lastName(of: file.path), at: home, in: folder))
    }

    private func name(_ name: String, at home: Home, in folder: String?) -> RotationName {
        RotationName(folder.map { Path.join($0, name) } ?? name, of: home.log)
    }

    private func files(at home: Home, of pattern: String) -> [Neighbour] {
        let folders: [String?] =
            RotationName.folder(of: pattern) == nil
            ? [nil]
            : survey.folders(in: home.directory).filter { RotationName.isFolder($0, of: pattern, log: home.log) }
        return folders.flatMap { folder in
            files(at: home, in: folder, beginningWith: [RotationName.prefix(of: pattern)], isVital: true) {
                $0.pattern == pattern
            }
        }
    }

    /// - Parameter isVital: Whether it is a problem if the folder cannot be listed.
    private func files(
        at home: Home, in folder: String?, beginningWith prefixes: [String], isVital: Bool = false,
        where isWanted: (RotationName) -> Bool
    ) -> [Neighbour] {
        func note(_ error: DiskError) {
            if error.kind != .missing, isVital || folder == nil || error.isTemporary { problem = problem ?? error }
        }
        let directory = directory(folder, at: home)
        let listing = survey.listing(of: directory)
        if case .failure(let error) = listing { note(error) }
        let entries = prefixes.flatMap { (try? listing.get().names(beginningWith: $0)) ?? [] }
        return entries.compactMap { entry in
            guard entry != home.log || folder != nil, case let name = name(entry, at: home, in: folder), isWanted(name)
            else { return nil }
            let path = Path.entry(entry, in: directory)
            if case .failure(let error) = survey.facts(of: path) {
                note(error)
                // A link may lead nowhere for good.
                hasSeenChange = hasSeenChange || error.kind == .missing && survey.disk.target(of: path) == path
            }
            return survey.file(at: path).map { Neighbour(facts: $0, name: name) }
        }
    }

    private func unique(_ files: [Neighbour]) -> [Neighbour] {
        var seen: Set<FileID> = []
        return files.filter { seen.insert($0.facts.id).inserted }
    }
}
