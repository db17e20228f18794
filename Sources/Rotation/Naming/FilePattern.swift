import CSystem
import Messages

/// An operand of -f with wildcards, which stands for all the files that match.
package struct FilePattern {
    let operand: String
    /// The directory before the first wildcard as the user wrote it, or `nil` for the working directory.
    private let start: String?
    private let components: [String]

    /// Returns `nil` if the operand is the name of a single file.
    /// - Parameter exists: Whether something has exactly this path. A component is then no wildcard, however it looks.
    init?(_ operand: String, exists: (String) -> Bool) {
        guard Self.isWild(operand) else { return nil }
        self.operand = operand
        var start = Path.isAbsolute(operand) ? "/" : nil
        var rest = Path.components(of: operand)[...]
        while let name = rest.first, case let path = start.map({ Path.join($0, name) }) ?? name,
            !Self.isWild(name) || exists(path)
        {
            start = path
            rest.removeFirst()
        }
        guard !rest.isEmpty else { return nil }
        self.start = start
        components = Array(rest)
    }

    package static func isWild(_ text: String) -> Bool { text.utf8.contains(where: "*?[".utf8.contains) }

    /// As in a shell, no wildcard matches the dot that begins a hidden name.
    static func name(_ name: String, matches component: String) -> Bool {
        func text(_ string: String) -> [CChar] { string.systemBytes.map(CChar.init(truncatingIfNeeded:)) + [0] }
        return name == component || fnmatch(text(component), text(name), FNM_PERIOD) == 0
    }

    /// The directory that has to be there for anything to be known about the matches.
    var root: String { start ?? "." }
    var lastComponent: String { components[components.count - 1] }

    func matches(_ name: String) -> Bool { Self.name(name, matches: lastComponent) }

    /// The path of a file in one of the pattern's directories, written the way that the operand is.
    func path(of name: String, in directory: String) -> String {
        start == nil ? Path.entry(name, in: directory) : Path.join(directory, name)
    }

    /// Walks down the wildcards in the names of directories.
    /// - Parameter folders: Returns the directories in a directory, given the component that they have to match.
    /// - Returns: The directories whose files may match. They need not exist.
    func directories(folders: (_ directory: String, _ component: String) -> [String]) -> [String] {
        components.dropLast().reduce([root]) { directories, component in
            directories.flatMap { directory in
                let names = Self.isWild(component) ? folders(directory, component) : [component]
                return names.filter { Self.name($0, matches: component) }.map { path(of: $0, in: directory) }
            }
        }
    }

    /// The path by which the pattern matches an absolute path, if it does.
    func match(_ absolute: String, absoluteRoot: String) -> String? {
        let (names, rootNames) = (Path.components(of: absolute), Path.components(of: absoluteRoot))
        let rest = names.dropFirst(rootNames.count)
        guard names.starts(with: rootNames), rest.elementsEqual(components, by: Self.name) else { return nil }
        return rest.reduce(root) { path(of: $1, in: $0) }
    }
}
