import Messages
import Platform

/// The files at and beside a followed name. Any of them may have had the name while nobody was following it.
struct Rotations {
    /// The file that has the name now.
    let current: Sibling?
    /// The files that are named like rotations of it, the latest first.
    let named: [Sibling]
    /// Why the name's directory could not be listed, if so. A file that is not found may then still be there.
    private(set) var listingError: SystemError?

    private var listings: [DirectoryListing] = []
    private let excluded: Set<FileStatus.Identity>

    /// - Parameter excluded: Files that cannot be rotations, because they are followed under names of their own.
    init(of name: String, in directories: DirectoryCache, excluding excluded: Set<FileStatus.Identity> = []) {
        self.excluded = excluded
        current = Sibling(path: name)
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
            .filter { !excluded.contains($0.status.identity) && seen.insert($0.status.identity).inserted }
    }

    /// The files under unrelated names, the latest first.
    var others: some Sequence<Sibling> { listings.lazy.flatMap(\.files).filter(isOther) }

    /// The file that has this inode, under any name.
    func file(withNode node: Int) -> Sibling? {
        if current?.node == node { return current }
        return named.first { $0.node == node }
            ?? listings.flatMap { $0.filesByNode[node] ?? [] }.first(where: isOther)
    }

    private func isOther(_ file: Sibling) -> Bool {
        let identity = file.status.identity
        return !excluded.contains(identity) && identity != current?.status.identity
            && !named.contains { $0.status.identity == identity }
    }
}
