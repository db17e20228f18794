import Messages
import Platform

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

    package func contains(_ path: String) -> Bool {
        let target = Path.target(of: path)
        let name = Path.lastName(of: target)
        guard name == draft || name == ids || name.hasPrefix(resultsPrefix) || name.hasPrefix(recordsPrefix) else {
            return false
        }
        return (try? FileStatus(path: Path.parent(of: target)).identity) == (try? FileStatus(path: directory).identity)
    }
}
