import Messages
import Records

/// `redis://[[user]:password@]host[:port][/db]` and its kin, taken apart.
package struct RedisLocation: Equatable {
    enum Endpoint: Equatable {
        case host(String, port: Int)
        case socket(path: String)

        /// Reads `host`, `host:port` or `[address]:port`.
        init?(hostAndPort text: Substring) {
            var (address, port) = (text, 6379)
            if let colon = address.lastIndex(of: ":"), address.last != "]" {
                guard let number = Int(address[colon...].dropFirst()), (1...65535).contains(number) else { return nil }
                (port, address) = (number, address[..<colon])
            }
            let isBracketed = address.first == "[" && address.last == "]"
            let host = isBracketed ? address.dropFirst().dropLast() : address
            guard !host.isEmpty,
                host.allSatisfy({ $0.isLetter || $0.isNumber || (isBracketed ? ":.%" : "-._").contains($0) })
            else { return nil }
            self = .host(String(host), port: port)
        }
    }

    private(set) var user: [UInt8] = []
    package var password: [UInt8] = []
    private(set) var endpoint: Endpoint
    private(set) var database = 0

    package init?(_ url: String) {
        let scheme = url.prefix { $0 != ":" }.lowercased()
        guard ["redis", "valkey", "unix"].contains(scheme), url.dropFirst(scheme.count).hasPrefix("://") else {
            return nil
        }
        var rest = url.systemBytes.dropFirst(scheme.count + 3)
        // A socket's path may have an at sign of its own.
        let authority = scheme == "unix" ? rest.prefix { $0 != UInt8(ascii: "/") } : rest
        if let at = authority.lastIndex(of: UInt8(ascii: "@")) {
            let colon = rest[..<at].firstIndex(of: UInt8(ascii: ":"))
            user = colon.map { rest[..<$0].percentDecoded } ?? []
            password = rest[(colon.map { $0 + 1 } ?? rest.startIndex)..<at].percentDecoded
            rest = rest[(at + 1)...]
        }
        let text = String(systemBytes: rest)
        let place = text.prefix { $0 != (scheme == "unix" ? "?" : "/") }
        let tail = text[place.endIndex...]
        let endpoint = scheme == "unix" ? .socket(path: String(place)) : Endpoint(hostAndPort: place)
        let number = tail.count <= 1 ? 0 : Int(tail.dropFirst(tail.hasPrefix("?db=") ? 4 : 1))
        guard let endpoint, !place.isEmpty, let number, number >= 0 else { return nil }
        (self.endpoint, database) = (endpoint, number)
    }

    /// The URL without the password.
    package var description: String {
        let isPlain = user.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "-._") }
        let name = isPlain ? String(decoding: user, as: UTF8.self) : user.map { "%" + $0.hex }.joined()
        let login = user.isEmpty ? "" : name + ":@"
        return switch endpoint {
        case .host(let host, let port):
            "redis://\(login)\(host.contains(":") || host.contains("%") ? "[\(host)]" : host):\(port)\(database == 0 ? "" : "/\(database)")"
        case .socket(let path): "unix://\(login)\(path)\(database == 0 ? "" : "?db=\(database)")"
        }
    }

}
