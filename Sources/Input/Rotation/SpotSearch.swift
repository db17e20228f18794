import Messages
import Platform
import Resuming

/// Finds the file that a spot of a bookmark lies in, wherever a rotation has put that file.
///
/// Equal content alone is weak evidence, because many logs open with the same banner. So a file must also be named
/// like a rotation, have the spot's inode, or have been created since the last run, as a copy has.
struct SpotSearch {
    enum Finding {
        case file(Sibling, GrowingFile)
        /// The file has been compressed, and holds nothing beyond the spot.
        case readAndCompressed(Sibling)
        /// - Parameter lookalike: A file that has the right content, but no other sign of being the spot's file.
        case nothing(lookalike: Sibling?)
    }

    private static let mostLookalikes = 64

    let rotations: Rotations
    /// When the bookmark's files were last written, as far as the last run knew.
    let lastWritten: Int
    /// When the last run ended.
    let lastRun: Int
    let isText: Bool

    /// - Parameter taken: The files in which other spots have been found.
    /// - Throws: If a file that could be the right one cannot be read.
    func find(_ spot: Bookmark.Spot, besides taken: Set<FileStatus.Identity>) throws(Failure) -> Finding {
        func firstMatch(among files: some Sequence<Sibling>) throws(Failure) -> Finding? {
            for sibling in files where !taken.contains(sibling.status.identity) {
                if let file = try open(sibling, ifItMatches: spot) { return .file(sibling, file) }
            }
            return nil
        }
        if let found = try firstMatch(among: [renamedFile(of: spot)].compactMap { $0 }) { return found }
        if let found = try findWhileLogMatches(spot, besides: taken) { return found }
        if let found = try firstMatch(among: likelyFiles(for: spot)) { return found }
        if let archive = archive(endingAt: spot, besides: taken) { return .readAndCompressed(archive) }
        if spot.isLeft { return .nothing(lookalike: nil) }
        if let error = rotations.listingError { throw Failure("its directory cannot be listed: \(error)") }
        if spot.isAtStart { return .nothing(lookalike: nil) }

        // A file that holds what was read and no more is most likely somebody's copy of pace's output.
        let longer = (rotations.named + rotations.others).filter { $0.status.size > spot.tail.upperBound }
        if let found = try firstMatch(among: longer.filter(isNew)) { return found }
        let lookalike = longer.prefix(Self.mostLookalikes).first {
            !taken.contains($0.status.identity) && (try? open($0, ifItMatches: spot)) != nil
        }
        return .nothing(lookalike: lookalike)
    }

    /// Whether a file has been created since the last run.
    func isNew(_ file: Sibling) -> Bool { file.created ?? .min >= lastRun }

    /// The file that has the spot's inode. A file system gives the inode of a removed file to the next new one, so a
    /// file that is younger than the last run does not count.
    private func originalFile(of spot: Bookmark.Spot) -> Sibling? {
        rotations.file(withNode: spot.node).flatMap { $0.created ?? .min > lastRun ? nil : $0 }
    }

    private func renamedFile(of spot: Bookmark.Spot) -> Sibling? {
        originalFile(of: spot).flatMap { $0.path == rotations.current?.path ? nil : $0 }
    }

    /// Decides the case in which the log itself still has the bytes that were read. It is then the same log, unless the
    /// bytes are so few that it may have got them again after a copy was taken and the log was truncated.
    private func findWhileLogMatches(_ spot: Bookmark.Spot, besides taken: Set<FileStatus.Identity>) throws(Failure)
        -> Finding?
    {
        guard !spot.isAtStart, !spot.isLeft, let current = rotations.current, !taken.contains(current.status.identity),
            let log = try open(current, ifItMatches: spot)
        else { return nil }
        guard spot.tail.upperBound < GrowingFile.openingSize else { return .file(current, log) }
        var copies: [GrowingFile] = []
        for sibling in conventional.reversed()
        where isCopyMadeForTruncation(sibling) && !taken.contains(sibling.status.identity) {
            if let copy = try open(sibling, ifItMatches: spot) { copies.append(copy) }
        }
        guard let copy = copies.first, let sibling = copy.origin, !log.hasOnlyBackups(in: copies, at: spot) else {
            return .file(current, log)
        }
        return .file(sibling, copy)
    }

    private var conventional: [Sibling] { rotations.named.filter { $0.rotation?.scheme.isConventional == true } }

    /// The other files that count as the spot's file if their content matches, the likeliest first.
    private func likelyFiles(for spot: Bookmark.Spot) -> [Sibling] {
        let original = [originalFile(of: spot)].compactMap { $0 }
        if spot.isAtStart { return original }
        if spot.isLeft { return original + conventional }
        let copies = conventional.reversed().filter(isCopyMadeForTruncation)
        return copies + [rotations.file(withNode: spot.node)].compactMap { $0 } + conventional
    }

    /// Whether a file was made since the last run, and the log was written afterwards.
    private func isCopyMadeForTruncation(_ file: Sibling) -> Bool {
        let made = file.created ?? file.status.modified
        return made >= lastRun && file.status.modified >= lastWritten
            && rotations.current?.status.modified ?? .max >= made
    }

    private func open(_ sibling: Sibling, ifItMatches spot: Bookmark.Spot) throws(Failure) -> GrowingFile? {
        guard !sibling.isCompressed, sibling.status.size >= spot.tail.upperBound else { return nil }
        do {
            let file = try sibling.open(isText: isText)
            return try file.bears(spot) ? file : nil
        } catch {
            // A log directory holds many files of other users, so an unreadable file is usually passed over. The search
            // fails only if resources are short, or if the file is likely to hold unread records of the log.
            let isRelated = sibling.rotation != nil || sibling.path == rotations.current?.path
            let isLikely = sibling.node == spot.node || isRelated && sibling.status.modified >= lastWritten
            let mayHoldUnreadRecords = isLikely && !spot.isLeft
            guard error.isShortage || mayHoldUnreadRecords else { return nil }
            throw Failure("\(sibling.path) cannot be read: \(error)")
        }
    }

    /// The compressed rotation whose content is exactly as long as what was read up to the spot.
    private func archive(endingAt spot: Bookmark.Spot, besides taken: Set<FileStatus.Identity>) -> Sibling? {
        // gzip and logrotate keep a file's modification time. If the log was renamed rather than copied, a time after
        // the last run means that the file has grown since that run.
        let wasCopied = rotations.current.map { $0.node == spot.node && !isNew($0) } == true
        return rotations.named.last { file in
            let isRecentEnough = file.status.modified >= lastWritten || spot.isLeft
            let hasNotGrown = wasCopied || file.status.modified <= lastRun
            return !taken.contains(file.status.identity) && isRecentEnough && hasNotGrown
                && file.sizeBeforeGzip == UInt32(truncatingIfNeeded: spot.offset)
        }
    }
}
