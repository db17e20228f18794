/// Operations on the text of file paths. Platform adds the operations that look at the files.
package enum Path {
    /// How the names of pace's temporary files begin.
    package static let draftPrefix = ".pace-"

    private static let slash = UInt8(ascii: "/")

    /// The directory that holds `path`.
    package static func parent(of path: String) -> String {
        guard let slash = path.utf8.lastIndex(of: slash) else { return "." }
        return slash == path.startIndex ? "/" : String(Substring(path.utf8[..<slash]))
    }

    package static func lastName(of path: String) -> String {
        guard let last = path.utf8.lastIndex(where: { $0 != slash }) else { return path }
        let start = path.utf8[..<last].lastIndex(of: slash).map(path.utf8.index(after:)) ?? path.startIndex
        return String(Substring(path.utf8[start...last]))
    }

    package static func components(of path: String) -> [String] {
        path.utf8.split(separator: slash).map { String(Substring($0)) }
    }

    package static func isAbsolute(_ path: String) -> Bool { path.utf8.first == slash }

    package static func join(_ directory: String, _ name: String) -> String {
        directory == "/" ? "/" + name : directory + "/" + name
    }

    /// The path of an entry of a directory as a user would write it, which is without a leading `./`.
    package static func entry(_ name: String, in directory: String) -> String {
        // A file that is named `-` must not be taken for standard input.
        directory == "." && name != "-" ? name : join(directory, name)
    }
}
