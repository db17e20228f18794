import Libc

/// A file that processes can compare and swap, without a lock.
///
/// A writer creates a draft, deletes everyone else's drafts, checks that the file is still what it read, and renames
/// its draft over it. Of two writers that overlap, the one who looks later either deletes the other's draft, so that
/// its rename fails, or sees its result. One who dies or stops on the way leaves only a draft for the next to delete.
/// To remove the file, the draft is a directory, and the file is renamed into it.
package struct SwappableFile {
    private static let draftPrefix = "draft-"
    private static let largest = 64 << 20

    private let root: String
    private let folder: String
    package let path: String

    /// - Parameters:
    ///   - root: Is made private, as are its parents, if it does not exist. What is below it may be its group's.
    ///   - folder: Where the drafts are.
    ///   - name: The path from there.
    package init(in root: String, folder: String, name: String) {
        (self.root, self.folder, path) = (root, folder, Path.join(folder, name))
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

    /// Says whether the file was still `old`, and has been replaced or removed.
    package func swap(_ old: [UInt8]?, for new: [UInt8]?) throws(SystemError) -> Bool {
        let mask = umask(0)
        defer { umask(mask) }
        let isForGroup = try make(Path.parent(of: path)).isForGroup
        let name = Self.draftPrefix + String(UInt64.random(in: 0 ... .max), radix: 36)
        let draft = Path.join(folder, name)
        var isGone = false
        defer { if !isGone { try? Self.discard(draft) } }
        if let new {
            try Descriptor(path: draft, .create(mode: isForGroup ? 0o660 : 0o600)).writeAll(new)
        } else {
            try attempt { mkdir(draft.cString, isForGroup ? 0o770 : 0o700) }
        }
        for other in try FileSystem.names(in: folder) where other.hasPrefix(Self.draftPrefix) && other != name {
            try Self.discard(Path.join(folder, other))
        }
        guard try read() == old else { return false }
        do {
            try FileSystem.rename(new == nil ? path : draft, to: new == nil ? Path.join(draft, "old") : path)
        } catch {
            guard error == .notFound else { throw error }
            return false
        }
        isGone = new != nil
        return true
    }

    /// Removes the file, whatever is in it.
    package func remove() throws(SystemError) {
        guard unlink(path.cString) == 0 || errno == ENOENT else { throw SystemError(errno) }
    }

    private static func discard(_ draft: String) throws(SystemError) {
        guard unlink(draft.cString) != 0, errno != ENOENT else { return }
        let error = SystemError(errno)
        while rmdir(draft.cString) != 0, errno != ENOENT {
            guard errno == ENOTEMPTY else { throw error }
            guard unlink(Path.join(draft, "old").cString) == 0 || rmdir(draft.cString) == 0 || errno == ENOENT else {
                throw error
            }
        }
    }

    /// Makes a directory and its parents as private ones, except that those below the root follow a parent that is a group's.
    private func make(_ directory: String) throws(SystemError) -> FileStatus {
        if let status = try? FileStatus(path: directory) { return status }
        let above = Path.parent(of: directory)
        guard above != directory else { throw SystemError(ENOENT) }
        let parent = try make(above)
        let isShared = directory.utf8.count > root.utf8.count + 1 && parent.isForGroup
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
