import Messages

/// The files that pace itself writes. They never count as logs or rotations, or pace would read its own output for ever.
package struct OwnFiles {
    package struct Paths {
        /// The state and the file of statistics, which are replaced as a whole.
        package var replaced: [String] = []
        /// The files of results and of undelivered records, which somebody may rotate.
        package var appended: [String] = []

        package init() {}
    }

    private let disk: any Disk
    private var identities: Set<FileID>
    private var places: [(directory: FileID, name: String, mayBeRotated: Bool)] = []

    init(_ paths: Paths, in survey: Survey) {
        disk = survey.disk
        identities = Set(disk.standardOutputs)
        for given in paths.replaced + paths.appended {
            if let file = try? survey.facts(of: given).get() { identities.insert(file.id) }
            for path in Set([given, disk.target(of: given)]) {
                guard let directory = try? survey.facts(of: Path.parent(of: path)).get() else { continue }
                places.append((directory.id, Path.lastName(of: path), paths.appended.contains(given)))
            }
        }
    }

    func contains(_ file: FileFacts) -> Bool {
        let name = Path.lastName(of: file.path)
        if identities.contains(file.id) || name.utf8.starts(with: Path.draftPrefix.utf8) { return true }
        return places.contains { own in
            // The hidden files of a state begin with a dot and its name.
            let isDerived =
                name == own.name || name.utf8.starts(with: ".\(own.name).".utf8)
                || own.mayBeRotated && name.utf8.starts(with: own.name.utf8)
                    && RotationName(name, of: own.name).form == .conventional
            return isDerived && own.directory == (try? disk.facts(of: Path.parent(of: file.path)).id)
        }
    }
}
