import Libc
import Messages

/// A tree of files that are private to their owner, unless its root is meant to be shared with a group.
package struct StoreDirectory {
    private let root: String

    /// - Parameter root: If it or its parents are missing, they are created for their owner only.
    package init(root: String) { self.root = root }

    /// Creates a file that must not exist, and the directories above it.
    package func createFile(at path: String) throws(SystemError) -> Descriptor {
        let mask = umask(0)
        defer { umask(mask) }
        let isForGroup = try makeDirectories(upTo: Path.parent(of: path)).isForGroup
        return try Descriptor(path: path, .create(mode: isForGroup ? 0o660 : 0o600))
    }

    /// Creates a directory, unless it exists, and the directories above it.
    func createDirectory(at path: String) throws(SystemError) {
        guard (try? FileStatus(path: path)) == nil else { return }
        let mask = umask(0)
        defer { umask(mask) }
        _ = try makeDirectories(upTo: path)
    }

    /// Creates a directory and any missing parents, for their owner only. The exception is a directory below the root
    /// whose parent is shared with a group: it is shared with that group too.
    private func makeDirectories(upTo directory: String) throws(SystemError) -> FileStatus {
        if let status = try? FileStatus(path: directory) { return status }
        let above = Path.parent(of: directory)
        guard above != directory else { throw SystemError(ENOENT) }
        let parent = try makeDirectories(upTo: above)
        let isBelowRoot = directory.utf8.count > root.utf8.count + 1
        let isShared = isBelowRoot && parent.isForGroup
        guard mkdir(directory.cString, isShared ? 0o770 : 0o700) == 0 || errno == EEXIST else {
            throw SystemError(errno)
        }
        if isShared {
            chown(directory.cString, uid_t.max, parent.group)
            chmod(directory.cString, 0o2770)
        }
        return try FileStatus(path: directory)
    }
}

extension FileStatus {
    /// Whether this directory is meant to be shared with its group. A directory that everyone may write to, such as
    /// /tmp, counts only if it has the set-group-ID bit.
    fileprivate var isForGroup: Bool {
        let groupMayWrite = permissions & S_IWGRP != 0
        let everyoneMayWrite = permissions & S_IWOTH != 0
        let setsGroup = permissions & S_ISGID != 0
        return groupMayWrite && (!everyoneMayWrite || setsGroup)
    }
}
