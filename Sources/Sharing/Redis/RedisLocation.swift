import Messages
import Records

/// The parts of a server's URL: `redis://[[user]:password@]host[:port][/db]`, the same with `valkey://`, or
/// `unix://[[user]:password@]path[?db=N]`.
package struct RedisLocation: Equatable {
    /// The address at which a server listens.
    enum Endpoint: Equatable {
        case host(String, port: Int)
        case socket(path: String)

        /// Reads `host`, `host:port` or `[address]:port`.
        init?(hostAndPort text: Substring) {
            var address = text
            var port = 6379
            if let colon = address.lastIndex(of: ":"), address.last != "]" {
                guard let number = Int(address[colon...].dropFirst()), (1...65535).contains(number) else { return nil }
                port = number
                address = address[..<colon]
            }
            let isBracketed = address.first == "[" && address.last == "]"
            let host = isBracketed ? address.dropFirst().dropLast() : address
            let punctuation = isBracketed ? ":.%" : "-._"
            let hasValidCharacters = host.allSatisfy { $0.isLetter || $0.isNumber || punctuation.contains($0) }
            guard !host.isEmpty, hasValidCharacters else { return nil }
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
        // A socket's path may contain an at sign, so the login is looked for only before the path.
        let authority = scheme == "unix" ? rest.prefix { $0 != UInt8(ascii: "/") } : rest
        if let at = authority.lastIndex(of: UInt8(ascii: "@")) {
            let colon = rest[..<at].firstIndex(of: UInt8(ascii: ":"))
            user = colon.map { rest[..<$0].percentDecoded } ?? []
            let passwordStart = colon.map { $0 + 1 } ?? rest.startIndex
            password = rest[passwordStart..<at].percentDecoded
            rest = rest[(at + 1)...]
        }
        let text = String(systemBytes: rest)
        let place = text.prefix { $0 != (scheme == "unix" ? "?" : "/") }
        let tail = text[place.endIndex...]
        let endpoint = scheme == "unix" ? .socket(path: String(place)) : Endpoint(hostAndPort: place)
        let databaseText = tail.dropFirst(tail.hasPrefix("?db=") ? 4 : 1)
        let number = tail.count <= 1 ? 0 : Int(databaseText)
        guard let endpoint, !place.isEmpty, let number, number >= 0 else { return nil }
        self.endpoint = endpoint
        database = number
    }

    /// The URL without the password.
    package var description: String {
        let isPlain = user.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "-._") }
        let name = isPlain ? String(decoding: user, as: UTF8.self) : user.map { "%" + $0.hex }.joined()
        let login = user.isEmpty ? "" : name + ":@"
        switch endpoint {
        case .host(let host, let port):
            let needsBrackets = host.contains(":") || host.contains("%")
            let address = needsBrackets ? "[\(host)]" : host
            let suffix = database == 0 ? "" : "/\(database)"
            return "redis://\(login)\(address):\(port)\(suffix)"
        case .socket(let path):
            let suffix = database == 0 ? "" : "?db=\(database)"
            return "unix://\(login)\(path)\(suffix)"
        }
    }
}
