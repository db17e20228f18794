import Libc

package enum FileSystem {
    /// Puts `bytes` in the place of the file at `path`, so that a reader sees all of the old or all of the new.
    package static func replace(_ path: String, with bytes: [UInt8]) throws(SystemError) {
        let target = Path.target(of: path)
        let draft = Path.join(Path.parent(of: target), ".pace-\(String(UInt64.random(in: 0 ... .max), radix: 36))")
        do {
            try Descriptor(path: draft, .create(mode: 0o666)).writeAll(bytes)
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

    package static func names(in directory: String) throws(SystemError) -> [String] {
        guard let stream = opendir(directory.cString) else { throw SystemError(errno) }
        defer { closedir(stream) }
        var names: [String] = []
        while let entry = readdir(stream) {
            let name = UnsafeRawPointer(entry) + MemoryLayout<dirent>.offset(of: \.d_name)!
            names.append(String(systemString: name.assumingMemoryBound(to: CChar.self)))
        }
        return names
    }

}
