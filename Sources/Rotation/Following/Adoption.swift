/// Which followed name each file belongs to, as of one moment. Several names can lead to one file, at the same time or
/// one after the other, and each line must be read only once.
struct Claims {
    private var holders: [FileID: Log] = [:]
    private var marksByNode: [Int: [(log: Log, mark: Mark)]] = [:]

    init(of logs: some Sequence<Log>) {
        for log in logs {
            let arrivals = log.bearers.arrivals
            add(log.queue.files.filter { file in !arrivals.contains { $0 === file } }, of: log)
            add(log.memory.marks + log.memory.past + log.queue.formers.map(\.pastMark), of: log)
        }
    }

    /// The log that has a file open, and has yet to finish it.
    func holder(of file: FileID) -> Log? { holders[file] }

    func marks(in file: FileFacts) -> [(log: Log, mark: Mark)] {
        marksByNode[file.id.node]?.filter { $0.mark.isIn(file, lastLook: $0.log.memory.lastLook) } ?? []
    }

    mutating func add(_ files: [GrowingFile], of log: Log) {
        add(files.flatMap { [$0.id, $0.content.file.facts.id] }, of: log)
    }

    mutating func add(_ files: [FileID], of log: Log) {
        for file in files { holders[file] = log }
    }

    mutating func add(_ marks: [Mark], of log: Log) {
        for mark in marks { marksByNode[mark.node, default: []].append((log, mark)) }
    }
}

/// Whether a file that has taken a followed name is to be read under that name, and from where.
enum Adoption {
    /// - Parameter earlierOwner: The log that has read the file as far as the offset.
    case read(from: Int, earlierOwner: (log: Log, mark: Mark)?)
    case readFromEnd
    /// Another log is reading the file, and hands the file over when it has finished.
    case awaitHandover
    /// Another log has yet to find out whether the file is its own.
    case postpone
    /// As things stand, the file has no lines for this name.
    case leave

    /// - Parameter original: The log whose rotations are named as `log` is, if that log is followed.
    init(of file: GrowingFile, by log: Log, rotationOf original: Log?, claims: Claims, jobBegan: Int) {
        let marks = claims.marks(in: file.identity).filter {
            file.content.agrees(with: $0.mark)
        }
        let seeker =
            marks.first { $0.mark.isUnfinished && $0.log !== log }?.log
            ?? original.flatMap { $0.needsSearch || !$0.hasSearched ? $0 : nil }
        let furthest = marks.filter { [.left, .passed].contains($0.mark.standing) }.max {
            $0.mark.offset < $1.mark.offset
        }
        if claims.holder(of: file.id) ?? log !== log {
            self = .awaitHandover
        } else if let seeker {
            self = seeker.phase == .closed ? .leave : .postpone
        } else if log.name.role != .named, Contents.isPacked(file.content) {
            self = .leave
        } else if let furthest, furthest.mark.offset > 0 {
            self = .read(from: furthest.mark.offset, earlierOwner: furthest)
        } else if let original,
            !file.content.hasText || Self.isCopy(file, of: original, marks: marks.map(\.mark), jobBegan: jobBegan)
        {
            self = .leave
        } else if let since = original?.memory.since, marks.isEmpty, file.modified <= since {
            self = .read(from: file.size, earlierOwner: nil)
        } else {
            self =
                log.name.skipsToEnd && !log.hasAdopted ? .readFromEnd : .read(from: file.offset, earlierOwner: furthest)
        }
    }

    /// A short file that was there before the job began may have the same text as the log by chance.
    private static func isCopy(_ file: GrowingFile, of log: Log, marks: [Mark], jobBegan: Int) -> Bool {
        if marks.contains(where: { $0.standing == .backup && $0.isUnchanged(file.identity) }) { return true }
        guard let current = log.queue.files.last, current.identity.created ?? .min <= file.modified else {
            return false
        }
        return current.content.begins(with: file.content)
            && (file.content.beginning.isComplete || file.identity.isCreated(after: jobBegan))
    }
}
