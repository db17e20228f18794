import CSystem
import Libc
import Messages
import Units

/// Operations on files and directories that are named by their paths.
package enum FileSystem {
    /// The longest step of the clock that Linux stamps files with.
    package static let tickOfClock = Time.milliseconds(10)

    /// Replaces the file at `path` with `bytes` in one step, so that a reader sees either the whole old file or the
    /// whole new one. The new file has the permissions of the old.
    package static func replace(_ path: String, with bytes: [UInt8]) throws(SystemError) {
        let target = Path.target(of: path)
        let draft = Path.draft(in: Path.parent(of: target))
        do {
            let old = try? FileStatus(path: target)
            let file = try Descriptor(path: draft, .create(mode: old == nil ? 0o666 : 0o600))
            old.map(file.imitate)
            try file.writeAll(bytes)
            try file.checkClosing()
            try rename(draft, to: target)
        } catch {
            remove(draft)
            throw error
        }
    }

    package static func rename(_ path: String, to target: String) throws(SystemError) {
        try attempt { renameat(AT_FDCWD, path.cString, AT_FDCWD, target.cString) }
    }

    /// Removes a file, if it is there.
    package static func remove(_ path: String) {
        unlink(path.cString)
    }

    /// When a file was created, in nanoseconds since 1970, or `nil` if the file system does not record that.
    package static func creationTime(of path: String) -> Int? {
        let time = pace_creation_time(AT_FDCWD, path.cString)
        return time > 0 ? time : nil
    }

    package static func names(in directory: String) throws(SystemError) -> [String] {
        try entries(in: directory).map(\.name)
    }

    /// The entries of a directory, without `.` and `..`. Not every file system says which of them are regular files.
    package static func entries(in directory: String) throws(SystemError) -> [(name: String, isKnownRegular: Bool)] {
        guard let stream = opendir(directory.cString) else { throw SystemError(errno) }
        defer { closedir(stream) }
        var entries: [(name: String, isKnownRegular: Bool)] = []
        while let entry = readdir(stream) {
            let text = UnsafeRawPointer(entry) + MemoryLayout<dirent>.offset(of: \.d_name)!
            let type = UnsafeRawPointer(entry).load(
                fromByteOffset: MemoryLayout<dirent>.offset(of: \.d_type)!, as: UInt8.self)
            let name = String(systemString: text.assumingMemoryBound(to: CChar.self))
            if name != ".", name != ".." { entries.append((name, type == DT_REG)) }
        }
        return entries
    }
}
