import Messages
import Records

/// Says where the bytes of a mark are now. Names and times pick the candidates and order them, and content decides.
///
/// An answer holds only if `Contents` has had nothing to unpack on the way to it.
struct Evidence {
    enum Finding {
        /// The file that has the followed name is the one.
        case inLog
        /// - Parameter backups: Other files that hold the same lines, or fewer of them.
        case found(Neighbour, Content, backups: [Neighbour] = [])
        /// The file has been compressed, and holds nothing beyond the mark.
        case finished(Neighbour)
        /// The file is the likeliest one, but its content cannot confirm that now.
        case unconfirmed(Neighbour)
        case unreadable(Neighbour, DiskError)
        case nothing

        var rotation: Neighbour? {
            switch self {
            case .found(let file, _, _), .finished(let file), .unconfirmed(let file): file
            case .inLog, .unreadable, .nothing: nil
            }
        }
    }

    /// What the search that asks knows of a file.
    enum Standing {
        /// Nothing accounts for the file.
        case unknown
        /// The file is old or a backup, and none of it has been read under this name.
        case passed
        /// The file has been read, or is being read under this name or another.
        case taken
    }

    private typealias Match = (file: Neighbour, content: Content)

    /// How many beginnings are asked for at once, and how many files are tried that nothing speaks for.
    private static let mostPendingBeginnings = 16
    private static let mostLookalikes = 64
    /// Even a zip file of one empty member with a long name has fewer bytes.
    private static let largestEmptyArchive = 1024

    let files: Neighbourhood
    let contents: Contents
    let lastLook: Int
    let standing: (Neighbour) -> Standing
    /// Whether a path is followed in its own right.
    let isFollowed: (String) -> Bool

    /// Finds the file that holds the rest of a mark.
    /// - Parameters:
    ///   - log: The file that has the followed name, unless that file is spoken for.
    ///   - firstBytes: The beginning of the mark's file, if this run has read it.
    func rest(of mark: Mark, log: GrowingFile?, firstBytes: [UInt8] = []) -> Finding {
        let hasSameInode = log.map { mark.isIn($0.identity, lastLook: lastLook) } == true
        guard mark.knowsContent else { return hasSameInode ? .inLog : findBlindly(mark) }
        let bearingLog = (try? log?.content.bears(mark)) == true ? log : nil
        if hasSameInode, bearingLog != nil, !mark.isShort { return .inLog }
        if !hasSameInode, let finding = confirm(files.original(of: mark, lastLook: lastLook), mark) { return finding }

        let unknown = unknownRotations
        if !hasSameInode || bearingLog == nil, let archive = unknown.first(where: { isFinished($0.facts, at: mark) }) {
            return .finished(archive)
        }
        // When logrotate compresses the copy of a truncated log, the result gets the time of the log, which is too early.
        let likely =
            unknown.filter { $0.facts.latestWrite >= mark.modified }
            + unknown.filter { $0.facts.latestWrite < mark.modified }
        let pending = contents.pendingAnswers
        var matches = chain(of: mark, among: likely)
        let isCertain = hasSameInode && bearingLog != nil || matches.contains { files.isProven($0.file.name) }
        if !isCertain, contents.pendingAnswers == pending {
            let original = hasSameInode ? nil : files.original(of: mark, lastLook: lastLook, below: true)
            if let finding = confirm(original, mark) { return finding }
            matches = chain(of: mark, among: strangers(for: mark, longerThan: matches.last), after: matches)
        }
        if let bearingLog, isSameLog(bearingLog, despite: matches, at: mark) { return .inLog }
        if let finding = choose(among: matches, for: mark) { return finding }
        guard contents.pendingAnswers == pending else { return .nothing }
        let finding = hasSameInode ? earlyCopy(of: mark, among: unknown, firstBytes: firstBytes) : nil
        return finding ?? choose(among: chain(of: mark, among: passedCandidates(for: mark)), for: mark)
            ?? problem(among: likely + strangers(for: mark, longerThan: nil).filter(\.name.beginsAsLog), to: mark)
    }

