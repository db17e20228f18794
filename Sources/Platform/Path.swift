import Libc

package enum Path {
    /// The directory that holds `path`.
    package static func parent(of path: String) -> String {
        guard let slash = path.unicodeScalars.lastIndex(of: "/") else { return "." }
        return slash == path.startIndex ? "/" : String(path.unicodeScalars[..<slash])
    }

    static func join(_ directory: String, _ name: String) -> String {
        directory == "/" ? "/" + name : directory + "/" + name
    }

    /// The way that a path takes, link by link, as far as it exists.
    struct Trace {
        /// The directories in which a new name could change where it leads.
        var junctions: [String] = []
        /// The directories that it only passes through.
        var passages: [String] = []
        var target: String
    }

    static func trace(_ path: String) -> Trace {
        var trace = Trace(target: path.utf8.first == UInt8(ascii: "/") ? "/" : ".")
        var rest = components(of: path)[...]
        while let name = rest.popFirst() {
            let (directory, next) = (trace.target, join(trace.target, name))
            if trace.junctions.count < 40, let destination = destination(ofLink: next) {
                trace.junctions.append(directory)
                if destination.utf8.first == UInt8(ascii: "/") { trace.target = "/" }
                rest = components(of: destination)[...] + rest
                continue
            }
            trace.target = next
            guard !rest.isEmpty, (try? FileStatus(path: next).kind) == .directory else {
                trace.junctions.append(directory)
                break
            }
            trace.passages.append(next)
        }
        return trace
    }

    private static func components(of path: String) -> [String] {
        path.unicodeScalars.split(separator: "/").map(String.init)
    }

    private static func destination(ofLink path: String) -> String? {
        var target = [CChar](repeating: 0, count: Int(PATH_MAX) + 1)
        return readlink(path.cString, &target, Int(PATH_MAX)) > 0 ? String(systemString: target) : nil
    }
}
