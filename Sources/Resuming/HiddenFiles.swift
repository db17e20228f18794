import Messages
import Platform
import Records

/// The names of the files that lie beside a state.
package struct HiddenFiles {
    let directory: String
    private let prefix: String

    package init(ofState path: String) {
        let target = Path.target(of: path)
        directory = Path.parent(of: target)
        prefix = ".\(Path.lastName(of: target))."
    }

    /// The file that is about to replace the state.
    var draft: String { prefix + "new" }
    var ids: String { prefix + "ids" }
    /// A number follows each of these.
    var resultsPrefix: String { prefix + "results." }
    var recordsPrefix: String { prefix + "records." }

    /// The path of the socket on which a run of the job listens. A digest stands for a name that would be too long.
    package var socketPath: String {
        let name = prefix + "socket"
        let fits = name.utf8.count <= Socket.longestName
        return Path.entry(fits ? name : "\(Path.draftPrefix)\(Digest(name.systemBytes).value).socket", in: directory)
    }

    package func contains(_ path: String) -> Bool {
        let target = Path.target(of: path)
        let name = Path.lastName(of: target)
        guard
            [draft, ids, Path.lastName(of: socketPath)].contains(name) || name.hasPrefix(resultsPrefix)
                || name.hasPrefix(recordsPrefix)
        else {
            return false
        }
        return (try? FileStatus(path: Path.parent(of: target)).identity) == (try? FileStatus(path: directory).identity)
    }
}