    /// Checks a file that has the inode of a mark, and lies elsewhere.
    func rest(of mark: Mark, in moved: FileFacts) -> Finding {
        let file = Neighbour(facts: moved, name: RotationName("", of: ""))
        guard standing(file) != .taken, let content = try? contents.raw(moved), content.agrees(with: mark) else {
            return .nothing
        }
        return .found(file, content)
    }

    /// Where a file that is still open has gone. It may have been compressed and removed.
    func place(of file: GrowingFile) -> Neighbour? {
        var mark = file.mark(.open)
        mark.offset = mark.tail.upperBound
        if let original = files.original(of: mark, lastLook: lastLook) { return original }
        switch mark.knowsContent && file.form == .plain ? rest(of: mark, log: nil) : .nothing {
        case .found(let found, let content, _) where content.size == file.size: return found
        case .finished(let found): return found
        default: return files.original(of: mark, lastLook: lastLook, below: true) ?? emptyArchive(for: file)
        }
    }

    /// An empty file has no bytes by which to find it, but any new archive of nothing can stand for it.
    private func emptyArchive(for file: GrowingFile) -> Neighbour? {
        guard file.form == .plain, file.size == 0, !file.hasUnread else { return nil }
        return unknownRotations.first {
            $0.facts.isNamedAsArchive && $0.facts.size <= Self.largestEmptyArchive
                && contents.content(of: $0.facts).value?.size == 0 && contents.isPacked($0.facts)
        }
    }

    /// Finds the file into which a finished or passed file has been compressed or copied.
    /// - Returns: The file, and its content unless the file is known to hold no more than before.
    func copy(of mark: Mark) -> (file: Neighbour, content: Content?)? {
        let isOverwritten = files.namedOriginal(of: mark, lastLook: lastLook) != nil
        let unknown = unknownRotations
        for file in unknown.filter({ $0.facts.hasTime(mark.modified) })
            + unknown.filter({ !$0.facts.hasTime(mark.modified) })
        {
            let facts = file.facts
            if mark.isUnchanged(facts) || isUnpackedForm(facts, of: mark), !mark.knowsContent,
                facts.latestWrite == facts.modified
            {
                return (file, nil)
            }
            // A later rotation may have the same text, so only a file counts whose time is that of a copy.
            let isArchiveWithOwnTime = facts.isNamedAsArchive && facts.modified >= facts.created ?? .min
            let mayHaveLateLines = facts.isNamedAsArchive && mark.standing == .left && !mark.isShort
            guard mark.knowsContent,
                facts.modified <= mark.modified || isArchiveWithOwnTime || mayHaveLateLines || isOverwritten
            else { continue }
            if isFinished(facts, at: mark) { return (file, nil) }
            switch contents.beginning(of: facts) {
            case .seen(let beginning) where beginning.suits(mark):
                if mark.beginning != 0, facts.modified == mark.modified, contents.isPacked(facts),
                    mark.standing != .left || mark.offset == mark.size
                {
                    return (file, nil)
                }
                if let content = content(of: facts, bearing: mark) { return (file, content) }
            case .cannotUnpack where facts.hasTime(mark.modified), .unreadable where facts.hasTime(mark.modified):
                return (file, nil)
            case .pending where facts.hasTime(mark.modified): return nil
            default: break
            }
        }
        return nil
    }

    /// Unpacking makes a new plain file with the old time of its archive. A new rotation has been written since the last
    /// look instead.
    private func isUnpackedForm(_ file: FileFacts, of mark: Mark) -> Bool {
        !file.isNamedAsArchive && file.isCreated(after: lastLook) && file.modified == mark.modified
            && mark.modified < lastLook
    }

    /// A plain file that has the bytes of a mark and more, although nothing else speaks for that file.
    func lookalike(of mark: Mark) -> Neighbour? {
        files.latestFiles(Self.mostLookalikes).first { file in
            file.facts.size > mark.tail.upperBound && !file.facts.isNamedAsArchive && standing(file) != .taken
                && !isFollowed(file.facts.path) && (try? contents.raw(file.facts).bears(mark)) == true
        }
    }

