/// Sorts the files that are named like rotations of a log, and that no mark accounts for.
struct RotationSorting {
    /// The files that have had the name since the last look, oldest first.
    private(set) var later: [Neighbour] = []
    /// The files that may hold such lines, and cannot be shown to.
    private(set) var doubtful: [Neighbour] = []
    private(set) var old: [Neighbour] = []

    private let bookmark: Bookmark
    private let evidence: Evidence
    private let anchor: Neighbour?
    private let lastWrite: Int?

    /// - Parameters:
    ///   - anchor: The rotation in which the rest of the log has been found.
    ///   - isLogRotated: Is `false` if the log is known to be the file that it was at the last look.
    ///   - hasGap: Whether the rest of the log is missing.
    ///   - lastWrite: When the log had last been written at the last look.
    ///   - logs: The content of the files that are to be read in any case.
    init(
        bookmark: Bookmark, evidence: Evidence, anchor: Neighbour?, isLogRotated: Bool, hasGap: Bool, lastWrite: Int?,
        logs: [Content], isReadElsewhere: (FileFacts) -> Bool
    ) {
        (self.bookmark, self.evidence, self.anchor, self.lastWrite) = (bookmark, evidence, anchor, lastWrite)
        let files = evidence.files
        let goesByConvention = files.patterns.isEmpty
        var candidates = files.named
        if isLogRotated, goesByConvention, lastWrite != nil {
            candidates += files.namedInFolders
            if hasGap {
                candidates += files.files(createdAfter: bookmark.lastLook, isNameAlike: true).filter {
                    $0.name.form == .unknown && $0.name.hasNumber
                }
            }
        }
        for file in candidates where evidence.standing(file) == .unknown {
            let serves = goesByConvention ? file.name.form == .conventional : files.isProven(file.name)
            guard isLogRotated, isNew(file), !isReadElsewhere(file.facts) else {
                // A file of a pattern that has only just been proven may have been overwritten, or be another live log.
                let isChanged =
                    isLogRotated && serves && !isSurveyed(file) && bookmark.since != nil
                    && file.facts.modified > bookmark.lastLook && !file.facts.isCreated(after: bookmark.lastLook)
                if isChanged, !evidence.isFollowed(file.facts.path) {
                    doubtful.append(file)
                } else if files.isRotation(file.name), files.plainForm(of: file.facts) == nil {
                    old.append(file)
                }
                continue
            }
            guard !evidence.hasPlainForm(file) else { continue }
            if serves {
                later.append(file)
            } else if goesByConvention || file.name.form == .conventional {
                let isHarmless = evidence.isFollowed(file.facts.path) || isCovered(file, by: logs)
                if !isHarmless { doubtful.append(file) } else if files.isRotation(file.name) { old.append(file) }
            }
        }
        later = Neighbour.oldestFirst(later, after: anchor)
    }

    /// Whether the last look would have set a mark on the file, had the file been there.
    private func isSurveyed(_ file: Neighbour) -> Bool {
        let hasKnownName =
            bookmark.patterns.contains(file.name.pattern) || file.name.form == .conventional && !file.name.isInFolder
        return bookmark.since != nil && hasKnownName
    }

    private func isNew(_ file: Neighbour) -> Bool {
        let facts = file.facts
        if isSurveyed(file), bookmark.since == 0 { return true }
        // Some older files have no marks, so times and names have to help. Compressing such a file can give it a new
        // time, but leaves the date in its name.
        if let anchor, anchor.name.isSortable, anchor.name.pattern == file.name.pattern, facts.isNamedAsArchive,
            facts.modified >= facts.created ?? .min, file.name.label.lexicographicallyPrecedes(anchor.name.label)
        {
            return false
        }
        guard isSurveyed(file), let since = bookmark.since else {
            return facts.isCreated(after: bookmark.lastLook) && facts.latestWrite >= lastWrite ?? bookmark.lastLook
        }
        return facts.modified > since || facts.latestWrite >= since
    }

    /// Whether all the lines of a file are in one of the logs.
    private func isCovered(_ file: Neighbour, by logs: [Content]) -> Bool {
        guard let beginning = evidence.contents.beginning(of: file.facts).value else { return false }
        let alike = logs.filter { $0.beginning.bytes.starts(with: beginning.bytes) }
        guard !beginning.bytes.isEmpty else { return true }
        guard !alike.isEmpty, let content = evidence.contents.content(of: file.facts).value else { return false }
        return alike.contains { $0.begins(with: content) }
    }
}
