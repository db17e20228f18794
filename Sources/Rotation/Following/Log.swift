import Messages

/// What one read of a followed name has brought.
package enum Reading: Equatable {
    case bytes(Int)
    case nothingYet
    /// The name goes on with another file.
    case endOfFile
    /// This run stops reading here, although the input may grow. An incomplete record is left for a later run.
    case pause
    case end
}

/// One followed name, through growth, rotation and truncation. Every file that has had the name is held open until it
/// has been read, however far the reading lags behind the writer. A log knows nothing of the other followed names.
final class Log {
    enum Phase {
        /// The files of the bookmark have yet to be found.
        case searching
        case reading
        /// Nothing more is read in this run.
        case closed
    }

    private(set) var name: FollowedName
    private(set) var phase = Phase.searching
    /// Its marks are those whose files are not open: all of them at first, and later the overdue ones.
    private(set) var memory: Bookmark
    private(set) var queue = FileQueue()
    private(set) var bearers: NameBearers
    /// Whether a search has to show how the name goes on.
    var needsSearch = true
    /// Whether the next look has to open the name, even if no change to the name has been heard of.
    var needsToOpenName = true
    /// Whether a search has ever succeeded or been skipped in this run, and whether the name has adopted files since.
    private(set) var hasSearched = false
    private(set) var hasAdopted = false
    /// Whether a search, or the file that is next to be read, waits for a file to be unpacked.
    var isAwaitingUnpacking = false
    /// Whether a read is worth trying.
    var hasNews = true
    /// How many of the last bytes read belong to no record yet.
    var heldSize = 0
    /// Whether other files are open than when this was last reset.
    var hasOtherFiles = false
    /// Whether an earlier run has looked at the name.
    private let isResumed: Bool
    /// Whether the user has been told if the name leads nowhere, and why it last could not be opened.
    private var isAnnounced = false
    private var announcedError: DiskError?
    private var messages: [Message] = []
    private let settings: FollowSettings
    /// Whether the name has had another file before the one that is being read.
    private var hasRotated: Bool
    /// Whether the file that was being read has been cut off, and no copy continues it.
    private var hasBrokenOff = false

    init(_ name: FollowedName, from bookmark: Bookmark, jobBegan: Int, settings: FollowSettings) {
        (self.name, memory, self.settings) = (name, bookmark, settings)
        bearers = NameBearers(of: name.operand, isText: settings.isText)
        isResumed = bookmark.since != nil
        hasRotated = bookmark.past.contains { $0.standing == .left || $0.created ?? $0.modified > jobBegan }
    }

    /// Where a later run is to go on.
    var bookmark: Bookmark {
        var bookmark = memory
        bookmark.marks += queue.marks(holdingBack: heldSize)
        var formers = queue.formers
        // Until a search has shown where the last file has gone, that file is a later run's only lead to its successors.
        if queue.files.isEmpty, needsSearch, name.role.log == nil, let last = formers.popLast() {
            bookmark.marks.append(last.mark(.open))
        }
        bookmark.past += formers.map(\.pastMark)
        return bookmark
    }

    /// Whether nothing is left to be read, by this run or a later one.
    var isEmpty: Bool { queue.files.isEmpty && memory.marks.isEmpty }
    var first: GrowingFile? { queue.files.first }
    var place: Place {
        if first?.isBegun == true { return .inside }
        return first?.wasTruncated == true ? .afterTruncation : hasRotated ? .afterRotation : .start
    }

    /// The files whose changes concern this name.
    var watchedFiles: [any OpenFile] {
        (queue.live + (name.role.log == nil ? [] : bearers.arrivals)).map(\.content.file)
    }

    func tell(_ message: Message) { messages.append(message) }
    func report(_ loss: Loss) { tell(.failure("\(name.forMessages): \(loss.description)")) }
    func takeMessages() -> [Message] { exchange(&messages, with: []) }
    func close() { (phase, needsSearch, isAwaitingUnpacking) = (.closed, false, false) }

    /// Tells once that the name leads nowhere, and each time that its file newly cannot be opened.
    func announce() {
        if let error = bearers.error, exchange(&announcedError, with: error) != error, !error.isTemporary {
            let (text, outlook) = ("\(name.forMessages): \(error)", "; waiting until it can be read")
            tell(name.isOnce ? .failure(text) : name.isLate ? .warning(text + outlook) : .notice(text + outlook))
        }
        let isMissing = first == nil && bearers.arrivals.isEmpty && bearers.error == nil
        guard !exchange(&isAnnounced, with: true), isMissing, name.role == .named else { return }
        if !name.isOnce || !isResumed {
            tell(.missing(operand: name.operand, isAwaited: !name.isOnce))
        } else if !hasSearched {
            tell(.warning("\(name.forMessages): its directory is missing; a later run will go on from the same place"))
        }
    }

    // MARK: Changes

