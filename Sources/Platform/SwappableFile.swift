import Libc

/// A file in a directory of its own that processes can compare and swap, without a lock.
///
/// A writer creates a draft, deletes everyone else's drafts, checks that the file is still what it read, and renames
/// its draft over it. Of two writers that overlap, the one who looks later either deletes the other's draft, so that
/// its rename fails, or sees its result. One who dies or stops on the way leaves only a draft for the next to delete.
package struct SwappableFile {
    private static let draftPrefix = "draft-"
    private static let largest = 64 << 20

    private let directory: String
    package let path: String

    package init(directory: String) {
        self.directory = directory
        path = Path.join(directory, "state")
    }

    /// Returns `nil` if there is no file yet.
    package func read() throws(SystemError) -> [UInt8]? {
        do {
            let file = try Descriptor(path: path, .read)
            let size = try file.status.size
            guard size <= Self.largest else { throw SystemError(EFBIG) }
            return try file.peek(size, at: 0)
        } catch {
            guard let error = error as? SystemError, error.code != ENOENT else { return nil }
            throw error
        }
    }

    /// Says whether the file was still `old`, and has been replaced.
    package func swap(_ old: [UInt8]?, for new: [UInt8]) throws(SystemError) -> Bool {
        let mask = umask(0)
        defer { umask(mask) }
        let folder = try Self.make(directory, isOurs: true)
        let name = Self.draftPrefix + String(UInt64.random(in: 0 ... .max), radix: 36)
        let draft = Path.join(directory, name)
        let file = try Descriptor(path: draft, .create(mode: folder.isForGroup ? 0o660 : 0o600))
        var isDone = false
        defer { if !isDone { FileSystem.remove(draft) } }
        try file.writeAll(new)
        for other in try FileSystem.names(in: directory) where other.hasPrefix(Self.draftPrefix) && other != name {
            guard unlink(Path.join(directory, other).cString) == 0 || errno == ENOENT else { throw SystemError(errno) }
        }
        guard try read() == old else { return false }
        do {
            try FileSystem.rename(draft, to: path)
            isDone = true
        } catch {
            guard error.code == ENOENT else { throw error }
        }
        return isDone
    }

    /// Makes a directory and its parents as private ones, except that ours follows a parent that is a group's.
    private static func make(_ directory: String, isOurs: Bool) throws(SystemError) -> FileStatus {
        if let status = try? FileStatus(path: directory) { return status }
        let above = Path.parent(of: directory)
        guard above != directory else { throw SystemError(ENOENT) }
        let parent = try make(above, isOurs: false)
        let isShared = isOurs && parent.isForGroup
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
    /// Whether the group may write here because it is the group, and not because everyone may.
    fileprivate var isForGroup: Bool {
        permissions & S_IWGRP != 0 && (permissions & S_IWOTH == 0 || permissions & S_ISGID != 0)
    }
}
