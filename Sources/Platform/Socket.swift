import Libc
import Messages

/// Creates stream sockets, which do not block and are not inherited by commands.
package enum Socket {
    #if os(Linux)
        static let stream = Int32(SOCK_STREAM.rawValue)
    #else
        static let stream = SOCK_STREAM
    #endif

    /// The most bytes in the name of a socket's file, which has to fit into an address with its closing NUL.
    package static let longestName = MemoryLayout.size(ofValue: sockaddr_un().sun_path) - 1

    /// Listens at `path`. The socket file is created with permissions for its owner only, so that there is no moment at
    /// which another user could connect.
    package static func listen(at path: String) throws(SystemError) -> Descriptor {
        let socket = try make(family: AF_UNIX)
        let mask = umask(0o177)
        defer { umask(mask) }
        try withAddress(path) { bind(socket.number, $0, $1) }
        try attempt { systemListen(socket.number) }
        return socket
    }

    package static func connect(to path: String) throws(SystemError) -> Descriptor {
        let socket = try make(family: AF_UNIX)
        try withAddress(path) { systemConnect(socket.number, $0, $1) }
        return socket
    }

    package static func accept(from listener: Descriptor) -> Descriptor? {
        try? adopt(attempt { systemAccept(listener.number) })
    }

    static func make(family: Int32) throws(SystemError) -> Descriptor {
        try adopt(attempt { socket(family, stream, 0) })
    }

    private static func adopt(_ number: Int32) throws(SystemError) -> Descriptor {
        _ = fcntl(number, F_SETFD, FD_CLOEXEC)
        return try Descriptor(adopting: number).nonBlocking()
    }

    private static func withAddress(_ path: String, _ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32)
        throws(SystemError)
    {
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        let bytes = (path.utf8.count > longestName ? Path.lastName(of: path) : path).systemBytes
        guard !bytes.isEmpty else { throw SystemError(ENOENT) }
        guard bytes.count <= longestName else { throw SystemError(ENAMETOOLONG) }
        // An address has no room for a long path, so the call is made from the socket's directory.
        let origin = path.utf8.count > longestName ? try Descriptor(path: ".", .read) : nil
        if origin != nil { try attempt { chdir(Path.parent(of: path).cString) } }
        defer { if let origin { fchdir(origin.number) } }
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: bytes) }
        try attempt {
            withUnsafeBytes(of: address) {
                call($0.baseAddress!.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
            }
        }
    }
}

private func systemListen(_ number: Int32) -> Int32 { listen(number, SOMAXCONN) }
private func systemAccept(_ number: Int32) -> Int32 { accept(number, nil, nil) }

func systemConnect(_ number: Int32, _ address: UnsafePointer<sockaddr>, _ size: socklen_t) -> Int32 {
    connect(number, address, size)
}
