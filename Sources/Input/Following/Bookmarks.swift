import Messages
import Platform
import Resuming

/// Connects the followed names of this run to the bookmarks that earlier runs have left.
///
/// A bookmark is stored under an absolute path, so that a run from another directory does not mistake one file for
/// another. A name that has no bookmark under its own path may take over the bookmark of another path, if that path led
/// to the same file.
final class Bookmarks {
    private struct Location: Hashable {
        let directory: FileStatus.Identity?
        let name: String

        init(of path: String) {
            directory = try? FileStatus(path: Path.parent(of: path)).identity
            name = Path.lastName(of: path)
        }
    }

    private let state: JobState
    private let isText: Bool
    /// The bookmarks as this run begins with them, by their stored names.
    private(set) var byName: [String: Bookmark]

    init(in state: JobState, for operands: [String], directories: DirectoryCache, isText: Bool) {
        self.state = state
        self.isText = isText
        byName = state.earlier.bookmarks
        let unclaimed = Set(byName.keys).subtracting(operands.map(Bookmark.storedName)).sorted()
        let unclaimedByLocation = Dictionary(grouping: unclaimed, by: Location.init)
        var unclaimedByName = Dictionary(grouping: unclaimed, by: Path.lastName)
        for operand in operands where self[operand] == nil {
            guard let namesakes = unclaimedByName[Path.lastName(of: operand)] else { continue }
            let neighbour = unclaimedByLocation[Location(of: operand)]?.first
            let earlierName = try? Rotations.examine(operand, in: directories) {
                self.earlierName(of: operand, with: $0, inSameDirectory: neighbour, among: namesakes)
            }
            guard let earlierName, let bookmark = state.earlier.bookmarks[earlierName] else { continue }
            set(bookmark, for: Bookmark.storedName(of: operand))
            unclaimedByName[Path.lastName(of: operand)]?.removeAll { $0 == earlierName }
            // The bookmark moves unless the earlier name still leads to another file. In that case the operand is a
            // copy: it starts from the original's place, and the original keeps its own bookmark.
            let original = try? FileStatus(path: earlierName).identity
            if original == nil || original == (try? FileStatus(path: operand).identity) { forget(earlierName) }
        }
    }

    subscript(operand: String) -> Bookmark? { byName[Bookmark.storedName(of: operand)] }

    /// When the name of a bookmark was last followed.
    func lastRun(of bookmark: Bookmark) -> Int { bookmark.lastRun ?? state.lastRun }

    func forget(_ name: String) {
        byName[name] = nil
        state.forgetBookmark(of: name)
    }

    /// Hands the spot in a renamed file to the name that the file has now.
    func moveSpot(inNode node: Int, from name: String, to operand: String) {
        guard var source = byName[name], let index = source.spots.firstIndex(where: { $0.node == node }) else { return }
        var spot = source.spots.remove(at: index)
        spot.standing = .open
        var destination = self[operand] ?? Bookmark(since: spot.modified, spots: [])
        destination.spots.append(spot)
        set(source, for: name)
        set(destination, for: Bookmark.storedName(of: operand))
    }

    private func set(_ bookmark: Bookmark, for name: String) {
        byName[name] = bookmark
        state.mark(name, bookmark)
    }

    /// The name under which an earlier run followed the same file, if one did.
    /// - Parameter namesakes: The stored names that end like `operand`, and that no operand has claimed.
    private func earlierName(
        of operand: String, with rotations: Rotations, inSameDirectory neighbour: String?, among namesakes: [String]
    ) -> String? {
        // Version 1 of the state format holds relative names, which resolve against this run's working directory. Such
        // a name counts only if the file exists here.
        if let neighbour, Path.isAbsolute(neighbour) || rotations.current != nil { return neighbour }
        let movedWithTheJob = namesakes.first {
            $0.hasSuffix("/" + operand) && rotations.current != nil && Location(of: $0).directory == nil
        }
        if let movedWithTheJob { return movedWithTheJob }
        let files = ([rotations.current].compactMap { $0 } + rotations.named.filter { !$0.isCompressed }).compactMap {
            try? $0.open(isText: isText)
        }
        return namesakes.first { name in
            let spots = state.earlier.bookmarks[name]?.spots.filter { !$0.isAtStart } ?? []
            return spots.contains { spot in files.contains { (try? $0.bears(spot)) == true } }
        }
    }
}
