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
