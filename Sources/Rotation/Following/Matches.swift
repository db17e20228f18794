import Messages

/// A directory in which a change may bring new matches, or take old ones away.
package struct WatchedDirectory: Hashable {
    package let path: String
    /// The component of a pattern that names in the directory have to match.
    let component: String

    /// Whether an entry of this name matches, or is named like the rotation of a match.
    package func concerns(_ name: String) -> Bool {
        ([name] + RotationName.possibleLogs(of: name)).contains { FilePattern.name($0, matches: component) }
    }
}

/// What one pattern matches at one moment.
struct Matches {
    /// The paths that match. They need not be those of regular files.
    private(set) var paths: [String] = []
    /// The paths that do not match, but may be rotations of a file that would.
    private(set) var relatives: [String] = []
    private(set) var directories: [WatchedDirectory] = []
    /// The directories that cannot be listed. A missing one counts only if it is the pattern's root.
    private(set) var errors: [(directory: String, error: DiskError)] = []

    init(of pattern: FilePattern, in survey: Survey) {
        let leaves = pattern.directories { directory, component in
            _ = list(WatchedDirectory(path: directory, component: component), of: pattern, in: survey)
            return survey.folders(in: directory).sorted()
        }
        for leaf in leaves {
            let directory = WatchedDirectory(path: leaf, component: pattern.lastComponent)
            for name in list(directory, of: pattern, in: survey) {
                if pattern.matches(name) {
                    paths.append(pattern.path(of: name, in: leaf))
                } else if directory.concerns(name) {
                    relatives.append(pattern.path(of: name, in: leaf))
                }
            }
        }
    }

    private mutating func list(_ directory: WatchedDirectory, of pattern: FilePattern, in survey: Survey) -> [String] {
        directories.append(directory)
        do {
            return try survey.listing(of: directory.path).get().names
        } catch {
            if error.kind != .missing || directory.path == pattern.root { errors.append((directory.path, error)) }
            return []
        }
    }
}
