import Messages
import Platform
import Units

/// The files of one directory, indexed so that each of a thousand followed names finds its own at once.
final class DirectoryListing {
    fileprivate let modified: Int
    private let paths: [String]
    private var rotationsByLog: [[UInt8]: [(path: String, name: RotationName)]] = [:]

    /// All regular files, the latest first.
    private(set) lazy var files: [Sibling] = paths.compactMap { Sibling(path: $0) }.sorted { $0.recency > $1.recency }
    private(set) lazy var filesByNode: [Int: [Sibling]] = Dictionary(grouping: files, by: \.node)

    fileprivate init(of directory: String, modified: Int) throws(SystemError) {
        self.modified = modified
        let names = try FileSystem.names(in: directory)
        paths = names.map { directory == "." && $0 != "-" ? $0 : Path.join(directory, $0) }
        for (name, path) in zip(names, paths) {
            for reading in RotationName.readings(of: name) {
                rotationsByLog[reading.log, default: []].append((path, reading))
            }
        }
    }

    func rotations(of log: String) -> [Sibling] {
        rotationsByLog[log.systemBytes, default: []].compactMap { Sibling(path: $0.path, rotation: $0.name) }
    }
}

/// Lists each directory once, and again only after it has changed.
final class DirectoryCache {
    private var listings: [String: DirectoryListing] = [:]

    func listing(of directory: String) throws(SystemError) -> DirectoryListing {
        let modified = try FileStatus(path: directory).modified
        if let listing = listings[directory], listing.modified == modified { return listing }
        // A second change within the same tick of the file clock would leave the directory's time as it is. So the
        // listing of a directory that has only just changed is not kept.
        let hasJustChanged = abs((WallClock.now - .nanoseconds(modified)) / FileSystem.tickOfClock) <= 1
        let listing = try DirectoryListing(of: directory, modified: modified)
        listings[directory] = hasJustChanged ? nil : listing
        return listing
    }
}
