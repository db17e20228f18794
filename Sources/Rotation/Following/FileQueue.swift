/// The open files that have had one followed name: those still to be read, in order, and those that have been left.
struct FileQueue {
    private typealias Former = (file: GrowingFile, leftAt: Int)

    private static let mostFormers = 64
    /// For so many nanoseconds after a file was left, a write to that file is still seen.
    static let formerLifetime = 60_000_000_000

    /// The first file is the one being read.
    var files: [GrowingFile] = []
    /// The files that were read to their ends and have lost the name, oldest first. They stay open for a while, because
    /// one of several writers may still add to them.
    private var departed: [Former] = []
    /// The file that was left last, for as long as the next one has to be compared with it.
    private var previous: GrowingFile?
    /// The marks of the files that have been closed since `takeClosed` was last called.
    private var closed: [Mark] = []

    var formers: [GrowingFile] { departed.map(\.file) }
    /// The files that somebody may still write to.
    var live: [GrowingFile] { (files.filter(\.needsMark) + formers).filter { $0.form == .plain } }

    /// - Parameter held: How many of the last bytes read belong to no record yet.
    func marks(holdingBack held: Int) -> [Mark] {
        guard let first = files.first else { return [] }
        return [first.mark(first.overdueMark == nil ? .open : .overdue, holdingBack: held)]
            + files.dropFirst().filter(\.needsMark).map { $0.mark($0.overdueMark == nil ? .open : .overdue) }
    }

    mutating func takeClosed() -> [Mark] { exchange(&closed, with: []) }

    mutating func addFormers(_ files: [GrowingFile], at now: Int) { departed += files.map { ($0, now) } }

    mutating func removeFormer(_ id: FileID) -> GrowingFile? {
        departed.firstIndex { $0.file.id == id }.map { departed.remove(at: $0).file }
    }

    /// Sees that no line comes twice because the first file and another are a log and its backup. If the first file is
    /// the backup, the next one becomes the first.
    mutating func compareFirst() throws(DiskError) {
        let file = files[0]
        file.isCompared = true
        let previous = previous.take()
        let others = files.dropFirst().prefix(1) + files.dropFirst(2).suffix(1) + [previous].compactMap { $0 }
        if let log = others.first(where: file.isBackup) {
            if log.offset < file.offset { try log.skip(to: file.offset) }
            closed.append(files.removeFirst().mark(.backup))
            self.previous = previous
        } else if let previous, previous.offset > file.offset, previous.isBackup(of: file) {
            try file.skip(to: previous.offset)
        }
    }

    /// - Parameter isKeptOpen: Whether a late write to the file is to be waited for.
    mutating func leaveFirst(at now: Int, isKeptOpen: Bool) -> GrowingFile {
        let file = files.removeFirst()
        previous = files.first?.isCompared == false ? file : nil
        departed.append((file, now))
        // Nobody writes to an unpacked file, or to a rotation that others have followed since.
        let isOutOfUse = file.form != .plain || !file.needsMark && files.count > 1
        if !isKeptOpen || isOutOfUse { close { $0.file === file } }
        if departed.count > Self.mostFormers { _ = closeIdleFormer() }
        return file
    }

    /// Switches back to a former file that has been written to again, unless the switch would split a record of the
    /// present file. Returns whether it has switched.
    mutating func returnToFormer(delimiter: [UInt8]) -> Bool {
        guard let index = departed.firstIndex(where: \.file.hasUnread), files.first?.isAtBoundary(delimiter) != false
        else { return false }
        let file = departed.remove(at: index).file
        (file.needsMark, file.isCompared) = (true, true)
        files.insert(file, at: 0)
        return true
    }

    /// Closes the former files that have waited long enough for a late write, and returns whether there were any.
    mutating func closeExpiredFormers(at now: @autoclosure () -> Int) -> Bool {
        !departed.isEmpty && close { [now = now()] in now - $0.leftAt > Self.formerLifetime && !$0.file.hasUnread }
    }

    /// Closes a former file, at the risk of missing a late write to that file. Returns whether there was one to close.
    mutating func closeIdleFormer() -> Bool {
        let chosen = departed.first { !$0.file.hasUnread }?.file
        return close { $0.file === chosen }
    }

    @discardableResult
    private mutating func close(where isToClose: (Former) -> Bool) -> Bool {
        let files = departed.filter(isToClose).map(\.file)
        departed.removeAll { former in files.contains { $0 === former.file } }
        closed += files.map(\.pastMark)
        return !files.isEmpty
    }
}

extension GrowingFile {
    /// The mark of a file that has been read to its end.
    var pastMark: Mark {
        form == .plain && (id == content.file.facts.id || offset < size) ? mark(.left) : Mark(.passed, on: identity)
    }

    /// Whether this file is a copy that was taken of `log`, after which `log` was not truncated. A rotation is named like
    /// such a backup, and may even begin as its successor does.
    fileprivate func isBackup(of log: GrowingFile) -> Bool {
        guard let name = rotationName, log.form != .packed, log.content.begins(with: content) else { return false }
        // The rotations of one log are all named in the same way.
        if let logName = log.rotationName, logName.pattern != name.pattern { return true }
        // A log that has not been written since the copy was made cannot have been truncated.
        if log.rotationName == nil, log.modified < min(identity.created ?? .min, modified) { return true }
        // A rotation and its successor were not in use at the same time.
        let wasLogInUse =
            log.identity.created ?? .min < modified && (log.rotationName == nil || modified <= log.modified)
        return wasLogInUse && content.beginning.isComplete
    }
}
