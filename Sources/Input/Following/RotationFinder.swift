import Messages
import Platform
import Resuming

/// Looks through the directories of the followed names for the files that a name has to go on with.
final class RotationFinder {
    let directories = DirectoryCache()
    let unpacker: Unpacker
    private let isText: Bool
    /// The file that each operand led to when the run began.
    private var filesByOperand: [String: FileStatus.Identity] = [:]
    private let followedFiles: Set<FileStatus.Identity>

    init(_ settings: InputSettings, unpacker: Unpacker) {
        self.unpacker = unpacker
        isText = settings.isText
        for operand in settings.operands { filesByOperand[operand] = try? FileStatus(operand: operand).identity }
        followedFiles = Set(filesByOperand.values)
    }

    /// - Parameters:
    ///   - lastRun: When the name was last followed. A file that was created later may be a copy.
    ///   - held: The files of the name that are open already, and so are not to be found again.
    ///   - watcher: Is to report every file that takes the name after those that are found.
    /// - Returns: `nil` while the name's directory is missing, because nothing can be known about the files until the
    ///   directory is back.
    /// - Throws: `StillUnpacking`, or a `Failure` if a file that may hold unread records cannot be read now.
    func resume(
        _ operand: String, from bookmark: Bookmark, lastRun: Int, besides held: [GrowingFile] = [],
        watchedBy watcher: NameWatcher? = nil
    ) throws -> Resumption? {
        let held = Set(held.map(\.identity))
        // The operand's own file may have become a rotation since the run began.
        let ownFile = filesByOperand[operand]
        let isExcluded = { [followedFiles] in held.contains($0) || $0 != ownFile && followedFiles.contains($0) }
        do {
            return try Rotations.examine(operand, in: directories, excluding: isExcluded) { rotations in
                guard rotations.listingError != .notFound else { return nil }
                watcher?.watchFromNow()
                return try Resumption(
                    from: bookmark,
                    in: Surroundings(rotations: rotations, lastRun: lastRun, unpacker: unpacker, isText: isText))
            }
        } catch let error as Failure {
            throw Failure(
                "\(FileInput.name(of: operand)): \(error.message); a later run will go on from the same place")
        }
    }
}
