import Messages
import Platform
import Resuming

/// Looks through the directories of the followed names for the files that a name has to go on with.
final class RotationFinder {
    let directories = DirectoryCache()
    let unpacker: Unpacker
    private let claims: Claims
    private let isText: Bool

    init(unpacker: Unpacker, claims: Claims, isText: Bool) {
        self.unpacker = unpacker
        self.claims = claims
        self.isText = isText
    }

    func hasRotations(_ operand: String) -> Bool {
        let rotations = try? directories.listing(of: Path.parent(of: operand)).rotations(of: Path.lastName(of: operand))
        return rotations?.contains { $0.rotation?.isUnmistakable == true } != false
    }

    /// - Parameters:
    ///   - lastRun: When the name was last followed. A file that was created later may be a copy.
    ///   - held: The files of the name that are open already, and so are not to be found again.
    ///   - watcher: Is to report every file that takes the name after those that are found.
    /// - Returns: `nil` while the name's directory is missing, because nothing can be known about the files until the
    ///   directory is back.
    /// - Throws: `StillUnpacking`, or a `Failure` if a file that may hold unread records cannot be read now.
    func resume(
        _ assignment: Assignment, from bookmark: Bookmark, lastRun: Int, besides held: [GrowingFile] = [],
        watchedBy watcher: NameWatcher? = nil
    ) throws -> Resumption? {
        let operand = assignment.operand
        let held = Set(held.map(\.identity))
        let isExcluded = { [claims] in held.contains($0) || claims.owner(of: $0) ?? operand != operand }
        // What comes after a rotation belongs to its log, and what comes after a name that is gone was not asked for.
        let isSpotsOnly = assignment.log != nil || assignment.role == .compressed && !bookmark.spots.isEmpty
        do {
            return try Rotations.examine(assignment.log ?? operand, in: directories, excluding: isExcluded) {
                rotations in
                guard rotations.listingError != .notFound else { return nil }
                watcher?.watchFromNow()
                let surroundings = Surroundings(
                    rotations: rotations, lastRun: lastRun, unpacker: unpacker, isText: isText)
                return try Resumption(from: bookmark, in: surroundings, takesLaterFiles: !isSpotsOnly)
            }
        } catch let error as Failure {
            throw Failure(
                "\(FileInput.name(of: operand)): \(error.message); a later run will go on from the same place")
        }
    }
}
