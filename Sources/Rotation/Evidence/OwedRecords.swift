import Messages

/// Records that an earlier run has read from a followed file, and has not delivered.
package struct OwedRecords {
    package enum Finding<Found> {
        case found(Found)
        case gone
        /// The records may still exist, but cannot be read now.
        case outOfReach(reason: String)
        /// A file has to be unpacked first.
        case pending
    }

    private static let mostTries = 20
    /// The greatest number of files with unrelated names that are searched.
    private static let mostStrangers = 64

    let name: String
    /// Stands for the file as it was when the records were read. Only the caller can check the records themselves.
    private var mark: Mark
    private let bookmark: Bookmark?

    /// - Parameters:
    ///   - end: The offset at which the records end.
    ///   - modified: When the file had last been written, or 0 if that is not known.
    ///   - beginning: As in a `Mark`.
    ///   - bookmark: What the earlier run remembers of the name.
    package init(under name: String, endingAt end: Int, modified: Int, beginning: Int, bookmark: Bookmark?) {
        (self.name, self.bookmark) = (name, bookmark)
        mark = Mark(.open, node: 0, created: nil, size: end, modified: modified)
        (mark.tail, mark.beginning) = (0..<end, beginning)
    }

    /// - Parameters:
    ///   - open: The files that are worth trying first, because they are open already.
    ///   - mayLoseDirectory: Whether the files count as deleted if their directory is gone.
    ///   - reading: Returns the records if the content has them.
    func find<Found>(
        among open: [Content], patterns: [String]?, mayLoseDirectory: Bool, after earlier: Survey, contents: Contents,
        reading: (Content) -> Found?
    ) -> Finding<Found> {
        if let found = open.lazy.compactMap(reading).first { return .found(found) }
        var survey = earlier.next()
        if mayLoseDirectory, survey.isMissing(Path.parent(of: name)) { return .gone }
        for _ in 0..<Self.mostTries {
            let files = Neighbourhood(of: name, patterns: patterns ?? bookmark?.patterns ?? [], in: survey)
            let (surprises, current) = (contents.surprises, survey.file(at: name))
            let finding = find(in: files, current: current, contents: contents, reading: reading)
            if case .found = finding { return finding }
            if case .pending = finding { return finding }
            // A rotation during the search may have hidden the file.
            survey = survey.next()
            if contents.surprises == surprises, files.isUnchanged(in: survey), survey.file(at: name)?.id == current?.id
            {
                return finding
            }
        }
        return .outOfReach(reason: "the log is rotated faster than its files can be opened")
    }

    private func find<Found>(
        in files: Neighbourhood, current: FileFacts?, contents: Contents, reading: (Content) -> Found?
    ) -> Finding<Found> {
        var problem: String?
        func search(_ candidates: [FileFacts], isLikely: Bool) -> Finding<Found>? {
            for file in candidates where mayHoldRecords(file) {
                guard contents.beginning(of: file).value?.suits(mark) != false else { continue }
                switch contents.content(of: file) {
                case .seen(let content): if let found = reading(content) { return .found(found) }
                case .pending: return .pending
                case .cannotUnpack(let reason) where isLikely:
                    problem =
                        problem ?? "\(file.path) cannot be unpacked: \(reason); \(Loss.outlook(forPacked: file.path))"
                case .unreadable(let error) where isLikely || error.isTemporary:
                    problem = problem ?? "\(file.path) cannot be read: \(error)"
                case .cannotUnpack, .unreadable: break
                }
            }
            return nil
        }
        // The file that was written next after the records is most likely theirs.
        let rotations = Neighbour.oldestFirst(files.named).map(\.facts)
        let likely =
            rotations.filter { $0.latestWrite >= mark.modified }
            + rotations.reversed().filter { $0.latestWrite < mark.modified }
        if let finding = search([current].compactMap { $0 } + likely, isLikely: true) ?? search(
            renamedFiles(in: files), isLikely: true)
            ?? search(strangers(in: files), isLikely: false)
        {
            return finding
        }
        if case .failure(let error) = files.survey.listing(of: Path.parent(of: name)), name != "-" {
            problem = problem ?? "the directory cannot be listed: \(error)"
        }
        if let error = files.problem { problem = problem ?? "the directory cannot be listed: \(error)" }
        if current == nil, !Path.isAbsolute(name) {
            problem = problem ?? "the file is not here; run the job from the directory where it ran before"
        }
        return problem.map { .outOfReach(reason: $0) } ?? .gone
    }

    /// A compressed file that is older than the records cannot hold them.
    private func mayHoldRecords(_ file: FileFacts) -> Bool {
        let isRecent = file.latestWrite >= mark.modified || file.isCreated(after: mark.modified - 1)
        return isRecent || !file.isNamedAsArchive && file.size >= mark.size
    }

    private func renamedFiles(in files: Neighbourhood) -> [FileFacts] {
        guard let bookmark else { return [] }
        return (bookmark.marks + bookmark.past.filter { $0.standing == .left }).compactMap {
            (files.original(of: $0, lastLook: bookmark.lastLook)
                ?? files.original(of: $0, lastLook: bookmark.lastLook, below: true))?.facts
        }
    }

    private func strangers(in files: Neighbourhood) -> [FileFacts] {
        let alike = files.files(createdAfter: mark.modified - 1, isNameAlike: true)
        let others = files.latestFiles(Self.mostStrangers).filter { mark.beginning != 0 || !$0.facts.isNamedAsArchive }
        return (Neighbour.oldestFirst(alike) + others).filter { $0.name.form != .sidecar }.map(\.facts)
    }
}
