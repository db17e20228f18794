import Messages
import Units

/// Finds zones in the system's time zone database.
extension Zone {
    /// The name of the machine's own zone, if the database has no name for that zone.
    private static let unnamed = "local"
    private static let systemFile = "/etc/localtime"
    private static let alwaysKnown = ["UTC", "Etc/UTC", "GMT"]
    private static let largestFile = 1 << 20

    /// The zone that TZ names, or that of the machine. It is `nil` if TZ names none, which libc would take for UTC without
    /// an error.
    package static var local: Zone? {
        guard let value = ThisProcess.variable("TZ") else { return Zone(at: systemFile) ?? .utc }
        let name = String(value.drop { $0 == ":" })
        if name.isEmpty { return .utc }
        return Path.isAbsolute(name) ? Zone(at: name) : Zone(inDatabase: name) ?? Zone(rule: name)
    }

    package init?(inDatabase name: String) {
        if Self.alwaysKnown.contains(name) {
            self = .utc
            return
        }
        guard !Path.isAbsolute(name), !name.split(separator: "/").contains("..") else { return nil }
        self.init(name: name, path: Path.join(ThisProcess.variable("TZDIR") ?? "/usr/share/zoneinfo", name))
    }

    /// Finds a zone by the `name` that another process has stored.
    package static func stored(as name: String) -> Zone? {
        name == unnamed ? local : Zone(inDatabase: name) ?? Zone(rule: name)
    }

    private init?(at path: String) {
        let folders = Path.target(of: path).split(separator: "/")
        let name = folders.lastIndex(of: "zoneinfo").map { folders[($0 + 1)...].joined(separator: "/") }
        guard let zone = Zone(name: Self.unnamed, path: path) else { return nil }
        // In a container, another zone's file may have been mounted over the one that the link names.
        let isNameTrue = name.flatMap(Zone.init(inDatabase:))?.hasSameOffsets(
            as: zone, from: WallClock.now.wholeSeconds)
        self.init(name: isNameTrue == true ? name ?? Self.unnamed : Self.unnamed, path: path)
    }

    private init?(name: String, path: String) {
        guard let file = try? Descriptor.ofRegularFile(at: path), let size = try? file.status.size,
            let bytes = try? file.peek(min(size, Self.largestFile), at: 0)
        else { return nil }
        self.init(name: name, file: bytes)
    }
}
