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

    /// The files that count as the spot's file if their content matches, the likeliest first.
    private func likelyFiles(for spot: Bookmark.Spot) -> [Sibling] {
        let sameNode = rotations.file(withNode: spot.node)
        // A file system gives the inode of a removed file to the next new one.
        let original = sameNode.flatMap { $0.created ?? .min > lastRun ? nil : $0 }
        let conventional = rotations.named.filter { $0.rotation?.scheme.isConventional == true }
        if spot.isAtStart { return [original].compactMap { $0 } }
        if spot.isLeft { return [original].compactMap { $0 } + conventional }

        let renamed = original.flatMap { $0.path == rotations.current?.path ? nil : $0 }
        // After copytruncate the log may hold the same bytes again by chance, so a copy comes before the log itself.
        let copies = conventional.reversed().filter(isCopyMadeForTruncation)
        return [renamed].compactMap { $0 } + copies + [rotations.current, sameNode].compactMap { $0 } + conventional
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