    /// Looks for new files and for a truncation, and returns whether there was any.
    @discardableResult
    func look(on disk: any Disk, evenWithoutNews: Bool = false) -> Bool {
        var hasChanged = bearers.look(on: disk, evenWithoutNews: evenWithoutNews) { [queue] id in
            queue.files.contains { $0.id == id }
        }
        needsToOpenName = bearers.error != nil || needsToOpenName && !evenWithoutNews
        if let last = queue.files.last {
            if (try? last.check()) == true { hasChanged = true }
            reportCutOffBytes(of: last)
        }
        if hasChanged { (needsSearch, hasOtherFiles) = (true, true) }
        return hasChanged
    }

    /// Whether lines are known or likely to be missing until a search succeeds.
    var dependsOnSearch: Bool {
        phase == .searching && !memory.marks.isEmpty || bearers.missed > 0
            || queue.files.contains { $0.restarted != nil && $0.content.hasText }
    }

    /// - Parameter current: The file that has the name.
    func subject(current: FileID?) -> Search.Subject {
        let open = queue.files.map { $0.restarted ?? $0 } + bearers.arrivals
        var known = memory
        if phase == .reading { known.marks = [] }
        return Search.Subject(
            bookmark: known, queue: queue.files, formers: queue.formers, arrivals: bearers.arrivals,
            current: open.last { $0.id == current }, missed: bearers.missed, role: name.role,
            awaitsLateWrites: phase == .searching && !name.isOnce)
    }

    /// Takes over the result of a search. The files that have arrived stay out of the queue until they are adopted.
    func apply(_ search: Search, at time: Int) {
        for file in bearers.arrivals where search.hasLeftLog {
            file.wasTruncated = memory.marks.contains {
                $0.offset > 0 && $0.isIn(file.identity, lastLook: memory.lastLook)
            }
        }
        if phase == .searching { memory.marks = [] }
        for (file, place) in search.relocations { file.relocate(to: place) }
        queue.files = search.queue
        queue.addFormers(search.reopened, at: time)
        let open = Set((queue.files + queue.formers).map(\.id.node))
        memory.past = search.past.all.filter { mark in
            !open.contains(mark.node) || bearers.arrivals.contains { $0.id.node == mark.node }
        }
        memory.patterns = name.role.log == nil ? search.files.patterns : []
        if search.files.problem == nil { (memory.since, memory.lastLook) = (memory.since ?? 0, time) }
        for loss in search.losses { report(loss) }
        hasBrokenOff = hasBrokenOff || !search.isSeamless
        hasRotated = hasRotated || search.hasLeftLog
        endSearch()
    }

    /// Goes on without a search, with the files that are open.
    func skipSearch() {
        queue.files = queue.files.map { $0.restarted ?? $0 } + bearers.arrivals
        if bearers.missed > 0, name.role.log == nil { report(.missed) }
        endSearch()
    }

    private func endSearch() {
        (bearers.missed, hasSearched) = (0, true)
        (phase, needsSearch, isAwaitingUnpacking, hasNews, hasOtherFiles) = (.reading, false, false, true, true)
    }

    /// Decides on the files that have arrived.
    /// - Parameter adopt: Returns whether a file is to be read under this name now.
    func adoptArrivals(current: FileID?, by adopt: (GrowingFile) -> Bool) {
        let arrivals = exchange(&bearers.arrivals, with: [])
        for arrival in arrivals {
            // A file that has passed through the name of a rotation is found by the log.
            guard let index = queue.files.lastIndex(where: { $0 === arrival }),
                name.role.log != nil && arrival.id != current || !adopt(arrival)
            else { continue }
            queue.files.remove(at: index)
            if arrival.id == current { bearers.arrivals.append(arrival) }
        }
        hasAdopted = hasAdopted || bearers.arrivals.isEmpty
        for file in queue.files + queue.formers where name.isOnce && file.end == .max && file.form == .plain {
            file.end = (try? file.content.file.measure().size) ?? file.size
        }
    }

    // MARK: Files that change hands

    /// Makes this the name of a rotation of another log, if that log has proven the pattern of the name.
    func becomeRotationIfProven(of other: Log) {
        let rotation = RotationName(Path.lastName(of: name.stored), of: Path.lastName(of: other.name.stored))
        if name.role == .match, other.memory.patterns.contains(rotation.pattern) {
            name.role = .rotation(of: other.name.stored)
        }
    }

    /// Takes over a file that another name has read to its end, and that has this name now.
    func receive(_ file: GrowingFile) -> Bool {
        bearers.refresh()
        guard let index = bearers.arrivals.firstIndex(where: { $0.id == file.id }),
            (try? bearers.arrivals[index].skip(to: file.offset)) != nil
        else { return false }
        let arrival = bearers.arrivals.remove(at: index)
        if name.isOnce { arrival.end = arrival.size }
        queue.files.append(arrival)
        (hasNews, hasOtherFiles) = (true, true)
        return true
    }

    /// Remembers a file as one that another name reads.
    func pass(_ mark: Mark, of id: FileID) {
        hasOtherFiles = queue.removeFormer(id) != nil || hasOtherFiles
        var passed = mark
        passed.standing = .passed
        memory.past = memory.past.filter { $0.node != id.node } + [passed]
    }

