import Messages
import Platform
import Timing

package struct ShareSettings {
    package enum Location: Equatable {
        case directory(String)
        case redis(RedisLocation)
    }

    private static let storeVariable = "PACE_STORE"
    private static let passwordVariable = "PACE_REDIS_PASSWORD"
    private static let longestName = 1024

    package let name: String
    let location: Location
    let rules: [SharedRule]
    let keyRules: [SharedRule]

    package init(name: String, store: String?, rules: Rules, keyRules: Rules = Rules()) throws(Failure) {
        guard (1...Self.longestName).contains(name.utf8.count) else {
            throw .usage("the name to share must have from 1 to \(Self.longestName) bytes")
        }
        guard let shared = SharedRule.all(in: rules), let perKey = SharedRule.all(in: keyRules) else {
            throw .usage("--burst takes too long to refill for --share; make it smaller")
        }
        self.name = name
        (self.rules, self.keyRules) = (shared, perKey)
        location = try Self.location(
            store ?? ThisProcess.variable(Self.storeVariable), from: store == nil ? Self.storeVariable : "--store")
    }

    /// The environment for commands, which get no password.
    package static var scrubbedEnvironment: [String] {
        ThisProcess.environment.compactMap { entry in
            guard !entry.hasPrefix(passwordVariable + "=") else { return nil }
            guard entry.hasPrefix(storeVariable + "="), entry.contains("@"),
                isURL(entry.dropFirst(storeVariable.count + 1))
            else { return entry }
            let location = RedisLocation(String(entry.dropFirst(storeVariable.count + 1)))
            return "\(storeVariable)=\(location?.description ?? "redis://")"
        }
    }

    package func makeStore(on loop: EventLoop) -> any TurnStore {
        switch location {
        case .directory(let path):
            DirectoryStore(path: path, name: name.systemBytes, on: loop, clocks: MachineClocks.now)
        case .redis(let location): RedisStore(location, name: name.systemBytes, on: loop)
        }
    }

    private static func isURL(_ text: Substring) -> Bool {
        let scheme = text.prefix { $0 != ":" && $0 != "/" }.lowercased()
        let rest = text.dropFirst(scheme.count)
        return rest.hasPrefix("://") || scheme.hasPrefix("redis") && rest.hasPrefix(":")
    }

    /// No message repeats a URL, for it may hold a password.
    private static func location(_ text: String?, from source: String) throws(Failure) -> Location {
        guard let text else {
            guard let home = ThisProcess.home else {
                throw Failure("there is no home directory for the store; name one with --store")
            }
            return .directory(home + "/.local/state/pace")
        }
        guard !text.isEmpty else { throw .usage("--store is empty; name a directory or a redis:// URL") }
        guard isURL(text[...]) else {
            let port = text.split(separator: ":").dropFirst().last?.prefix { $0 != "/" } ?? ""
            guard port.count > 1, Int(port) != nil, !text.hasPrefix("/"), !text.hasPrefix("."),
                (try? FileStatus(path: text).kind) != .directory,
                let meant = RedisLocation("redis://" + text)
            else { return .directory(text) }
            throw .usage("\(source): there is no such directory; for a server, write \(meant.description)")
        }
        if ["rediss:", "valkeys:"].contains(where: text.lowercased().hasPrefix) {
            throw .usage(
                "\(source): \(text.prefix { $0 != ":" }):// needs TLS, which pace does not speak; run a tunnel such as stunnel or ssh -L, and use redis://"
            )
        }
        guard var location = RedisLocation(text) else {
            throw .usage(
                "\(source): that is not a store; write a directory, unix://path, or redis://[[user]:password@]host[:port][/db]"
            )
        }
        if location.password.isEmpty { location.password = ThisProcess.variable(passwordVariable)?.systemBytes ?? [] }
        return .redis(location)
    }
}
