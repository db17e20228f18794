import Messages
import Platform
import Resuming

/// The files with which a followed name goes on from a bookmark.
struct Resumption {
    /// A spot whose file cannot be found.
    struct Gap {
        let spot: Bookmark.Spot
        /// A file that has the right content, but no other sign of being the spot's file.
        let lookalike: Sibling?
    }

    /// The files to read, in order, and each at the place where its unread part begins.
    private(set) var files: [GrowingFile] = []
    /// The files that were read to their ends. Only a late write could make one worth reading again.
    private(set) var formers: [GrowingFile] = []
    /// The spots of the files that were read to their ends and have been compressed.
    private(set) var closedSpots: [Bookmark.Spot] = []
    private(set) var gaps: [Gap] = []
    /// The files that are not read, because nothing but the number inside their names makes them rotations.
    private(set) var unproven: [Sibling] = []

    private let surroundings: Surroundings
    /// The files in which spots were found, by the index of the spot.
    private var found: [Int: Sibling] = [:]
    /// The files of which nothing has been read. They come after the others, in the order in which they were written.
    private var unbegun: [GrowingFile] = []

    /// - Throws: `StillUnpacking`, or a `Failure` if a file that may hold unread records cannot be read now.
    init(from bookmark: Bookmark, in surroundings: Surroundings, takesLaterFiles: Bool) throws {
        self.surroundings = surroundings
        // The spots of unfinished files are located first, because unread records depend on those spots.
        let spots = bookmark.spots.enumerated()
        for (index, spot) in spots.filter({ !$0.element.isLeft }) + spots.filter(\.element.isLeft) {
            try locate(spot, at: index)
        }
        let current = surroundings.rotations.current
        let isStillInCurrentFile = files.contains { $0.identity == current?.status.identity }
        let goesOn = takesLaterFiles && !isStillInCurrentFile
        if goesOn { try addLaterRotations(after: bookmark) }
        if unbegun.isEmpty, isStillInCurrentFile || files.isEmpty { try addRestoredFiles(of: bookmark) }
        files += unbegun.sorted { $0.origin?.recency ?? (0, 0) < $1.origin?.recency ?? (0, 0) }
        // The current file is opened with the others, because it may lose the name at any moment. If it cannot be
        // opened, the follower of the name tries again and reports the reason.
        if goesOn, let file = try? current?.open(isText: surroundings.isText) { files.append(file) }
    }

    private var taken: Set<FileStatus.Identity> { Set(found.values.map(\.status.identity)) }

    private mutating func locate(_ spot: Bookmark.Spot, at index: Int) throws {
        switch try SpotSearch(spot: spot, surroundings: surroundings, taken: taken).find() {
        case .file(let file):
            found[index] = file.origin
            try place(file, at: spot)
        case .readAndCompressed(let archive):
            found[index] = archive
            var spot = spot
            spot.standing = .left
            spot.node = archive.node
            closedSpots.append(spot)
        case .nothing where spot.isLeft:
            let isCompressed = surroundings.rotations.named.contains { $0.possibleTimes.contains(spot.modified) }
            if isCompressed { closedSpots.append(spot) }
        case .nothing(let lookalike):
            gaps.append(Gap(spot: spot, lookalike: lookalike))
        }
    }

    private mutating func place(_ file: GrowingFile, at spot: Bookmark.Spot) throws(Failure) {
        let isCurrent = file.identity == surroundings.rotations.current?.status.identity
        if spot.standing == .overdue { file.overdueSpot = spot }
        guard file.overdueSpot == nil else { return files.append(file) }
        guard !spot.isAtStart else {
            // The current file is added in any case, after all the others.
            if isCurrent { return }
            if spot.isLeft { formers.append(file) } else { unbegun.append(file) }
            return
        }
        try naming(file.origin?.path ?? "") { try file.skip(to: spot.offset) }
        if spot.isLeft, !isCurrent { formers.append(file) } else { files.append(file) }
    }

    /// Adds the files that had the name after the bookmark's files did. No digest of their content exists, so their
    /// names are the only evidence.
    private mutating func addLaterRotations(after bookmark: Bookmark) throws(Failure) {
        let latest = found.filter { bookmark.spots[$0.key].standing != .overdue }.max { $0.key < $1.key }
        let isUnfinished = latest.map { !bookmark.spots[$0.key].isLeft } == true
        let time = min(bookmark.since, isUnfinished ? latest?.value.possibleTimes.upperBound ?? .max : .max)
        let bound = (time, latest?.value.rotation?.rank ?? .max)
        let provenSchemes = Set(found.values.compactMap(\.rotation?.scheme))
        let taken = taken
        for sibling in surroundings.rotations.named.reversed() where !taken.contains(sibling.status.identity) {
            let written = surroundings.isNew(sibling) ? sibling.possibleTimes.upperBound : sibling.status.modified
            guard let rotation = sibling.rotation, (written, rotation.rank) > bound else { continue }
            if rotation.scheme.isSuffix || provenSchemes.contains(rotation.scheme) {
                unbegun.append(try surroundings.open(sibling))
            } else if provenSchemes.isEmpty, rotation.scheme.isConventional, surroundings.isNew(sibling) {
                unproven.append(sibling)
            }
        }
    }

    /// A damaged file that has been replaced by a sound one keeps only its name. That name counts while the log has not
    /// been rotated, because a rotation hands the name to another file.
    private mutating func addRestoredFiles(of bookmark: Bookmark) throws(Failure) {
        for (index, gap) in gaps.enumerated().reversed() {
            let restored = surroundings.rotations.named.first { file in
                Path.lastName(of: file.path) == gap.spot.fileName && !taken.contains(file.status.identity)
                    && !bookmark.spots.contains { $0.isLeft && file.possibleTimes.contains($0.modified) }
            }
            guard let restored else { continue }
            let file = try surroundings.open(restored)
            file.overdueSpot = gap.spot
            files.insert(file, at: 0)
            gaps.remove(at: index)
        }
    }
}
