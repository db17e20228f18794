import Platform

/// Which followed name each file belongs to. Several names can lead to one file, at the same time or one after the
/// other, and the file must be read only once.
final class Claims {
    private struct Known {
        weak var follower: FollowedFile?
    }

    private var owners: [FileStatus.Identity: String] = [:]
    private var filesByOwner: [String: Set<FileStatus.Identity>] = [:]
    private var followers: [String: Known] = [:]
    /// The other names that lead to a claimed file.
    private var waiting: [FileStatus.Identity: Set<String>] = [:]

    func follower(of operand: String) -> FollowedFile? { followers[operand]?.follower }
    func owner(of file: FileStatus.Identity) -> String? { owners[file] }

    func add(_ follower: FollowedFile) {
        followers[follower.operand] = Known(follower: follower)
    }

    func remove(_ operand: String) {
        followers[operand] = nil
        setFiles([], of: operand)
    }

    /// Gives a file to a name, unless it has an owner.
    func claim(_ file: FileStatus.Identity, for operand: String) {
        guard owners[file] == nil else { return }
        owners[file] = operand
        filesByOwner[operand, default: []].insert(file)
    }

    func setFiles(_ files: [FileStatus.Identity], of operand: String) {
        let released = filesByOwner.removeValue(forKey: operand)?.subtracting(files) ?? []
        for file in files where owners[file] == operand { owners[file] = nil }
        for file in released { owners[file] = nil }
        for file in files { claim(file, for: operand) }
        for file in released { offer(file) }
    }

    /// Asks for `offer` to reach this name.
    func wait(for file: FileStatus.Identity, as operand: String) {
        waiting[file, default: []].insert(operand)
    }

    /// Tells the names that wait for a file that its owner has finished with it.
    func offer(_ file: FileStatus.Identity) {
        for operand in waiting.removeValue(forKey: file) ?? [] { follower(of: operand)?.handleChange() }
    }
}
