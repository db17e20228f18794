import CSystem
import Libc

/// An open file. It is closed when the last reference to it goes, unless it was inherited.
package final class Descriptor: Sendable {
    package static let standardInput = Descriptor(STDIN_FILENO)
    package static let standardOutput = Descriptor(STDOUT_FILENO)
    package static let standardError = Descriptor(STDERR_FILENO)

    package enum Access {
        case read
        case write
        /// Keeps a FIFO open for its writers to come and go.
        case readAndWrite
        /// Creates the file if need be.
        case append
        /// Creates a file that must not exist.
        case create(mode: Int)

        fileprivate var flags: Int32 {
            switch self {
            case .read: O_RDONLY
            case .write: O_WRONLY
            case .readAndWrite: O_RDWR
            case .append: O_WRONLY | O_APPEND | O_CREAT
            case .create: O_WRONLY | O_CREAT | O_EXCL
            }
        }
    }

    let number: Int32

    init(_ number: Int32) {
        self.number = number
    }

    /// Opens a file that neither blocks nor is passed on to commands.
    package convenience init(path: String, _ access: Access) throws(SystemError) {
        let mode: mode_t = if case .create(let mode) = access { mode_t(mode) } else { 0o666 }
        self.init(try attempt { open(path.cString, access.flags | O_NONBLOCK | O_CLOEXEC | O_NOCTTY, mode) })
    }

    deinit { close(number) }

    /// Opens `path` for reading only if it is a regular file: merely opening a FIFO would release its writer.
    package static func ofRegularFile(at path: String) throws(SystemError) -> Descriptor? {
        try FileStatus(path: path).kind == .regular ? Descriptor(path: path, .read) : nil
    }

    /// A pipe whose ends block until they are told otherwise.
    package static func makePipe() throws(SystemError) -> (reader: Descriptor, writer: Descriptor) {
        var numbers: [Int32] = [0, 0]
        try attempt { pipe(&numbers) }
        for number in numbers { _ = fcntl(number, F_SETFD, FD_CLOEXEC) }
        return (Descriptor(numbers[0]), Descriptor(numbers[1]))
    }

    /// Only for a descriptor of our own making: the mode is shared with everyone who has the same one.
    @discardableResult
    package func nonBlocking() -> Descriptor {
        _ = fcntl(number, F_SETFL, fcntl(number, F_GETFL) | O_NONBLOCK)
        return self
    }

    /// The same pipe or terminal, opened anew so that it can be non-blocking without anyone else noticing.
    package func privateTwin(_ access: Access) -> Descriptor? {
        if isTerminal {
            // The name of a terminal's master side would open a new terminal.
            guard let name = ttyname(number).map({ String(systemString: $0) }), !name.hasSuffix("ptmx") else {
                return nil
            }
            return try? Descriptor(path: name, access)
        }
        #if os(Linux)
            return (try? status.kind) == .pipe ? try? Descriptor(path: "/proc/self/fd/\(number)", access) : nil
        #else
            return nil
        #endif
    }

    package var status: FileStatus {
        get throws(SystemError) {
            var info = stat()
            try attempt { fstat(number, &info) }
            return FileStatus(info)
        }
    }

    package var isOpenForWriting: Bool { fcntl(number, F_GETFL) & O_ACCMODE != O_RDONLY }
    package var isOpenForReading: Bool { fcntl(number, F_GETFL) & O_ACCMODE != O_WRONLY }

    /// Where the next read starts, if the file can seek.
    package var offset: Int? { try? Int(attempt { lseek(number, 0, SEEK_CUR) }) }

    package func seek(to offset: Int) {
        lseek(number, off_t(offset), SEEK_SET)
    }

    /// Returns 0 at the end, and `nil` if there is nothing yet.
    package func read(into space: UnsafeMutableRawBufferPointer) throws(SystemError) -> Int? {
        try attemptNow { systemRead(number, space.baseAddress, space.count) }
    }

    /// Returns no bytes at the end, and `nil` if there are none yet.
    package func read(upTo size: Int) throws(SystemError) -> [UInt8]? {
        var bytes = [UInt8](repeating: 0, count: size)
        return try attemptNow { systemRead(number, &bytes, size) }.map { Array(bytes.prefix($0)) }
    }

    /// Looks into a regular file without moving its offset.
    package func peek(_ count: Int, at offset: Int) throws(SystemError) -> [UInt8] {
        var bytes = [UInt8](repeating: 0, count: count)
        let found = try attempt { pread(number, &bytes, count, off_t(offset)) }
        bytes.removeLast(count - found)
        return bytes
    }

    /// Returns how much was written, and `nil` if there is no room yet.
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

    /// Blocks until the descriptor is ready or has failed, and says whether that came in time.
    package func wait(until event: Watch.Event, for timeout: Duration?) -> Bool {
        var entry = pollfd(fd: number, events: event.mask, revents: 0)
        let milliseconds = timeout.map { Int32(clamping: Int((max($0, .zero) / .milliseconds(1)).rounded(.up))) }
        return (try? attempt { poll(&entry, 1, milliseconds ?? -1) }) != 0
    }

    /// Whether this is a pipe or socket whose other end has gone.
    package var hasLostReader: Bool {
        [.pipe, .socket].contains(try? status.kind) && wait(until: .hangUp, for: .zero)
    }

    /// How much can be read from a pipe right now.
    package var unreadCount: Int { Int(pace_unread_count(number)) }

    /// How much a pipe holds, where the system tells.
    package var pipeSize: Int {
        #if os(Linux)
            let getPipeSize: Int32 = 1032
            return max(Int(fcntl(number, getPipeSize)), 0)
        #else
            return 0
        #endif
    }

    /// Lets a pipe hold `size` bytes, where the system allows it.
    package func enlargePipe(to size: Int) {
        #if os(Linux)
            let setPipeSize: Int32 = 1031
            if (1..<size).contains(pipeSize) { _ = fcntl(number, setPipeSize, Int32(clamping: size)) }
        #endif
    }
}

private func systemRead(_ number: Int32, _ space: UnsafeMutableRawPointer?, _ count: Int) -> Int {
    read(number, space, count)
}

private func systemWrite(_ number: Int32, _ bytes: UnsafeRawPointer?, _ count: Int) -> Int {
    write(number, bytes, count)
}
