import Messages
import Platform
import Resuming

/// The files with which a followed name goes on from its bookmark.
struct Resumption {
    /// The files to read, in order, and each at the place where its unread part begins.
    private(set) var files: [GrowingFile] = []
    /// The files that were read to their ends. Only a late write could make one worth reading again.
    private(set) var formers: [GrowingFile] = []
    /// What may have been lost, in words for the user.
    private(set) var losses: [String] = []

    private let search: SpotSearch
    /// The files in which spots were found, by the index of the spot.
    private var found: [Int: Sibling] = [:]
    /// The files of which nothing has been read. They come after the others, in the order in which they were written.
    private var unbegun: [(sibling: Sibling, file: GrowingFile)] = []

    /// - Throws: If a file that may hold unread records cannot be read now.
    init(from bookmark: Bookmark, by search: SpotSearch) throws(Failure) {
        self.search = search
        // The spots of unfinished files are located first, because unread records depend on those spots.
        let spots = bookmark.spots.enumerated()
        for (index, spot) in spots.filter({ !$0.element.isLeft }) + spots.filter(\.element.isLeft) {
            try locate(spot, at: index)
        }
        let isStillInCurrentFile = files.contains { $0.identity == search.rotations.current?.status.identity }
        if !isStillInCurrentFile { try addLaterRotations() }
        files += unbegun.sorted { $0.sibling.recency < $1.sibling.recency }.map(\.file)
        // The current file is opened with the others, because it may lose the name at any moment. If it cannot be
        // opened, the follower of the name tries again and reports the reason.
        if !isStillInCurrentFile, let current = try? search.rotations.current?.open(isText: search.isText) {
            files.append(current)
        }
    }

    private var taken: Set<FileStatus.Identity> { Set(found.values.map(\.status.identity)) }

    private mutating func locate(_ spot: Bookmark.Spot, at index: Int) throws(Failure) {
        switch try search.find(spot, besides: taken) {
        case .file(let sibling, let file):
            found[index] = sibling
            let isCurrent = sibling.path == search.rotations.current?.path
            guard !spot.isAtStart else {
                // The current file is added in any case, after all the others.
                if !isCurrent { unbegun.append((sibling, file)) }
                return
            }
            try naming(sibling.path) { try file.skip(to: spot.offset) }
            if spot.isLeft, !isCurrent { formers.append(file) } else { files.append(file) }
        case .readAndCompressed(let sibling):
            found[index] = sibling
        case .nothing where spot.isLeft:
            break
        case .nothing(let lookalike):
            losses.append(
                "the file that the last run was reading is gone or compressed, so any lines that were added to it are lost"
            )
            guard let lookalike else { return }
            losses.append(
                "\(lookalike.path) begins like the missing file, but is older than the last run and not named like a rotated log, so it is not read"
            )
        }
    }

    /// Adds the files that had the name after the bookmark's files did. No digest of their content exists, so their
    /// names are the only evidence.
    private mutating func addLaterRotations() throws(Failure) {
        let latest = found.max { $0.key < $1.key }?.value
        let bound = (search.lastWritten, latest?.rotation?.rank ?? .max)
        let provenSchemes = Set(found.values.compactMap(\.rotation?.scheme))
        let taken = taken
        for sibling in search.rotations.named.reversed()
        where sibling.recency > bound && !taken.contains(sibling.status.identity) {
            guard let scheme = sibling.rotation?.scheme else { continue }
            if !scheme.isSuffix, !provenSchemes.contains(scheme) {
                guard provenSchemes.isEmpty, scheme.isConventional, search.isNew(sibling) else { continue }
                losses.append(
                    "\(sibling.path) may be a rotated copy of this log, but only its name suggests that, so it is not read"
                )
            } else if sibling.isCompressed {
                guard sibling.sizeBeforeGzip != 0 else { continue }
                losses.append(
                    "\(sibling.path) was rotated since the last run, and is not read because it is compressed")
            } else {
                let file = try naming("\(sibling.path) cannot be read") { try sibling.open(isText: search.isText) }
                unbegun.append((sibling, file))
            }
        }
    }
}
