import Libc

/// Writes to an inherited descriptor without ever blocking, and without changing its mode.
package struct Outlet {
    /// The ways to keep a write from blocking.
    private enum Method {
        /// A plain write, to a file that never makes writers wait or to a non-blocking descriptor that pace has
        /// reopened.
        case direct
        /// A `send` with a flag that makes that single call non-blocking.
        case socket
        /// A write of no more bytes than there is known to be room for.
        case measured
    }

    #if os(Linux)
        private static let dontWait = Int32(MSG_DONTWAIT)
    #else
        /// Darwin's send heeds only MSG_NBIO, which its public headers leave out.
        private static let dontWait = MSG_DONTWAIT | 0x20000
    #endif

    private let method: Method
    package let descriptor: Descriptor
    package let kind: FileStatus.Kind?

    package init(_ inherited: Descriptor) {
        self.init(inherited) { $0.privateTwin(.write) }
    }

    init(_ inherited: Descriptor, reopen: (Descriptor) -> Descriptor?) {
        kind = try? inherited.status.kind
        let mayBlock = kind == .pipe || inherited.isTerminal
        let twin = mayBlock && inherited.isOpenForWriting ? reopen(inherited) : nil
        descriptor = twin ?? inherited
        if kind == .socket {
            method = .socket
        } else if mayBlock, twin == nil {
            method = .measured
        } else {
            method = .direct
        }
    }

    /// The largest number of bytes that the next write should be given.
    package var preferredSize: Int {
        switch method {
        case .direct: 512 << 10
        case .socket: 64 << 10
        case .measured: kind == .pipe ? descriptor.pipeRoom : Int(PIPE_BUF)
        }
    }

    /// How many bytes a pipe is sure to accept in one write: `now`, and `ever` once it is empty. The value is `nil` if
    /// the output is not a pipe, or if the pipe can be enlarged to take the rest of a partly written record.
    package var sureRoom: (now: Int, ever: Int)? {
        guard kind == .pipe else { return nil }
        let size = descriptor.pipeSize
        let canBeEnlarged = (64 << 10...Descriptor.largePipeSize).contains(size)
        guard method == .measured || !canBeEnlarged else { return nil }
        return (descriptor.pipeRoom, size)
    }

    /// Writes as much as there is room for, which may be nothing.
    package func write(_ bytes: UnsafeRawBufferPointer) throws(SystemError) -> Int {
        switch method {
        case .direct:
            return try descriptor.write(bytes) ?? 0
        case .socket:
            return try attemptNow { send(descriptor.number, bytes.baseAddress, bytes.count, Self.dontWait) } ?? 0
        case .measured:
            guard descriptor.wait(until: .writable, for: .zero) else { return 0 }
            return try descriptor.write(UnsafeRawBufferPointer(rebasing: bytes.prefix(preferredSize))) ?? 0
        }
    }
}