    /// Forgets a file of its own past, because that file has the name again.
    func takeBack(_ id: FileID) {
        _ = queue.removeFormer(id)
        memory.past.removeAll { $0.node == id.node }
    }

    func closeIdleFormer() -> Bool {
        guard queue.closeIdleFormer() else { return false }
        tidy()
        return true
    }

    /// Moves the marks of closed files into the memory, and keeps the memory small.
    func tidy() {
        let closed = queue.takeClosed()
        hasOtherFiles = hasOtherFiles || !closed.isEmpty
        memory.past += closed
        PastFiles.trim(&memory, before: queue.files.lazy.filter { !$0.needsMark }.map(\.modified).min() ?? .max)
    }

    // MARK: Reading

    /// Gets the first file ready to be read. It may have to be unpacked, and may turn out to hold nothing new.
    func prepareFirst(with contents: Contents) throws(DiskError) {
        isAwaitingUnpacking = false
        guard let file = first, !file.isCompared else { return }
        if file.form == .packed {
            switch contents.content(ofRaw: file.content) {
            case .seen(let content): try file.unpack(to: content)
            case .pending:
                isAwaitingUnpacking = true
                return
            case .unreadable(let error): throw error
            case .cannotUnpack(let reason):
                memory.marks.append(queue.files.removeFirst().mark(.overdue))
                // This run is not to take the file for a new rotation.
                memory.past.append(Mark(.passed, on: file.identity))
                if queue.files.isEmpty { needsSearch = true }
                return report(.packed(path: file.identity.path, reason: reason, hasState: settings.hasState))
            }
        }
        try queue.compareFirst()
        if queue.files.isEmpty { needsSearch = true }
        tidy()
    }

    /// - Parameter isGivenUp: Whether a file that has lost the name is to be left although no other file has followed.
    /// - Returns: The outcome, and the file that has been left, if one has.
    func read(
        into space: UnsafeMutableRawBufferPointer, on disk: any Disk, isGivenUp: (GrowingFile) -> Bool
    ) throws(DiskError) -> (Reading, left: GrowingFile?) {
        if exchange(&hasBrokenOff, with: false) { return (.endOfFile, nil) }
        if queue.closeExpiredFormers(at: disk.fileTime) { tidy() }
        if queue.returnToFormer(delimiter: settings.delimiter) { return (.endOfFile, nil) }
        guard let file = first else {
            hasNews = false
            return (name.isOnce && !needsSearch ? .pause : .nothingYet, nil)
        }
        // A writer keeps writing to the old file until it is told of the new one. This check comes before the read, so
        // that the read sees everything that the writer put into the old file.
        let hasWriterMovedOn = hasWriterMovedOn(from: file, on: disk) || isGivenUp(file)
        if hasWriterMovedOn { file.end = .max }
        let count = file.offset < file.end || file.isBegun ? try file.read(into: space) : 0
        reportCutOffBytes(of: file)
        if file.restarted != nil {
            (needsSearch, hasNews) = (true, false)
            return (.nothingYet, nil)
        }
        hasNews =
            name.isOnce || hasWriterMovedOn || file.isKnownToHaveMore
            || count > 0 && (file.isRemoved || !queue.formers.isEmpty)
            || file.isRemoved && name.role != .named
        if count > 0 || file.isKnownToHaveMore { return (count > 0 ? .bytes(count) : .nothingYet, nil) }
        guard hasWriterMovedOn else {
            return (name.isOnce && !(file.isRemoved && name.role != .named) ? .pause : .nothingYet, nil)
        }
        // The last file stays open for the search that shows where it has gone.
        let isKeptOpen = (!name.isOnce || queue.files.count == 1) && bearers.error?.kind != .shortage
        let left = queue.leaveFirst(at: disk.fileTime, isKeptOpen: isKeptOpen)
        (hasRotated, hasOtherFiles) = (true, true)
        // The search shows whether a file is waiting for a descriptor, or nothing is left of the name.
        if queue.files.isEmpty { needsSearch = true }
        tidy()
        return (.endOfFile, left)
    }

    private func hasWriterMovedOn(from file: GrowingFile, on disk: any Disk) -> Bool {
        if bearers.isReplaced || file.form != .plain || file.isRemoved && name.role != .named { return true }
        for next in queue.files.dropFirst() {
            if next.form != .plain || min((try? next.content.file.measure().size) ?? 0, next.end) > 0 { return true }
        }
        // The name leads to a file that belongs to another name, or to one that cannot be opened for now.
        if !bearers.arrivals.isEmpty, !needsSearch { return true }
        guard bearers.error?.kind == .shortage, let unopened = try? disk.facts(of: name.operand) else { return false }
        return unopened.size > 0 && unopened.id != file.id
    }

    private func reportCutOffBytes(of file: GrowingFile) {
        if case let count = file.takeLoss(), count > 0 { report(.truncated(bytes: count)) }
    }
}