    /// Whether an archive has a plain form beside it, which counts instead. A plain file of other content is a leftover.
    func hasPlainForm(_ file: Neighbour) -> Bool {
        guard let plain = files.plainForm(of: file.facts) else { return false }
        guard !file.facts.hasTime(plain.modified), let beginning = contents.beginning(of: file.facts).value else {
            return true
        }
        return contents.beginning(of: plain).value?.bytes.starts(with: beginning.bytes) != false
    }

    // MARK: Candidates

    /// Only its inode can lead to a file of which nothing is known. A damaged file that has been replaced by a sound one
    /// keeps only its name.
    private func findBlindly(_ mark: Mark) -> Finding {
        let found =
            files.original(of: mark, lastLook: lastLook) ?? files.original(of: mark, lastLook: lastLook, below: true)
            ?? files.named.first { Path.lastName(of: $0.facts.path) == mark.fileName && standing($0) == .unknown }
        return found.flatMap { standing($0) == .taken ? nil : .unconfirmed($0) } ?? .nothing
    }

    private var unknownRotations: [Neighbour] {
        Neighbour.oldestFirst(
            files.named.filter { files.isRotation($0.name) && standing($0) == .unknown && !hasPlainForm($0) })
    }

    /// The new files without the name of a rotation that could be the rest of a log.
    /// - Parameter best: A file that is known to have the bytes. Only a longer one is then of interest.
    private func strangers(for mark: Mark, longerThan best: Match?) -> [Neighbour] {
        let new = files.files(createdAfter: lastLook, isNameAlike: mark.isShort).filter { file in
            let (name, facts) = (file.name, file.facts)
            guard !files.isRotation(name), name.form != .sidecar, !name.isOfNeighbour, standing(file) == .unknown,
                !hasPlainForm(file)
            else {
                return false
            }
            if name.beginsAsLog || name.form == .conventional {
                return facts.isNamedAsArchive || facts.size >= mark.tail.upperBound
            }
            // A plain file that holds what was read and no more is most likely somebody's copy of pace's output.
            let isLongEnough =
                facts.isNamedAsArchive
                ? best == nil && mark.beginning != 0 : facts.size > best?.content.size ?? mark.tail.upperBound
            return isLongEnough && !isFollowed(facts.path)
        }
        let ordered = Neighbour.oldestFirst(new)
        return ordered.filter(\.name.beginsAsLog) + ordered.filter { !$0.name.beginsAsLog }
    }

    /// A run that begins between the copying of a log and its truncation takes the copy for a backup.
    private func passedCandidates(for mark: Mark) -> [Neighbour] {
        let recent = files.named.filter {
            standing($0) == .passed && ($0.facts.latestWrite >= mark.modified || mark.size > mark.offset)
        }
        return Neighbour.oldestFirst(recent).suffix(2).reversed()
    }

    // MARK: Content

    /// Returns `nil` unless the file that a mark was set in is still there, and may still have the mark's bytes.
    private func confirm(_ original: Neighbour?, _ mark: Mark) -> Finding? {
        guard let original, standing(original) != .taken else { return nil }
        if mark.standing == .overdue { return .unconfirmed(original) }
        if let content = content(of: original.facts, bearing: mark) { return .found(original, content) }
        if case .pending = contents.content(of: original.facts) { return .nothing }
        let finding = problem(among: [original], to: mark)
        return if case .nothing = finding { nil } else { finding }
    }

    private func content(of file: FileFacts, bearing mark: Mark) -> Content? {
        guard contents.beginning(of: file).value?.suits(mark) == true, let content = contents.content(of: file).value
        else {
            return nil
        }
        return (try? content.bears(mark)) == true ? content : nil
    }

