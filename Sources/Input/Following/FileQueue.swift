import Platform
import Resuming
import Units

/// The open files that have had one followed name: those still to be read, in order, and those that have been left.
struct FileQueue {
    private typealias Former = (file: GrowingFile, leftAt: Time)

    static let mostOpenFiles = 64
    private static let mostLeftSpots = 4
    static let formerLifetime = Time.seconds(60)

    /// The first file is the one being read.
    private(set) var files: [GrowingFile] = []
    /// The files that were read to their ends and have lost the name, oldest first. They stay open for a while, because
    /// one of several writers may still add to them.
    private var formers: [Former] = []
    /// The spots of the latest files that were read to their ends and have been closed. They show that the compressed
    /// form of such a file holds nothing new.
    private var closedSpots: [Bookmark.Spot] = []
    /// The spots of the files that could not be unpacked, and that are left to a later run.
    private var overdueSpots: [Bookmark.Spot] = []
    /// A time since 1970, in nanoseconds. A file of this name is unread if it was written later than this time and has
    /// no spot in the bookmark.
    private(set) var since: Int

    init(since: Int) {
        self.since = since
    }

    var openFiles: [GrowingFile] { files + formers.map(\.file) }
    var hasFormers: Bool { !formers.isEmpty }
    /// Whether nothing is left to be read, by this run or a later one.
    var isFinished: Bool { files.isEmpty && overdueSpots.isEmpty }

    /// Where a later run is to go on.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    mutating func bookmark(holdingBack held: Int) -> Bookmark {
        // A file of which nothing has been read must count as written after `since`, even if its last write came before
        // the last write to the file being read. So `since` stays just below the time of every such file.
        let times = files.filter { $0.overdueSpot == nil }.enumerated().map {
            $0 > 0 ? $1.modified - 1 : $1.lastTimeRead
        }
        since = times.min() ?? since
        let open = files.enumerated().map { $1.spot(.open, holdingBack: $0 == 0 ? held : 0) }
        return Bookmark(since: since, spots: overdueSpots + leftSpots.suffix(Self.mostLeftSpots) + open)
    }

    private var leftSpots: [Bookmark.Spot] {
        closedSpots + formers.suffix(Self.mostLeftSpots).map { $0.file.spot(.left) }
    }

    mutating func resume(with resumption: Resumption, at now: Time) {
        files = resumption.files
        formers = resumption.formers.map { ($0, now) }
        closedSpots = resumption.closedSpots.sorted { $0.modified < $1.modified }
    }

    mutating func replace(_ file: GrowingFile, with successors: [GrowingFile]) {
        files = files.flatMap { $0 === file ? successors : [$0] }
    }

    func hasYetToRead(_ identity: FileStatus.Identity) -> Bool { files.contains { $0.identity == identity } }

    /// Adds the file that has just taken the name. If it is a former file, reading continues where it stopped there.
    mutating func append(_ file: GrowingFile) {
        files.append(removeFormer(file.identity) ?? file)
    }

    mutating func removeFormer(_ identity: FileStatus.Identity) -> GrowingFile? {
        formers.firstIndex { $0.file.identity == identity }.map { formers.remove(at: $0).file }
    }

    /// Gets the first file ready to be read. It is unpacked if need be, and what has been read of it in another form is
    /// skipped. The file may turn out to hold nothing new, and the next one then becomes the first.
    /// - Returns: The file and the reason, if the file cannot be unpacked and has been left to a later run.
    /// - Throws: `StillUnpacking`, or a `SystemError`.
    mutating func prepareFirst(with unpacker: Unpacker) throws -> (path: String, reason: String)? {
        if files[0].isPacked {
            switch try files[0].unpacked(by: unpacker) {
            case .success(let content):
                files[0] = content
            case .failure(let failure):
                let file = files.removeFirst()
                file.overdueSpot = file.overdueSpot ?? file.spot(.open)
                overdueSpots.append(file.spot(.open))
                return (file.origin?.path ?? "", failure.message)
            }
        }
        let file = files[0]
        file.isPrepared = true
        let spotsOfPlainForm = (closedSpots + formers.map { $0.file.spot(.left) }).filter {
            file.isArchive && file.origin?.possibleTimes.contains($0.modified) == true
        }
        for spot in [file.overdueSpot].compactMap({ $0 }) + spotsOfPlainForm where spot.offset > file.offset {
            if try file.bears(spot) { try file.skip(to: spot.offset) }
        }
        try leaveOutBackup()
        // An unpacked file takes room on the disk, and cannot be written to.
        closeFormers(where: \.file.isArchive)
        return nil
    }

    /// Sees that no line comes twice because the first file and another are a log and its backup.
    private mutating func leaveOutBackup() throws(SystemError) {
        let file = files[0]
        let formers = formers.map(\.file)
        if let log = (files.dropFirst() + formers).first(where: file.isBackup) {
            if log.offset < file.offset { try log.skip(to: file.offset) }
            files.removeFirst()
        } else if let backup = formers.last(where: { $0.offset > file.offset && $0.isBackup(of: file) }) {
            try file.skip(to: backup.offset)
        }
    }

    /// - Parameter keepingFormers: Whether there are descriptors to spare for the files that have been left.
    mutating func leaveFirst(at now: Time, keepingFormers: Bool) {
        formers.append((files.removeFirst(), now))
        let kept = formers.suffix(keepingFormers ? max(Self.mostOpenFiles - files.count, 0) : 0).map(\.file)
        let needsArchives = files.first?.isPrepared == false
        closeFormers { former in !kept.contains { $0 === former.file } || former.file.isArchive && !needsArchives }
    }

    /// Switches back to a former file that has been written to again, unless the switch would split a record of the
    /// present file. Returns whether it switched.
    mutating func returnToFormer(delimiter: [UInt8]) -> Bool {
        guard let index = formers.firstIndex(where: \.file.hasUnread), files.first?.isAtBoundary(delimiter) != false
        else { return false }
        files.insert(formers.remove(at: index).file, at: 0)
        return true
    }

    /// Closes the former files that have waited long enough for a late write, and returns whether there were any.
    mutating func closeExpiredFormers(at now: Time) -> Bool {
        closeFormers { now - $0.leftAt > Self.formerLifetime && !$0.file.hasUnread }
    }

    /// Closes a former file, at the risk of missing a late write to that file. Returns whether there was one to close.
    mutating func closeOneFormer() -> Bool {
        let chosen = formers.first { !$0.file.hasUnread }?.file
        return closeFormers { $0.file === chosen }
    }

    @discardableResult
    private mutating func closeFormers(where isToClose: (Former) -> Bool) -> Bool {
        let closed = formers.filter(isToClose).map(\.file)
        guard !closed.isEmpty else { return false }
        formers.removeAll { former in closed.contains { $0 === former.file } }
        closedSpots = (closedSpots + closed.map { $0.spot(.left) }).suffix(Self.mostLeftSpots)
        return true
    }
}
