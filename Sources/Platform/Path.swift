package enum Path {
    /// The directory that holds `path`.
    package static func parent(of path: String) -> String {
        guard let slash = path.unicodeScalars.lastIndex(of: "/") else { return "." }
        return slash == path.startIndex ? "/" : String(path.unicodeScalars[..<slash])
    }

    static func join(_ directory: String, _ name: String) -> String {
        directory == "/" ? "/" + name : directory + "/" + name
    }

    /// Follows `path` link by link, as far as it exists.
    /// - Returns: Every directory in which a change of name would change where it leads, and where it leads now.
    static func trace(_ path: String) -> (directories: [String], target: String) {
        var directories: [String] = []
        var reached = path.utf8.first == UInt8(ascii: "/") ? "/" : "."
        var rest = components(of: path)[...]
        while let name = rest.popFirst() {
            let next = join(reached, name)
            if directories.count < 40, let target = destination(ofLink: next) {
                directories.append(reached)
                if target.utf8.first == UInt8(ascii: "/") { reached = "/" }
                rest = components(of: target)[...] + rest
            } else if rest.isEmpty || (try? FileStatus(path: next).kind) != .directory {
                return (directories + [reached], next)
            } else {
                reached = next
            }
        }
        return (directories, reached)
    }

    private static func components(of path: String) -> [String] {
        path.unicodeScalars.split(separator: "/").map(String.init)
    }

    private static func destination(ofLink path: String) -> String? {
        var target = [CChar](repeating: 0, count: Int(PATH_MAX) + 1)
        return readlink(path.cString, &target, Int(PATH_MAX)) > 0 ? String(systemString: target) : nil
    }
}
