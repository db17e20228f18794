import Messages
import Platform
import Resuming

/// Finds the file that a spot of a bookmark lies in, wherever a rotation has put that file.
///
/// Equal content alone is weak evidence, because many logs open with the same banner. So a file must also be named
/// like a rotation, have the spot's inode, or have been created since the last run, as a copy has.
struct SpotSearch {
    enum Finding {
        case file(GrowingFile)
        /// The file has been compressed, and holds nothing beyond the spot.
        case readAndCompressed(Sibling)
        /// - Parameter lookalike: A file that has the right content, but no other sign of being the spot's file.
        case nothing(lookalike: Sibling?)
    }

    private static let mostLookalikes = 64

    let spot: Bookmark.Spot
    let surroundings: Surroundings
    /// The files in which other spots have been found.
    let taken: Set<FileStatus.Identity>

    private var rotations: Rotations { surroundings.rotations }

    /// - Throws: `StillUnpacking`, or a `Failure` if a file that could be the right one cannot be read.
    func find() throws -> Finding {
        if spot.isLeft { return try findLeftFile() ?? .nothing(lookalike: nil) }
        let found =
            if spot.standing == .overdue {
                try firstToOpen(among: [originalFile].compactMap { $0 } + namedWithSameTime.filter(surroundings.isNew))
            } else if spot.isAtStart {
                try findUnbegunFile()
            } else {
                try findBegunFile()
            }
        if let found { return found }
        if let error = rotations.listingError { throw Failure("its directory cannot be listed: \(error)") }
        guard spot.standing == .open, !spot.isAtStart else { return .nothing(lookalike: nil) }

        // A file that holds what was read and no more is most likely somebody's copy of pace's output.
        let longer = (rotations.named + rotations.others).filter {
            $0.status.size > spot.tail.upperBound && !$0.isCompressed && isFree($0)
        }
        if let found = try firstMatch(among: longer.filter(surroundings.isNew)) { return found }
        return .nothing(lookalike: longer.prefix(Self.mostLookalikes).first { (try? openIfItMatches($0)) != nil })
    }

    /// A file that has been read to its end is not worth unpacking.
    private func findLeftFile() throws -> Finding? {
        if let original = originalFile, isFree(original) {
            if original.isCompressed { return .readAndCompressed(original) }
            if let found = try firstMatch(among: [original]) { return found }
        }
        guard !namedWithSameTime.contains(where: \.isCompressed) else { return finishedArchive }
        return try firstMatch(among: conventional.filter { !$0.isCompressed && $0.status.size == spot.size })
    }

    private func findUnbegunFile() throws -> Finding? {
        if let found = try firstToOpen(among: [originalFile].compactMap { $0 }) { return found }
        let backdated = rotations.backdatedArchive(ofFileWrittenAt: spot.modified)
        if let backdated, isFree(backdated) {
            // If an empty file has grown instead, its compressed form is found as a later rotation.
            if spot.size == 0 { return .readAndCompressed(backdated) }
            if let file = try openIfItMatches(backdated), file.isPacked || file.knownSize == spot.size {
                return .file(file)
            }
        }
        return try firstToOpen(
            among: rotations.archives(writtenSince: spot.modified).filter { $0.path != backdated?.path })
    }

    private func findBegunFile() throws -> Finding? {
        if let original = originalFile, original.path != rotations.current?.path {
            if let found = try firstMatch(among: [original]) { return found }
        }
        if let found = try findWhileLogMatches() ?? finishedArchive { return found }
        let archives = rotations.archives(writtenSince: spot.modified)
        let copies = conventional.reversed().filter { file in
            let isRecentArchive =
                file.possibleTimes.upperBound >= spot.modified && archives.contains { $0.path == file.path }
            return file.isCompressed ? isRecentArchive : isCopyMadeForTruncation(file)
        }
        let backdated = [rotations.backdatedArchive(ofFileWrittenAt: spot.modified)].compactMap { $0 }
        // A file that is older than the spot can hold only such bytes as were already known to be there.
        let others = conventional.filter {
            !$0.isCompressed && ($0.status.modified >= spot.modified || spot.size > spot.offset)
        }
        let sameNode = [rotations.file(withNode: spot.node)].compactMap { $0 }.filter { !$0.isCompressed }
        return try firstMatch(among: copies + sameNode + backdated + others)
    }

