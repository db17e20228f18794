import Libc
import Messages

/// A file that several processes can compare and swap, without a lock.
///
/// A writer creates a draft, deletes all other writers' drafts, checks that the file still has the content that the
/// writer read, and renames its draft over the file. If two writers overlap, the one that lists the drafts later either
/// deletes the other's draft, so that the other's rename fails, or sees the other's result in its check. A writer that
/// dies or is stopped on the way leaves only a draft, which the next writer deletes.
///
/// To remove the file, a writer creates a directory as its draft, and renames the file into that directory.
package struct SwappableFile {
    private static let draftPrefix = "draft-"
    private static let largest = 64 << 20

    private let store: StoreDirectory
    private let folder: String
    package let path: String

    /// - Parameters:
    ///   - root: The root of the `StoreDirectory`.
    ///   - folder: The directory in which drafts are created.
    ///   - name: The file's path, relative to `folder`.
    package init(in root: String, folder: String, name: String) {
        store = StoreDirectory(root: root)
        self.folder = folder
        path = Path.join(folder, name)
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

    /// Replaces the file with `new`, provided that it still holds `old`, and returns whether it did so. In both
    /// arguments, `nil` means that there is no file.
    package func swap(_ old: [UInt8]?, for new: [UInt8]?) throws(SystemError) -> Bool {
        try store.createDirectory(at: Path.parent(of: path))
        let name = Self.draftPrefix + String(UInt64.random(in: 0 ... .max), radix: 36)
        let draft = Path.join(folder, name)
        var isDraftGone = false
        defer { if !isDraftGone { try? Self.discard(draft) } }
        if let new {
            try store.createFile(at: draft).writeAll(new)
        } else {
            try store.createDirectory(at: draft)
        }
        for other in try FileSystem.names(in: folder) where other.hasPrefix(Self.draftPrefix) && other != name {
            try Self.discard(Path.join(folder, other))
        }
        guard try read() == old else { return false }
        do {
            if new == nil {
                try FileSystem.rename(path, to: Path.join(draft, "old"))
            } else {
                try FileSystem.rename(draft, to: path)
            }
        } catch {
            guard error == .notFound else { throw error }
            return false
        }
        isDraftGone = new != nil
        return true
    }

    /// Removes the file, whatever is in it.
    package func remove() throws(SystemError) {
        guard unlink(path.cString) == 0 || errno == ENOENT else { throw SystemError(errno) }
    }

    /// Deletes a draft, which is either a file or a directory that the removed file may have been renamed into.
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
}
