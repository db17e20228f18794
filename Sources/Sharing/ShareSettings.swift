import Messages
import Platform
import Timing
import Units

/// The name under which turns are shared, the store that keeps them, and the rules that this process gives.
package struct ShareSettings {
    /// Where the store is.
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
    /// How many of the name's slots this process may use, if its attempts take slots.
    let slotCount: Int?

    package init(name: String, store: String?, rules: Rules, keyRules: Rules = Rules(), slotCount: Int? = nil)
        throws(Failure)
    {
        guard (1...Self.longestName).contains(name.utf8.count) else {
            throw .usage("the name to share must have from 1 to \(Self.longestName) bytes")
        }
        guard let shared = SharedRule.all(in: rules), let perKey = SharedRule.all(in: keyRules) else {
            throw .usage(
                "--burst is too large for --share, because it would take too long to refill at this pace; make it smaller"
            )
        }
        if let limit = (rules.limits + keyRules.limits).first(where: { $0.periods != nil && $0.period < .seconds(1) }) {
            throw .usage(
                "\(limit.spelled) cannot be shared, because a store follows no calendar with periods under a second")
        }
        self.name = name
        self.rules = shared
        self.keyRules = perKey
        self.slotCount = slotCount
        location = try Self.location(
            store ?? ThisProcess.variable(Self.storeVariable), from: store == nil ? Self.storeVariable : "--store")
    }

    /// The environment to give to commands: this process's own, with the Redis password removed.
    package static var scrubbedEnvironment: [String] {
        ThisProcess.environment.compactMap { entry in
            guard !entry.hasPrefix(passwordVariable + "=") else { return nil }
            guard entry.hasPrefix(storeVariable + "=") else { return entry }
            let store = entry.dropFirst(storeVariable.count + 1)
            guard store.contains("@"), isURL(store) else { return entry }
            let location = RedisLocation(String(store))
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

    /// Returns `nil` unless attempts take slots.
    /// - Parameter patience: How long an outage of the store may last.
    package func makeSlots(joinsQueue: Bool, patience: Time, on loop: EventLoop, console: any Messenger) -> SharedSlots?
    {
        slotCount.map {
            SharedSlots(
                makeSlotStore(on: loop), name: name, count: $0, joinsQueue: joinsQueue, patience: patience, on: loop,
                console: console)
        }
    }

    func makeSlotStore(on loop: EventLoop) -> any SlotStore {
        switch location {
        case .directory(let path): DirectorySlots(path: path, name: name.systemBytes) { MachineClocks.now().uptime }
        case .redis(let location): RedisSlots(location, name: name.systemBytes, on: loop)
        }
    }

    private static func isURL(_ text: Substring) -> Bool {
        let scheme = text.prefix { $0 != ":" && $0 != "/" }.lowercased()
        let rest = text.dropFirst(scheme.count)
        return rest.hasPrefix("://") || scheme.hasPrefix("redis") && rest.hasPrefix(":")
    }

    /// Reads the location of a store. No message repeats a URL as it was given, because a URL may hold a password.
    /// - Parameter source: The option or variable from which `text` comes.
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
            let endsInPort = port.count > 1 && Int(port) != nil
            let beginsLikePath = text.hasPrefix("/") || text.hasPrefix(".")
            guard endsInPort, !beginsLikePath, (try? FileStatus(path: text).kind) != .directory,
                let meant = RedisLocation("redis://" + text)
            else { return .directory(text) }
            throw .usage("\(source): there is no such directory; for a server, write \(meant.description)")
        }
        if ["rediss:", "valkeys:"].contains(where: text.lowercased().hasPrefix) {
            throw .usage(
                "\(source): \(text.prefix { $0 != ":" }):// needs TLS, which pace does not speak; "
                    + "run a tunnel such as stunnel or ssh -L, and use redis://"
            )
        }
        guard var location = RedisLocation(text) else {
            throw .usage(
                "\(source): that is not a store; "
                    + "write a directory, unix://path, or redis://[[user]:password@]host[:port][/db]"
            )
        }
        if location.password.isEmpty { location.password = ThisProcess.variable(passwordVariable)?.systemBytes ?? [] }
        return .redis(location)
    }
}
