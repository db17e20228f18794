import CSystem
import Libc
import Messages
import Units

/// An open file, which is closed when the last reference to it goes. The three standard descriptors are never closed,
/// because static properties refer to them.
package final class Descriptor: Sendable {
    package static let standardInput = Descriptor(STDIN_FILENO)
    package static let standardOutput = Descriptor(STDOUT_FILENO)
    package static let standardError = Descriptor(STDERR_FILENO)

    /// The ways in which a file can be opened.
    package enum Access {
        case read
        case write
        /// Reads and writes. A FIFO that is opened in this way does not end when its writers come and go.
        case readAndWrite
        /// Appends to the file, and creates it if it does not exist.
        case append
        /// Works like `append`, and also allows reading. A file that is created is readable only by its owner.
        case appendPrivately
        /// Creates a file that must not exist, for appending and reading.
        case create(mode: Int)

        fileprivate var flags: Int32 {
            switch self {
            case .read: O_RDONLY
            case .write: O_WRONLY
            case .readAndWrite: O_RDWR
            case .append: O_WRONLY | O_APPEND | O_CREAT
            case .appendPrivately: O_RDWR | O_APPEND | O_CREAT
            case .create: O_RDWR | O_APPEND | O_CREAT | O_EXCL
            }
        }
    }

    let number: Int32

    init(_ number: Int32) {
        self.number = number
    }

    /// Opens a file. The descriptor does not block, and is not inherited by commands.
    package convenience init(path: String, _ access: Access) throws(SystemError) {
        let mode: mode_t =
            switch access {
            case .create(let mode): mode_t(mode)
            case .appendPrivately: 0o600
            default: 0o666
            }
        try self.init(adopting: attempt { open(path.cString, access.flags | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, mode) })
    }

    /// Takes ownership of a new descriptor. Fails with EMFILE if there is no room for it.
    convenience init(adopting number: Int32) throws(SystemError) {
        self.init(try DescriptorLimit.makingRoom(for: number))
    }

    /// Blocks for as long as another process has a lease on a regular file, as cat(1) would.
    package static func awaitLease(on path: String, _ access: Access) {
        guard (try? FileStatus(path: path).kind) == .regular else { return }
        _ = try? Descriptor(attempt { open(path.cString, access.flags & O_ACCMODE | O_CLOEXEC) })
    }

    deinit { close(number) }

    /// Lets go of the file now, so that the reader of a pipe sees the end of its input. The descriptor stays valid, and
    /// refers to /dev/null.
    package func disconnect() {
        guard let null = try? Descriptor(path: "/dev/null", .write) else { return }
        dup2(null.number, number)
    }

    /// Opens `path` for reading only if it is a regular file: merely opening a FIFO would release its writer.
    package static func ofRegularFile(at path: String) throws(SystemError) -> Descriptor? {
        try FileStatus(path: path).kind == .regular ? Descriptor(path: path, .read) : nil
    }

    /// Creates a file that has no name. Nobody else can read the file, and it disappears however the process ends.
    package static func ofUnnamedFile(in directory: String) throws(SystemError) -> Descriptor {
        let path = Path.draft(in: directory)
        let file = try Descriptor(path: path, .create(mode: 0o600))
        FileSystem.remove(path)
        return file
    }

    /// Creates a pipe. Each end blocks until `nonBlocking()` is called on it.
    package static func makePipe() throws(SystemError) -> (reader: Descriptor, writer: Descriptor) {
        var numbers: [Int32] = [0, 0]
        try attempt { pipe(&numbers) }
        for number in numbers { _ = fcntl(number, F_SETFD, FD_CLOEXEC) }
        let ends = numbers.map { number in Result { () throws(SystemError) in try Descriptor(adopting: number) } }
        return (try ends[0].get(), try ends[1].get())
    }

    /// Makes the descriptor non-blocking. Use this only on a descriptor that pace has created, because an inherited
    /// descriptor shares its mode with other processes.
    @discardableResult
    package func nonBlocking() -> Descriptor {
        _ = fcntl(number, F_SETFL, fcntl(number, F_GETFL) | O_NONBLOCK)
        return self
    }

    /// Opens the same pipe or terminal a second time, if that is possible. The new descriptor has a mode of its own, so
    /// it can be non-blocking without affecting other processes.
    package func privateTwin(_ access: Access) -> Descriptor? {
        if isTerminal {
            // The master side of a terminal cannot be reopened: opening its name would create a new terminal.
            guard let name = ttyname(number).map({ String(systemString: $0) }), !name.hasSuffix("ptmx") else {
                return nil
            }
            return try? Descriptor(path: name, access)
        }
        #if os(Linux)
            return (try? status.kind) == .pipe ? try? Descriptor(path: "/proc/self/fd/\(number)", access) : nil
        #else
            // On Darwin, opening /dev/fd/N only duplicates the descriptor. Reopening needs a real path, which a FIFO
            // has and an anonymous pipe does not.
            var path = [CChar](repeating: 0, count: Int(PATH_MAX))
            guard (try? status.kind) == .pipe, fcntl(number, F_GETPATH, &path) == 0 else { return nil }
            return try? Descriptor(path: String(systemString: path), access)
        #endif
    }

    package var status: FileStatus {
        get throws(SystemError) {
            var info = stat()
            try attempt { fstat(number, &info) }
            return FileStatus(info)
        }
    }

    /// When the file was created, in nanoseconds since 1970, or `nil` if the file system does not record that.
    package var creationTime: Int? { if case let time = pace_creation_time(number, ""), time > 0 { time } else { nil } }

    package var isOpenForWriting: Bool { fcntl(number, F_GETFL) & O_ACCMODE != O_RDONLY }
    package var isOpenForReading: Bool { fcntl(number, F_GETFL) & O_ACCMODE != O_WRONLY }

    /// Where the next read starts, if the file can seek.
    package var offset: Int? { try? Int(attempt { lseek(number, 0, SEEK_CUR) }) }

    package func seek(to offset: Int) {
        lseek(number, off_t(offset), SEEK_SET)
    }

    /// The offset of the first data at or after `offset`, skipping any hole that the file system knows of.
    package func startOfData(from offset: Int) -> Int {
        #if os(Linux)
            let seekData: Int32 = 3
        #else
            let seekData = SEEK_DATA
        #endif
        return max(Int(lseek(number, off_t(offset), seekData)), offset)
    }

    /// Takes bytes off the end of a regular file.
    package func shorten(by count: Int) throws(SystemError) {
        let size = try status.size
        try attempt { ftruncate(number, off_t(size - count)) }
    }

    /// Returns the number of bytes read, which is 0 at the end of the file. Returns `nil` if no bytes are available
    /// yet.
    package func read(into space: UnsafeMutableRawBufferPointer) throws(SystemError) -> Int? {
        try attemptNow { systemRead(number, space.baseAddress, space.count) }
    }

    /// Returns an empty array at the end of the file, and `nil` if no bytes are available yet.
    package func read(upTo size: Int) throws(SystemError) -> [UInt8]? {
        var bytes = [UInt8](repeating: 0, count: size)
        return try attemptNow { systemRead(number, &bytes, size) }.map { Array(bytes.prefix($0)) }
    }

    /// Reads from a regular file without moving its offset.
    package func peek(_ count: Int, at offset: Int) throws(SystemError) -> [UInt8] {
        var bytes = [UInt8](repeating: 0, count: count)
        let found = try attempt { pread(number, &bytes, count, off_t(offset)) }
        bytes.removeLast(count - found)
        return bytes
    }

    package func peek(into space: UnsafeMutableRawBufferPointer, at offset: Int) throws(SystemError) -> Int {
        try attempt { pread(number, space.baseAddress, space.count, off_t(offset)) }
    }

    /// Returns the number of bytes written, or `nil` if there is no room yet.
    package func write(_ bytes: UnsafeRawBufferPointer) throws(SystemError) -> Int? {
        try attemptNow { systemWrite(number, bytes.baseAddress, bytes.count) }
    }

    /// Writes everything, however long that takes.
    package func writeAll(_ bytes: UnsafeRawBufferPointer) throws(SystemError) {
        var rest = bytes[...]
        while !rest.isEmpty {
            if let count = try write(UnsafeRawBufferPointer(rebasing: rest)) {
                rest = rest.dropFirst(count)
            } else {
                _ = wait(until: .writable, for: nil)
            }
        }
    }

    package func writeAll(_ bytes: [UInt8]) throws(SystemError) {
        try bytes.withUnsafeBytes { bytes in Result { () throws(SystemError) in try writeAll(bytes) } }.get()
    }

    /// Blocks until the descriptor is ready or has failed. Returns `false` if the timeout passes first.
    package func wait(until event: Watch.Event, for timeout: Time?) -> Bool {
        Self.wait(until: [(self, event)], for: timeout)
    }

    static func wait(until events: [(Descriptor, Watch.Event)], for timeout: Time?) -> Bool {
        var entries = events.map { pollfd(fd: $0.number, events: $1.mask, revents: 0) }
        let milliseconds = timeout.map { Int32(clamping: Int((max($0, .zero) / .milliseconds(1)).rounded(.up))) }
        return (try? attempt { Readiness.native.wait(for: &entries, milliseconds: milliseconds) }) != 0
    }
}

private func systemRead(_ number: Int32, _ space: UnsafeMutableRawPointer?, _ count: Int) -> Int {
    read(number, space, count)
}

private func systemWrite(_ number: Int32, _ bytes: UnsafeRawPointer?, _ count: Int) -> Int {
    write(number, bytes, count)
}
