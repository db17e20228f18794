import Messages
import Platform
import Rotation
import Units

/// The file system of this machine, as following looks at it.
package final class RealDisk: Disk {
    /// Returns the watcher of a followed name, or `nil` if the name's changes are of no interest.
    private let watcher: (String) -> NameWatcher?

    package init(watcher: @escaping (String) -> NameWatcher? = { _ in nil }) {
        self.watcher = watcher
    }

    package var fileTime: Int { (WallClock.now - FileSystem.tickOfClock).nanoseconds }

    package lazy var standardOutputs: [FileID] = [Descriptor.standardOutput, .standardError].compactMap {
        try? FileID($0.status.identity)
    }

    package func absolute(_ path: String) -> String { Path.absolute(path) }
    package func target(of path: String) -> String { Path.target(of: path) }

    package func facts(of path: String) throws(DiskError) -> FileFacts {
        let status = try onDisk { () throws(SystemError) in try FileStatus(operand: path) }
        guard status.kind == .regular else { return FileFacts(status, at: path, created: nil) }
        let created = path == "-" ? Descriptor.standardInput.creationTime : FileSystem.creationTime(of: path)
        return FileFacts(status, at: path, created: created)
    }

    package func entries(in directory: String) throws(DiskError) -> [DirectoryEntry] {
        try onDisk { () throws(SystemError) in try FileSystem.entries(in: directory) }
            .map { DirectoryEntry(name: $0.name, mayBeDirectory: !$0.isKnownRegular) }
    }

    package func open(_ path: String) throws(DiskError) -> any OpenFile {
        try onDisk { () throws(SystemError) in
            try RealFile(path == "-" ? .standardInput : Descriptor(path: path, .read), at: path)
        }
    }

    package func bearers(of name: String, evenWithoutNews: Bool) -> [Bearer] {
        let seen = watcher(name)?.look(evenWithoutNews: evenWithoutNews)
        let present = { name == "-" ? .file(.standardInput) : NameWatcher.open(name) }
        let bearers = (name == "-" ? nil : seen) ?? (evenWithoutNews ? [present()].compactMap { $0 } : [])
        return bearers.map { bearer in
            switch bearer {
            case .file(let descriptor):
                do throws(SystemError) { return .file(try RealFile(descriptor, at: name)) } catch {
                    return .unreadable(DiskError(error))
                }
            case .missed: return .missed
            case .notRegular: return .notRegular
            case .unreadable(let error): return .unreadable(DiskError(error))
            }
        }
    }
}
