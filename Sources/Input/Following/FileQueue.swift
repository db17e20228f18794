import Platform
import Resuming

/// The open files that have had one followed name: those still to be read, in order, and those that have been left.
struct FileQueue {
    static let mostOpenFiles = 64
    private static let mostLeftSpots = 4
    private static let formerLifetime = Duration.seconds(60)

    /// The first file is the one being read.
    private(set) var files: [GrowingFile] = []
    /// The files that were read to their ends and have lost the name, oldest first. They stay open for a while, because
    /// one of several writers may still add to them.
    private var formers: [(file: GrowingFile, leftAt: Duration)] = []
    /// A time since 1970, in nanoseconds. A file of this name is unread if it was written later than this time and has
    /// no spot in the bookmark.
    private var since: Int

    init(since: Int) {
        self.since = since
    }

    var openFiles: [GrowingFile] { files + formers.map(\.file) }
    var hasFormers: Bool { !formers.isEmpty }

    /// Where a later run is to go on.
    /// - Parameter held: How many of the last bytes read belong to no record yet.
    mutating func bookmark(holdingBack held: Int) -> Bookmark {
        // A file of which nothing has been read must count as written after `since`, even if its last write came before
        // the last write to the file being read. So `since` stays just below the time of every such file.
        let times = files.enumerated().map { (index, file) -> Int in
            let isUnbegun = index > 0 || file.offset == 0 && file.isKnownToHaveMore
            return isUnbegun ? file.modified - 1 : file.modified
        }
        since = times.min() ?? since
        let left = formers.suffix(Self.mostLeftSpots).map { $0.file.spot(.left) }
        let open = files.enumerated().map { $1.spot(.open, holdingBack: $0 == 0 ? held : 0) }
        return Bookmark(since: since, spots: left + open)
    }

    mutating func resume(with resumption: Resumption, at now: Duration) {
        files = resumption.files
        formers = resumption.formers.map { ($0, now) }
    }

    func hasYetToRead(_ identity: FileStatus.Identity) -> Bool { files.contains { $0.identity == identity } }

    /// Adds the file that has just taken the name. If it is a former file, reading continues where it stopped there.
    mutating func append(_ file: GrowingFile) {
        let known = formers.firstIndex { $0.file.identity == file.identity }.map { formers.remove(at: $0).file }
        files.append(known ?? file)
    }

    /// Sees that no line comes twice because the first file and another are a log and its backup. This has to be done
    /// before the first file is read. Returns whether that file has been left out.
    mutating func leaveOutBackup() throws(SystemError) -> Bool {
        guard let file = files.first, !exchange(&file.isComparedWithOthers, with: true) else { return false }
        let formers = formers.map(\.file)
        if let log = (files.dropFirst() + formers).first(where: file.isBackup) {
            if log.offset < file.offset { try log.skip(to: file.offset) }
            files.removeFirst()
            return true
        }
        for backup in formers where backup.offset > file.offset && backup.isBackup(of: file) {
            try file.skip(to: backup.offset)
        }
        return false
    }

    /// - Parameter keepingFormers: Whether there are descriptors to spare for the files that have been left.
    mutating func leaveFirst(at now: Duration, keepingFormers: Bool) {
        formers.append((files.removeFirst(), now))
        formers = formers.suffix(keepingFormers ? max(Self.mostOpenFiles - files.count, 0) : 0)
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
    mutating func closeExpiredFormers(at now: Duration) -> Bool {
        let count = formers.count
        formers.removeAll { now - $0.leftAt > Self.formerLifetime && !$0.file.hasUnread }
        return formers.count < count
    }

    /// Closes a former file, at the risk of missing a late write to that file. Returns whether there was one to close.
    mutating func closeOneFormer() -> Bool {
        guard let index = formers.firstIndex(where: { !$0.file.hasUnread }) else { return false }
        formers.remove(at: index)
        return true
    }
}
