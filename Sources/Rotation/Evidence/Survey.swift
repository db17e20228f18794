import Messages
import Records

/// The names in one directory, sorted so that each of a thousand followed names finds its rotations at once.
struct Listing {
    let names: [String]
    /// The names that may be those of directories.
    let folders: [String]

    init(_ entries: [DirectoryEntry]) {
        names = entries.map(\.name).sorted { $0.utf8.lexicographicallyPrecedes($1.utf8) }
        folders = entries.filter(\.mayBeDirectory).map(\.name)
    }

    /// `web10` does not count as beginning with `web1`.
    func names(beginningWith prefix: String) -> [String] {
        let first = names.countOfLeading { $0.utf8.lexicographicallyPrecedes(prefix.utf8) }
        let endsInNumber = prefix.utf8.last?.isDigit == true
        return names[first...].prefix { $0.utf8.starts(with: prefix.utf8) }
            .filter { !endsInNumber || $0.utf8.dropFirst(prefix.utf8.count).first?.isDigit != true }
    }
}

/// One look at the disk. Each question is put to the disk once, so all who share a survey see the same files.
final class Survey {
    let disk: any Disk
    /// Every file that the survey has not seen was created later than this.
    let time: Int
    private let ownPaths: OwnFiles.Paths
    private(set) lazy var ownFiles = OwnFiles(ownPaths, in: self)
    private var facts: [String: Result<FileFacts, DiskError>] = [:]
    private var listings: [String: Result<Listing, DiskError>] = [:]
    private var regularFiles: [String: [FileFacts]] = [:]
    private var filesByNode: [String: [Int: [FileFacts]]] = [:]
    /// The listings of this and earlier surveys that hold for as long as their directories keep these facts.
    private var lasting: [String: (directory: FileFacts, listing: Listing)]

    init(of disk: any Disk, ownFiles: OwnFiles.Paths, after earlier: Survey? = nil) {
        self.disk = disk
        ownPaths = ownFiles
        time = disk.fileTime
        lasting = earlier?.lasting ?? [:]
    }

    /// A fresh look, which lists only those directories again that have changed.
    func next() -> Survey { Survey(of: disk, ownFiles: ownPaths, after: self) }

    func facts(of path: String) -> Result<FileFacts, DiskError> {
        if let known = facts[path] { return known }
        let result = Result { () throws(DiskError) in try disk.facts(of: path) }
        facts[path] = result
        return result
    }

    /// The regular file at a path, unless it is one that pace writes.
    func file(at path: String) -> FileFacts? {
        guard case .success(let file) = facts(of: path), file.kind == .regular else { return nil }
        return ownFiles.contains(file) ? nil : file
    }

    /// Whether it is certain that nothing has this path.
    func isMissing(_ path: String) -> Bool {
        if case .failure(let error) = facts(of: path) { error.kind == .missing } else { false }
    }

    func isDirectory(_ path: String) -> Bool { (try? facts(of: path).get().kind) == .directory }

    func listing(of directory: String) -> Result<Listing, DiskError> {
        if let known = listings[directory] { return known }
        let earlier = lasting.removeValue(forKey: directory)
        let result = Result { () throws(DiskError) -> Listing in
            let now = try facts(of: directory).get()
            let listing = earlier?.directory == now ? earlier!.listing : Listing(try disk.entries(in: directory))
            // A second change within the same tick of the file clock would leave the directory's time as it is.
            if now.latestWrite <= time { lasting[directory] = (now, listing) }
            return listing
        }
        listings[directory] = result
        return result
    }

    /// The directories directly below a directory.
    func folders(in directory: String) -> [String] {
        ((try? listing(of: directory).get().folders) ?? []).filter { isDirectory(Path.entry($0, in: directory)) }
    }

    /// All regular files in a directory, the one that was created last first.
    func files(in directory: String) -> [FileFacts] {
        if let known = regularFiles[directory] { return known }
        let names = (try? listing(of: directory).get().names) ?? []
        let files = names.compactMap { file(at: Path.entry($0, in: directory)) }
            .sorted { $0.created ?? $0.latestWrite > $1.created ?? $1.latestWrite }
        regularFiles[directory] = files
        return files
    }

    func files(withNode node: Int, in directory: String) -> [FileFacts] {
        if filesByNode[directory] == nil {
            filesByNode[directory] = Dictionary(grouping: files(in: directory), by: \.id.node)
        }
        return filesByNode[directory]?[node] ?? []
    }
}
