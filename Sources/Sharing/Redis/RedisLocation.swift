import Messages

/// `redis://[[user]:password@]host[:port][/db]`, taken apart.
package struct RedisLocation: Equatable {
    private static let scheme = "redis://"

    private(set) var user: [UInt8] = []
    package var password: [UInt8] = []
    private(set) var host: String
    private(set) var port = 6379
    private(set) var database = 0

    package init?(_ url: String) {
        var rest = url.systemBytes[...]
        guard url.lowercased().hasPrefix(Self.scheme) else { return nil }
        rest.removeFirst(Self.scheme.count)
        if let at = rest.lastIndex(of: UInt8(ascii: "@")) {
            guard let colon = rest[..<at].firstIndex(of: UInt8(ascii: ":")) else { return nil }
            (user, password) = (Self.unescaped(rest[..<colon]), Self.unescaped(rest[colon + 1..<at]))
            rest = rest[(at + 1)...]
        }
        let parts = String(decoding: rest, as: UTF8.self).split(
            separator: "/", maxSplits: 1, omittingEmptySubsequences: false)
        var address = parts[0]
        if let colon = address.lastIndex(of: ":"), address.last != "]" {
            guard let number = Int(address[colon...].dropFirst()), (1...65535).contains(number) else { return nil }
            (port, address) = (number, address[..<colon])
        }
        let isBracketed = address.first == "[" && address.last == "]"
        host = String(isBracketed ? address.dropFirst().dropLast() : address)
        guard !host.isEmpty,
            host.allSatisfy({ $0.isLetter || $0.isNumber || (isBracketed ? ":.%" : "-._").contains($0) })
        else { return nil }
        if parts.count > 1, !parts[1].isEmpty {
            guard let number = Int(parts[1]), number >= 0 else { return nil }
            database = number
        }
    }

    /// The URL without the password.
    package var description: String {
        let name = user.map { "%" + $0.hex }.joined()
        let plain = String(decoding: user, as: UTF8.self)
        let login =
            user.isEmpty
            ? "" : (plain.allSatisfy { $0.isLetter || $0.isNumber || "-._".contains($0) } ? plain : name) + ":@"
        return
            "\(Self.scheme)\(login)\(host.contains(":") ? "[\(host)]" : host):\(port)\(database == 0 ? "" : "/\(database)")"
    }

    private static func unescaped(_ text: ArraySlice<UInt8>) -> [UInt8] {
        var (bytes, rest) = ([UInt8](), text)
        while let byte = rest.popFirst() {
            bytes.append(byte == UInt8(ascii: "%") ? rest.popHexByte() ?? byte : byte)
        }
        return bytes
    }
}
