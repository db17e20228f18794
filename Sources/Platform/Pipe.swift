import CSystem
import Libc

/// Operations that apply to pipes.
extension Descriptor {
    /// The size to which pace enlarges a busy pipe. It is half of what an unprivileged process may ask for, so that the
    /// pipe can still be enlarged further to finish a record.
    package static let largePipeSize = 512 << 10

    /// Whether this is a pipe or socket whose other end has gone.
    package var hasLostReader: Bool {
        [.pipe, .socket].contains(try? status.kind) && wait(until: .hangUp, for: .zero)
    }

    /// The number of bytes that are in the pipe now.
    package var unreadCount: Int {
        #if os(Linux)
            Int(pace_unread_count(number))
        #else
            // At the writing end of a pipe, Darwin reports the unread bytes only as the file's size.
            max(Int(pace_unread_count(number)), (try? status.size) ?? 0)
        #endif
    }

    /// The pipe's capacity in bytes. Darwin does not report the capacity, but gives each pipe at least 16 KiB.
    package var pipeSize: Int {
        #if os(Linux)
            let getPipeSize: Int32 = 1032
            return max(Int(fcntl(number, getPipeSize)), 0)
        #else
            return 16 << 10
        #endif
    }

    /// The number of bytes that the pipe is sure to accept without blocking, provided that it is ready for a write.
    var pipeRoom: Int {
        let unread = unreadCount
        #if os(Linux)
            // Linux stores a pipe's bytes in pages that may be partly empty. Two neighbouring pages are at least half
            // full on average, so the bytes occupy at most twice their size, plus a page at each end.
            let taken = unread == 0 ? 0 : 2 * unread + 8192
        #else
            let taken = unread
        #endif
        return max(pipeSize - taken, Int(PIPE_BUF))
    }

    /// Lets a pipe hold at least `size` bytes, where the system allows it.
    package func enlargePipe(to size: Int) {
        if pipeSize > 0, pipeSize < size { resizePipe(to: size) }
    }

    /// Sets the pipe's capacity, rounded up to whole pages. Nothing happens if more than `size` bytes are in the pipe,
    /// or if the system cannot resize it.
    package func resizePipe(to size: Int) {
        #if os(Linux)
            let setPipeSize: Int32 = 1031
            _ = fcntl(number, setPipeSize, Int32(clamping: size))
        #endif
    }
}
