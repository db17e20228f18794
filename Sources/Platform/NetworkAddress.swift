import CSystem
import Dispatch
import Flow
import Libc

/// One address at which a host can be reached over TCP.
package struct NetworkAddress: Sendable {
    package struct LookupError: Error, CustomStringConvertible {
        package let description: String
    }

    private let family: Int32
    private let bytes: [UInt8]

    /// It blocks.
    package static func lookUp(_ host: String, port: Int) -> Result<[NetworkAddress], LookupError> {
        pace_use_built_in_name_services()
        var hints = addrinfo()
        hints.ai_socktype = Socket.stream
        var list: UnsafeMutablePointer<addrinfo>?
        let code = getaddrinfo(host.cString, String(port), &hints, &list)
        guard code == 0, let list else {
            return .failure(LookupError(description: String(cString: gai_strerror(code))))
        }
        defer { freeaddrinfo(list) }
        return .success(
            sequence(first: list.pointee) { $0.ai_next?.pointee }.map { entry in
                NetworkAddress(
                    family: entry.ai_family,
                    bytes: Array(UnsafeRawBufferPointer(start: entry.ai_addr, count: Int(entry.ai_addrlen))))
            })
    }

    /// Starts to connect. If that fails later, the first read or write says why.
    package func connect() throws(SystemError) -> Descriptor {
        let socket = try Socket.make(family: family)
        var isOn: Int32 = 1
        setsockopt(socket.number, Int32(IPPROTO_TCP), TCP_NODELAY, &isOn, socklen_t(MemoryLayout<Int32>.size))
        let result = bytes.withUnsafeBytes {
            systemConnect(socket.number, $0.baseAddress!.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
        }
        guard result == 0 || errno == EINPROGRESS else { throw SystemError(errno) }
        return socket
    }
}
