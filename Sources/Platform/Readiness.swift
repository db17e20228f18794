import CSystem
import Libc

/// The two system calls that wait for descriptors. With either, `wait` fills in `revents` and returns the number of
/// ready descriptors, or -1 on failure.
enum Readiness {
    case poll
    /// Darwin needs `select`. Its `poll` misses the end of a named FIFO, refuses most devices, and reports a
    /// half-closed socket as closed.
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
        let emptySet = [UInt32](repeating: 0, count: count / 64 * 2 + 2)
        var readable = emptySet
        var writable = emptySet
        let places = entries.map { entry -> (word: Int, bit: UInt32, isWrite: Bool) in
            let isDetectable = entry.events != POLLHUP || Self.isWritingEndOfPipe(entry.fd)
            let bit: UInt32 = isDetectable ? 1 << UInt32(entry.fd % 32) : 0
            return (word: Int(entry.fd) / 32, bit: bit, isWrite: entry.events == POLLOUT)
        }
        for (word, bit, isWrite) in places {
            if isWrite { writable[word] |= bit } else { readable[word] |= bit }
        }
        var timeout = timeval(
            tv_sec: Int(milliseconds ?? 0) / 1000, tv_usec: suseconds_t((milliseconds ?? 0) % 1000 * 1000))
        let result = withUnsafeMutablePointer(to: &timeout) {
            pace_select(Int32(count), &readable, &writable, milliseconds == nil ? nil : $0)
        }
        for (index, (word, bit, isWrite)) in places.enumerated() {
            let readySet = isWrite ? writable : readable
            let isReady = result > 0 && readySet[word] & bit != 0
            entries[index].revents = isReady ? entries[index].events : 0
        }
        return result
    }

    /// `select` reports the writing end of a pipe as readable exactly when the reader has gone. For any other
    /// descriptor, `select` cannot detect a hang-up.
    private static func isWritingEndOfPipe(_ number: Int32) -> Bool {
        var info = stat()
        return fcntl(number, F_GETFL) & O_ACCMODE == O_WRONLY && fstat(number, &info) == 0
            && FileStatus(info).kind == .pipe
    }
}

private func systemPoll(_ entries: inout [pollfd], _ milliseconds: Int32) -> Int32 {
    poll(&entries, nfds_t(entries.count), milliseconds)
}