    /// Decides the case in which the file that has the name now holds the bytes that were read. It is then the same log,
    /// with two exceptions. The old log may have been compressed, and a new one begun with the same text. Or the bytes
    /// are so few that the log may have got them again after it was copied and truncated.
    private func findWhileLogMatches() throws -> Finding? {
        guard let current = rotations.current, isFree(current), let log = try openIfItMatches(current) else {
            return nil
        }
        if let created = current.created, surroundings.isNew(current) {
            let predecessors = rotations.archives(writtenSince: spot.modified).filter { $0.status.modified <= created }
            if let found = try firstMatch(among: predecessors) { return found }
        }
        guard spot.tail.upperBound < GrowingFile.openingSize else { return .file(log) }
        let copies = try conventional.reversed().filter { isFree($0) && isCopyMadeForTruncation($0) }
            .compactMap(openIfItMatches)
        guard let copy = copies.first, !log.hasOnlyBackups(in: copies, at: spot) else { return .file(log) }
        return .file(copy)
    }

    // MARK: Candidates

    private func isFree(_ file: Sibling) -> Bool { !taken.contains(file.status.identity) }

    private var originalFile: Sibling? {
        rotations.file(withNode: spot.node).flatMap { file in
            let isRelated = file.rotation != nil || file.path == rotations.current?.path
            return file.isOriginal(of: spot, lastRun: surroundings.lastRun, isRelated: isRelated) ? file : nil
        }
    }

    private var conventional: [Sibling] { rotations.named.filter { $0.rotation?.scheme.isConventional == true } }

    private var namedWithSameTime: [Sibling] {
        rotations.named.reversed().filter { isFree($0) && $0.possibleTimes.contains(spot.modified) }
    }

    /// A gzip file shows without being unpacked that it holds exactly what was read up to the spot.
    private var finishedArchive: Finding? {
        namedWithSameTime.first {
            (spot.isLeft || surroundings.isNew($0)) && $0.sizeBeforeGzip.map(Int.init) == spot.offset
        }.map(Finding.readAndCompressed)
    }

    /// Whether a file was made since the last run, and the log was written afterwards.
    private func isCopyMadeForTruncation(_ file: Sibling) -> Bool {
        let wasLogWrittenLater =
            rotations.current?.status.modified ?? .max >= min(file.created ?? .max, file.status.modified)
        return file.created ?? file.status.modified >= surroundings.lastRun
            && file.possibleTimes.upperBound >= spot.modified && wasLogWrittenLater
    }

    // MARK: Opening

    private func firstMatch(among files: [Sibling]) throws -> Finding? {
        for sibling in files where isFree(sibling) {
            if let file = try openIfItMatches(sibling) { return .file(file) }
        }
        return nil
    }

    /// For a spot that content cannot confirm now.
    private func firstToOpen(among files: [Sibling]) throws -> Finding? {
        guard let sibling = files.first(where: isFree) else { return nil }
        return .file(try surroundings.open(sibling))
    }

    /// A file that cannot be unpacked counts as a match, and becomes overdue. Otherwise its lines could be lost.
    private func openIfItMatches(_ sibling: Sibling) throws -> GrowingFile? {
        guard sibling.isCompressed || sibling.status.size >= spot.tail.upperBound else { return nil }
        do {
            let file = try sibling.open(isText: surroundings.isText)
            guard case .success(let content) = try file.unpacked(by: surroundings.unpacker) else {
                file.overdueSpot = spot
                return file
            }
            return try content.bears(spot) ? content : nil
        } catch let error as SystemError {
            // A log directory holds many files of other users, so an unreadable file is usually passed over. The search
            // fails only if resources are short, or if the file is likely to hold unread records of the log.
            let isRelated = sibling.rotation != nil || sibling.path == rotations.current?.path
            let isLikely = sibling.node == spot.node || isRelated && sibling.possibleTimes.upperBound >= spot.modified
            let mayHoldUnreadRecords = isLikely && !spot.isLeft
            guard error.isShortage || mayHoldUnreadRecords else { return nil }
            throw Failure("\(sibling.path) cannot be read: \(error)")
        }
    }
}

/// What a search for the files of one name goes by.
struct Surroundings {
    let rotations: Rotations
    /// When the files were last followed. For a truncation within a run, it is when the truncated file was opened.
    let lastRun: Int
    let unpacker: Unpacker
    let isText: Bool

    /// Whether a file has been created since the last run.
    func isNew(_ file: Sibling) -> Bool { file.created ?? .min >= lastRun }

    func open(_ file: Sibling) throws(Failure) -> GrowingFile {
        try naming("\(file.path) cannot be read") { try file.open(isText: isText) }
    }
}
