import Libc
import Messages

/// The operations on paths that depend on the file system.
extension Path {
    /// Makes `path` absolute, without following any symbolic link.
    package static func absolute(_ path: String) -> String {
        guard let start = isAbsolute(path) ? "/" : workingDirectory else { return path }
        return components(of: path).filter { $0 != "." }.reduce(start, join)
    }

    private static let workingDirectory: String? = {
        guard let path = getcwd(nil, 0) else { return nil }
        defer { free(path) }
        return String(systemString: path)
    }()

    /// If `path` is a symbolic link, returns the path that it finally leads to. Otherwise returns `path`.
    package static func target(of path: String) -> String {
        (try? FileStatus(path: path, followingLinks: false).kind) == .link ? trace(path).target : path
    }

    /// A new path for a temporary file.
    static func draft(in directory: String) -> String {
        join(directory, draftPrefix + String(UInt64.random(in: 0 ... .max), radix: 36))
    }

    /// The result of resolving a path one component at a time, following symbolic links, for as far as the path exists.
    struct Trace: Equatable {
        /// The directories that hold a link on the way, or the last name that was reached. A new entry in one of them
        /// could change where the path leads.
        var junctions: [String] = []
        /// The directories that the path passes through on the way to its target.
        var passages: [String] = []
        /// The path of every component that was visited, links included.
        var steps: [String] = []
        /// The steps that are symbolic links.
        var links: [String] = []
        var target: String
    }

    /// A trace follows no more links than Linux does, so that it ends even if the links form a loop.
    private static let mostLinks = 40

    static func trace(_ path: String) -> Trace {
        var directories: Set<String> = []
        return trace(path, knowing: &directories)
    }

    /// - Parameter directories: Paths that are known to be directories, and so need not be examined again. The
    ///   directories that this call passes through are added.
    static func trace(_ path: String, knowing directories: inout Set<String>) -> Trace {
        var trace = Trace(target: isAbsolute(path) ? "/" : ".")
        var rest = components(of: path)[...]
        while let name = rest.popFirst() {
            let directory = trace.target
            let next = join(directory, name)
            trace.steps.append(next)
            let kind = directories.contains(next) ? .directory : try? FileStatus(path: next, followingLinks: false).kind
            if kind == .link, trace.links.count < mostLinks, let destination = destination(ofLink: next) {
                trace.links.append(next)
                trace.junctions.append(directory)
                if isAbsolute(destination) { trace.target = "/" }
                rest = components(of: destination)[...] + rest
                continue
            }
            trace.target = next
            guard !rest.isEmpty, kind == .directory else {
                trace.junctions.append(directory)
                break
            }
            trace.passages.append(next)
            directories.insert(next)
        }
        return trace
    }

    private static func destination(ofLink path: String) -> String? {
        var target = [CChar](repeating: 0, count: Int(PATH_MAX) + 1)
        return readlink(path.cString, &target, Int(PATH_MAX)) > 0 ? String(systemString: target) : nil
    }
}
