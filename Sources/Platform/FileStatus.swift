import Libc

/// What `stat` reports about a file.
package struct FileStatus {
    /// The type of a file.
    package enum Kind {
        case regular
        case directory
        case pipe
        case socket
        case link
        case device
    }

    /// The device and inode numbers, which identify a file even after it has been renamed.
    package struct Identity: Hashable, Sendable {
        let device: dev_t
        let node: ino_t

        package var deviceNumber: Int { Int(truncatingIfNeeded: device) }
        /// The inode number, which unlike the device number stays the same after a reboot. It is never negative.
        package var number: Int { Int(truncatingIfNeeded: node) & .max }
    }

    package let kind: Kind
    package let identity: Identity
    package let size: Int
    /// When the file was last written, in nanoseconds since 1970.
    package let modified: Int
    /// Whether the file has lost its last name, and lives on only because it is open.
    package let isRemoved: Bool
    let permissions: mode_t
    let owner: uid_t
    let group: gid_t

    init(_ info: stat) {
        kind =
            switch info.st_mode & S_IFMT {
            case S_IFREG: .regular
            case S_IFDIR: .directory
            case S_IFIFO: .pipe
            case S_IFSOCK: .socket
            case S_IFLNK: .link
            default: .device
            }
        identity = Identity(device: info.st_dev, node: info.st_ino)
        size = Int(info.st_size)
        #if os(Linux)
            let time = info.st_mtim
        #else
            let time = info.st_mtimespec
        #endif
        modified = time.tv_sec &* 1_000_000_000 &+ time.tv_nsec
        isRemoved = info.st_nlink == 0
        permissions = info.st_mode & 0o7777
        owner = info.st_uid
        group = info.st_gid
    }

    package init(path: String, followingLinks: Bool = true) throws(SystemError) {
        var info = stat()
        try attempt { fstatat(AT_FDCWD, path.cString, &info, followingLinks ? 0 : AT_SYMLINK_NOFOLLOW) }
        self.init(info)
    }
}

extension FileStatus {
    /// Gets the status of a file that is named on the command line, where `-` means standard input.
    package init(operand: String) throws(SystemError) {
        self = operand == "-" ? try Descriptor.standardInput.status : try FileStatus(path: operand)
    }

    /// Whether what is written to standard output could be read back from this file.
    package var isStandardOutput: Bool {
        [.regular, .pipe].contains(kind) && identity == Self.standardOutput
    }

    private static let standardOutput = try? Descriptor.standardOutput.status.identity
}
