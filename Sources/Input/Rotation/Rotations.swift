import Messages
import Platform

/// The files at and beside a followed name. Any of them may have had the name while nobody was following it.
struct Rotations {
    private static let mostTries = 20
    private static let mostLaterArchives = 2

    /// The file that has the name now, unless it is excluded.
    let current: Sibling?
    /// The files that are named like rotations of it, the latest first.
    let named: [Sibling]
    /// Why the name's directory could not be listed, if so. A file that is not found may then still be there.
    private(set) var listingError: SystemError?

    private var listings: [DirectoryListing] = []
    private let isExcluded: (FileStatus.Identity) -> Bool

    /// Lets `body` open and judge the files of a name, and returns what `body` has concluded.
    ///
    /// A rotation may happen meanwhile, and a path then leads to another file than the one that was listed. So the
    /// files are listed again afterwards. If they have changed, the conclusion is discarded and `body` is called again.
    /// - Parameter isExcluded: Whether a file is to be overlooked, because it is already being followed.
    static func examine<Conclusion>(
        _ name: String, in directories: DirectoryCache,
        excluding isExcluded: @escaping (FileStatus.Identity) -> Bool = { _ in false },
        by body: (Rotations) throws -> Conclusion
    ) throws -> Conclusion {
        var before = Rotations(of: name, in: directories, excluding: isExcluded)
        for _ in 0..<mostTries {
            let conclusion = Result { try body(before) }
            let after = Rotations(of: name, in: directories, excluding: isExcluded)
            if !after.isRotated(since: before) { return try conclusion.get() }
            before = after
        }
        throw Failure("the log is rotated faster than its files can be opened")
    }

    private init(
        of name: String, in directories: DirectoryCache, excluding isExcluded: @escaping (FileStatus.Identity) -> Bool
    ) {
        self.isExcluded = isExcluded
        current = Sibling(path: name).flatMap { isExcluded($0.status.identity) ? nil : $0 }
        var seen = Set([current?.status.identity].compactMap { $0 })
        var found: [Sibling] = []
        // Where the name is a link, the rotations may lie beside the link or beside its target.
        let target = Path.target(of: name)
        let paths = target == name ? [name] : [name, target]
        for path in paths where name != "-" {
            do {
                let listing = try directories.listing(of: Path.parent(of: path))
                listings.append(listing)
                found += listing.rotations(of: Path.lastName(of: path))
            } catch {
                // A link may well lead into a directory that has been removed.
                if path == name || error != .notFound { listingError = error }
            }
        }
        named = found.sorted { $0.recency > $1.recency }
            .filter { !$0.hasPlainForm && !isExcluded($0.status.identity) && seen.insert($0.status.identity).inserted }
    }

    /// The files under unrelated names, the latest first.
    var others: some Sequence<Sibling> { listings.lazy.flatMap(\.files).filter(isOther) }

    /// The compressed files that may be the form that a file has taken since it was written at `time`, the likeliest
    /// first. That form is the oldest file that is recent enough, unless files have equal times or a backup comes between.
    func archives(writtenSince time: Int) -> [Sibling] {
        let recent = named.reversed().filter { $0.isCompressed && $0.possibleTimes.upperBound >= time }
        return recent.prefix(recent.count { $0.status.modified <= time } + Self.mostLaterArchives)
            + [backdatedArchive(ofFileWrittenAt: time)].compactMap { $0 }
    }

    /// When logrotate compresses the copy of a truncated log, the result gets the time of the log, which is earlier than
    /// that of the copy.
    func backdatedArchive(ofFileWrittenAt time: Int) -> Sibling? {
        named.filter { $0.isBackdated(from: time) }.min { $0.created ?? 0 < $1.created ?? 0 }
    }

    /// The file that has this inode, under any name.
    func file(withNode node: Int) -> Sibling? {
        if current?.node == node { return current }
        return named.first { $0.node == node }
            ?? listings.flatMap { $0.filesByNode[node] ?? [] }.first(where: isOther)
    }

    /// Whether a file has been renamed, added or removed, or the log has been truncated. Mere growth does not count.
    private func isRotated(since earlier: Rotations) -> Bool {
        filesByPath != earlier.filesByPath || current?.status.size ?? 0 < earlier.current?.status.size ?? 0
    }

    private var filesByPath: [String: FileStatus.Identity] {
        let files = named + [current].compactMap { $0 }
        return Dictionary(files.map { ($0.path, $0.status.identity) }) { $1 }
    }

    private func isOther(_ file: Sibling) -> Bool {
        let identity = file.status.identity
        return !isExcluded(identity) && identity != current?.status.identity
            && !named.contains { $0.status.identity == identity }
    }
}
