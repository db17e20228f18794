import Libc

/// Writes to an inherited descriptor without ever blocking, and without changing its mode.
package struct Outlet {
    private enum Method {
        /// A file that does not make writers wait, or a non-blocking twin of the descriptor.
        case direct
        /// Sockets can be non-blocking for a single call.
        case socket
        /// Ask `poll`, then write no more than it promises room for.
        case polled
    }

    private let method: Method
    package let descriptor: Descriptor
    package let kind: FileStatus.Kind?

    package init(_ inherited: Descriptor) {
        kind = try? inherited.status.kind
        let mayBlock = kind == .pipe || inherited.isTerminal
        let twin = mayBlock && inherited.isOpenForWriting ? inherited.privateTwin(.write) : nil
        descriptor = twin ?? inherited
        method = kind == .socket ? .socket : mayBlock && twin == nil ? .polled : .direct
    }

    /// The most that one write should be given.
    package var preferredSize: Int {
        switch method {
        case .direct: 512 << 10
        case .socket: 64 << 10
        case .polled: Int(PIPE_BUF)
        }
    }

    /// How much a pipe that could not be stretched is sure to take whole, now and when it is empty.
    package var sureRoom: (now: Int, ever: Int)? {
        guard kind == .pipe, case let size = descriptor.pipeSize, size > 0,
            !(64 << 10...Descriptor.largePipeSize).contains(size)
        else { return nil }
        // The kernel keeps a pipe in pages, of which no two neighbours are less than half full.
        let unread = descriptor.unreadCount
        return (unread == 0 ? size : max(size - 2 * unread - 8192, Int(PIPE_BUF)), size)
    }

    /// Writes as much as there is room for, which may be nothing.
    package func write(_ bytes: UnsafeRawBufferPointer) throws(SystemError) -> Int {
        switch method {
        case .direct:
            return try descriptor.write(bytes) ?? 0
        case .socket:
            return try attemptNow { send(descriptor.number, bytes.baseAddress, bytes.count, Int32(MSG_DONTWAIT)) } ?? 0
        case .polled:
            guard descriptor.wait(until: .writable, for: .zero) else { return 0 }
            return try descriptor.write(UnsafeRawBufferPointer(rebasing: bytes.prefix(preferredSize))) ?? 0
        }
    }
}
