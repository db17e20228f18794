import Messages
import Platform

/// The files that pace itself writes. A pattern must not match them, or pace would read its own output for ever.
struct OwnFiles {
    private let paths: [String]

    init(_ paths: [String]) {
        self.paths = paths + paths.map(Path.target)
    }

    func contains(_ path: String, status: FileStatus) -> Bool {
        let standardError = try? Descriptor.standardError.status.identity
        let name = Path.lastName(of: path)
        if status.isStandardOutput || status.identity == standardError || name.hasPrefix(Path.draftPrefix) {
            return true
        }
        return paths.contains { own in
            if (try? FileStatus(path: own).identity) == status.identity { return true }
            // The hidden files of a state begin with its name, and an output may have been rotated.
            let ownName = Path.lastName(of: own)
            let isDerived =
                name.hasPrefix(".\(ownName).")
                || RotationName.readings(of: name).contains { $0.log == ownName.systemBytes && $0.scheme.isSuffix }
            return isDerived && Self.directory(of: own) == Self.directory(of: path)
        }
    }

    private static func directory(of path: String) -> FileStatus.Identity? {
        try? FileStatus(path: Path.parent(of: path)).identity
    }
}
