import Libc

/// Writes to an inherited descriptor without ever blocking, and without changing its mode.
package struct Outlet {
    private enum Method {
        /// A file that does not make writers wait, or a non-blocking twin of the descriptor.
        case direct
        /// Sockets can be non-blocking for a single call.
        case socket
        /// Ask how much room there is, and write no more than that.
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
        method = kind == .socket ? .socket : mayBlock && twin == nil ? .measured : .direct
    }

    /// The most that one write should be given now.
    package var preferredSize: Int {
        switch method {
        case .direct: 512 << 10
        case .socket: 64 << 10
        case .measured: kind == .pipe ? descriptor.pipeRoom : Int(PIPE_BUF)
        }
    }

    /// How much a pipe is sure to take whole, now and when it is empty, if the rest of a cut record might not get in.
    package var sureRoom: (now: Int, ever: Int)? {
        guard kind == .pipe, case let size = descriptor.pipeSize,
            method == .measured || !(64 << 10...Descriptor.largePipeSize).contains(size)
        else { return nil }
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
