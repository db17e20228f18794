import CSystem
import Libc

/// The two ways to wait for descriptors. Both fill in `revents`, and return how many are ready, or -1.
enum Readiness {
    case poll
    /// Darwin's poll misses the end of a named FIFO, refuses most devices, and takes a half-closed socket for gone.
    case select

    #if os(Linux)
        static let native = Readiness.poll
    #else
        static let native = Readiness.select
    #endif

    @discardableResult
    func wait(for entries: inout [pollfd], milliseconds: Int32?) -> Int32 {
        switch self {
        case .poll: systemPoll(&entries, milliseconds ?? -1)
        case .select: select(&entries, milliseconds: milliseconds)
        }
    }

    private func select(_ entries: inout [pollfd], milliseconds: Int32?) -> Int32 {
        let count = Int(entries.map(\.fd).max() ?? 0) + 1
        var (readable, writable) = (
            [UInt32](repeating: 0, count: count / 64 * 2 + 2), [UInt32](repeating: 0, count: count / 64 * 2 + 2)
        )
        let places = entries.map { entry -> (word: Int, bit: UInt32, isWrite: Bool) in
            let isSeen = entry.events != POLLHUP || Self.isWritingEndOfPipe(entry.fd)
            return (Int(entry.fd) / 32, isSeen ? 1 << UInt32(entry.fd % 32) : 0, entry.events == POLLOUT)
        }
        for (word, bit, isWrite) in places { if isWrite { writable[word] |= bit } else { readable[word] |= bit } }
        var timeout = timeval(
            tv_sec: Int(milliseconds ?? 0) / 1000, tv_usec: suseconds_t((milliseconds ?? 0) % 1000 * 1000))
        let result = withUnsafeMutablePointer(to: &timeout) {
            pace_select(Int32(count), &readable, &writable, milliseconds == nil ? nil : $0)
        }
        for (index, (word, bit, isWrite)) in places.enumerated() {
            entries[index].revents =
                result > 0 && (isWrite ? writable : readable)[word] & bit != 0 ? entries[index].events : 0
        }
        return result
    }

    /// Such an end is "readable" exactly when its reader has gone. Of any other, select cannot tell that.
    private static func isWritingEndOfPipe(_ number: Int32) -> Bool {
        var info = stat()
        return fcntl(number, F_GETFL) & O_ACCMODE == O_WRONLY && fstat(number, &info) == 0
            && FileStatus(info).kind == .pipe
    }
}

private func systemPoll(_ entries: inout [pollfd], _ milliseconds: Int32) -> Int32 {
    poll(&entries, nfds_t(entries.count), milliseconds)
}