    /// The first candidate that has the bytes of a mark, and the later ones that differ from it only in their length.
    private func chain(of mark: Mark, among candidates: [Neighbour], after earlier: [Match] = []) -> [Match] {
        var matches = earlier
        let pending = contents.pendingAnswers
        for file in candidates where contents.pendingAnswers < pending + Self.mostPendingBeginnings {
            // Only one file at a time is unpacked whole.
            let isWaiting = contents.pendingAnswers > pending
            guard contents.beginning(of: file.facts).value != nil, !isWaiting else { continue }
            let longest = matches.max { $0.content.size < $1.content.size }
            if let content = content(of: file.facts, bearing: mark),
                longest.map({ $0.content.begins(with: content) || content.begins(with: $0.content) }) != false
            {
                matches.append((file, content))
            } else if file.name.pattern == matches.last?.file.name.pattern {
                // This is the next rotation, and the other candidates are later still.
                break
            }
        }
        return matches
    }

    /// The longest match wins. Successive rotations can begin with the same few bytes, so those are not rivals.
    private func choose(among matches: [Match], for mark: Mark) -> Finding? {
        guard let first = matches.first else { return nil }
        let rivals =
            [first] + matches.dropFirst().filter { !mark.isShort || $0.file.name.pattern != first.file.name.pattern }
        let best = rivals.reduce(first) { $1.content.size > $0.content.size ? $1 : $0 }
        // Two rotations of one size and with the same bytes were written one after the other.
        let backups = rivals.filter {
            $0.content.size < best.content.size || $0.file.name.pattern != best.file.name.pattern
        }
        return .found(best.file, best.content, backups: backups.map(\.file))
    }

    /// Decides the case in which the file that has the name holds the bytes that were read. It is then the same log, and
    /// the matches are its backups, with two exceptions. A new log may have begun with the same text as the old one. Or
    /// the bytes are so few that the log may have got them again after it was copied and truncated.
    private func isSameLog(_ log: GrowingFile, despite matches: [Match], at mark: Mark) -> Bool {
        guard let first = matches.first else { return true }
        guard matches.allSatisfy({ log.content.begins(with: $0.content) }) else { return false }
        guard mark.isIn(log.identity, lastLook: lastLook) else {
            return first.file.facts.modified > log.identity.created ?? .min
        }
        let wasWrittenSinceCopy = log.modified >= min(first.file.facts.created ?? .max, first.file.facts.modified)
        return !wasWrittenSinceCopy || matches.contains { $0.content.holdsSomethingNew(after: mark.offset) }
    }

    /// The copy of a truncated log, if lines were added between the copying and the truncation, and the mark knows them.
    private func earlyCopy(of mark: Mark, among candidates: [Neighbour], firstBytes: [UInt8]) -> Finding? {
        for file in candidates.reversed() where min(file.facts.created ?? .max, file.facts.modified) <= mark.modified {
            guard let beginning = contents.beginning(of: file.facts).value, !beginning.bytes.isEmpty,
                beginning.isComplete
                    ? mark.beginning != 0 && beginning.suits(mark) : firstBytes.starts(with: beginning.bytes),
                let content = contents.content(of: file.facts).value, content.size < mark.tail.upperBound
            else { continue }
            return .found(file, content)
        }
        return nil
    }

    /// The first candidate whose content cannot be had, and which may thus be the one.
    private func problem(among candidates: [Neighbour], to mark: Mark) -> Finding {
        for file in candidates {
            let beginning = contents.beginning(of: file.facts)
            if case .unreadable(let error) = beginning { return .unreadable(file, error) }
            guard beginning.value?.suits(mark) != false else { continue }
            if case .cannotUnpack = contents.content(of: file.facts) { return .unconfirmed(file) }
        }
        return .nothing
    }

    /// A gzip file ends with the size of its content (RFC 1952). If the file also has the time of the mark, it shows
    /// without being unpacked that it holds exactly what has been read.
    private func isFinished(_ file: FileFacts, at mark: Mark) -> Bool {
        let isReadToEnd = mark.offset == mark.size || mark.standing == .passed
        guard isReadToEnd, file.modified == mark.modified, file.isNamedAsArchive, file.size > 4,
            let raw = try? contents.raw(file), raw.beginning.bytes.starts(with: [0x1F, 0x8B]),
            let trailer = try? raw.file.bytes(in: file.size - 4..<file.size)
        else { return false }
        return trailer.reversed().reduce(0) { $0 << 8 | Int($1) } == mark.size
    }
}
