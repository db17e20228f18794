import CSystem
import Libc

/// What only pipes can be asked.
extension Descriptor {
    /// Half of what anybody may ask for, so that the pipe can still be stretched to finish a record.
    package static let largePipeSize = 512 << 10

    /// Whether this is a pipe or socket whose other end has gone.
    package var hasLostReader: Bool {
        [.pipe, .socket].contains(try? status.kind) && wait(until: .hangUp, for: .zero)
    }

    /// How much is in a pipe right now.
    package var unreadCount: Int {
        #if os(Linux)
            Int(pace_unread_count(number))
        #else
            // At the writing end only the size tells.
            max(Int(pace_unread_count(number)), (try? status.size) ?? 0)
        #endif
    }

    /// How much a pipe holds. Darwin does not tell, but gives each at least 16 KiB.
    package var pipeSize: Int {
        #if os(Linux)
            let getPipeSize: Int32 = 1032
            return max(Int(fcntl(number, getPipeSize)), 0)
        #else
            return 16 << 10
        #endif
    }

    /// How much a pipe that is ready for a write is sure to take.
    var pipeRoom: Int {
        let unread = unreadCount
        #if os(Linux)
            // The kernel keeps a pipe in pages, of which no two neighbours are less than half full.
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

    /// The size is rounded up to whole pages. Nothing happens if the pipe holds more, or the system cannot do it.
    package func resizePipe(to size: Int) {
        #if os(Linux)
            let setPipeSize: Int32 = 1031
            _ = fcntl(number, setPipeSize, Int32(clamping: size))
        #endif
    }
}
