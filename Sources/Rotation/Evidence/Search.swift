import Messages
import Records

/// Works out the files with which a followed name goes on: the rest of each file that it has begun, the rotations that
/// came later, and what to remember of the other files. Resuming a job, recovering from a truncation and counting unread
/// bytes are all this search. It changes nothing, so its result can be discarded if the disk has changed meanwhile.
struct Search {
    /// What a followed name knows when the search begins.
    struct Subject {
        /// The marks in it are those whose files are not open.
        var bookmark: Bookmark
        /// The open files that are still to be read, in order, and those that have been left.
        var queue: [GrowingFile] = []
        var formers: [GrowingFile] = []
        /// The files that have taken the name and are not in the queue yet, oldest first.
        var arrivals: [GrowingFile] = []
        /// The file that has the name now.
        var current: GrowingFile?
        /// How many files have had the name without being opened.
        var missed = 0
        var role = FollowedName.Role.named
        /// Whether the file that was left last is to be opened, so that a late write to it is seen.
        var awaitsLateWrites = false
    }

    /// What the other followed names mean for a search.
    struct Others {
        var holds: (FileID) -> Bool = { _ in false }
        /// Whether another name has a mark for a file that it has finished with.
        var remembers: (FileFacts) -> Bool = { _ in false }
        var isFollowed: (String) -> Bool = { _ in false }
        /// The file of a mark, if that file has another followed name now.
        var renamed: (Mark) -> FileFacts? = { _ in nil }
    }

    /// The files to read, in order. The arrivals are among them, and have yet to be adopted.
    private(set) var queue: [GrowingFile] = []
    /// The files that have been left and are open again.
    private(set) var reopened: [GrowingFile] = []
    private(set) var relocations: [(file: GrowingFile, place: Neighbour)] = []
    /// Whether reading goes on exactly where it stood, so that a record which has been begun is completed.
    private(set) var isSeamless = true
    /// Whether a file that was being read has lost the name or its content.
    private(set) var hasLeftLog = false
    private(set) var losses: [Loss] = []
    /// Why the search has no result: a file that may hold unread lines cannot be read now.
    private(set) var problem: (subject: String, error: DiskError)?
    private(set) var past: PastFiles
    private(set) var files: Neighbourhood

    private let subject: Subject
    private let others: Others
    private let contents: Contents
    private var taken: Set<FileID>
    private var unbegun: [GrowingFile] = []
    /// The rotation in which the oldest unfinished file has been found.
    private var anchor: Neighbour?
    /// The marks whose files have not been found, and which know nothing of their content.
    private var blindMarks: [Mark] = []
    private var hasGap = false
    private var isLogRotated: Bool

    init(for subject: Subject, in files: Neighbourhood, contents: Contents, among others: Others) {
        (self.subject, self.files, self.contents, self.others) = (subject, files, contents, others)
        taken = Set((subject.queue + subject.formers + subject.arrivals).map(\.id))
        past = PastFiles(subject.bookmark)
        isLogRotated = subject.role.log == nil
        let pending = contents.pendingAnswers
        findPastFiles()
        guard contents.pendingAnswers == pending else { return }
        for mark in subject.bookmark.marks { find(mark, of: nil) }
        for file in subject.queue { file.restarted == nil ? keep(file) : recover(file) }
        for file in subject.formers where file.form == .plain { follow(file) }
        let arrivals = subject.arrivals.filter { arrival in
            !(queue + unbegun).contains { $0.content.file === arrival.content.file }
        }
        .filter { $0.id == subject.current?.id || isOwn($0) }
        guard contents.pendingAnswers == pending, problem == nil else { return }
        unbegun += arrivals
        let later = subject.role.log == nil ? findLaterRotations() : []
        if let error = files.problem, error.isTemporary || !blindMarks.isEmpty || hasGap {
            problem = problem ?? ("its directory cannot be listed", error)
        }
        assignBlindMarks(hasNewRotation: !later.isEmpty)
        if subject.role.log == nil, subject.missed > later.count { losses.append(.missed) }
        queue += merge(later.compactMap { $0 })
    }

    private var lastLook: Int { subject.bookmark.lastLook }

    private var evidence: Evidence { evidence(heeding: others) }

    /// - Parameter spared: Files that count as free although this search has them.
    private func evidence(heeding others: Others, sparing spared: [GrowingFile] = []) -> Evidence {
        let taken = spared.isEmpty ? taken : taken.subtracting(spared.map(\.id) + relocations.map(\.place.facts.id))
        return Evidence(
            files: files, contents: contents, lastLook: lastLook,
            standing: { [taken, past, others, isForRotationName = subject.role.log != nil, lastLook] file in
                guard !taken.contains(file.facts.id), !others.holds(file.facts.id) else { return .taken }
                // The name of a rotation remembers nothing of the other rotations of its log.
                if isForRotationName { return file.facts.isCreated(after: lastLook) ? .unknown : .passed }
                return past.standing(of: file.facts)
            }, isFollowed: others.isFollowed)
    }

    // MARK: Files that have marks

    private mutating func findPastFiles() {
        let vanished = past.update(from: files, contents: contents)
        // Whatever has taken the place of a file that could not be unpacked is still to be read.
        let overdue = subject.bookmark.marks.filter { $0.standing == .overdue }.map(\.node)
        for mark in vanished where !overdue.contains(mark.node) {
            guard let (file, content) = evidence(heeding: Others()).copy(of: mark) else { continue }
            past.noteCopy(of: mark, in: file.facts, isPacked: content == nil || contents.isPacked(file.facts))
            if let content, mark.standing == .left, content.size > mark.offset, !others.holds(file.facts.id) {
                reopen(file, content, at: mark)
            }
        }
        let left = past.left(in: files)
        for (mark, file) in left where !taken.contains(file.facts.id) && !others.holds(file.facts.id) {
            guard file.facts.size > mark.offset || subject.awaitsLateWrites && mark == left.last?.mark,
                let content = try? contents.raw(file.facts), content.agrees(with: mark)
            else { continue }
            reopen(file, content, at: mark)
        }
    }

    private mutating func reopen(_ file: Neighbour, _ content: Content, at mark: Mark) {
        if let opened = open(file, content, at: mark.offset) { reopened.append(opened) }
    }

    /// Keeps an open file that still has its bytes.
    private mutating func keep(_ file: GrowingFile) {
        if file.id == subject.current?.id { noteFoundInLog(isBegun: file.isBegun) } else { follow(file) }
        if file.isBegun || file.overdueMark != nil { queue.append(file) } else { unbegun.append(file) }
    }

    /// Looks where an open file has gone. That teaches a pattern, and keeps its compressed form from being read as well.
    private mutating func follow(_ file: GrowingFile) {
        guard let place = evidence.place(of: file) else { return }
        relocations.append((file, place))
        if anchor == nil, file.isBegun, !subject.formers.contains(where: { $0 === file }) { anchor = place }
        take(place)
    }

    /// Follows a file that has lost the name before it was adopted, unless another name has that file or its compressed form.
    private mutating func isOwn(_ arrival: GrowingFile) -> Bool {
        let forms = [arrival.identity, evidence(heeding: Others()).place(of: arrival)?.facts].compactMap { $0 }
        guard subject.role.log == nil, !forms.contains(where: { others.holds($0.id) || others.remembers($0) }) else {
            return false
        }
        follow(arrival)
        return true
    }

    private mutating func recover(_ file: GrowingFile) {
        if case let mark = file.mark(.open), mark.knowsContent { find(mark, of: file) }
        guard let restarted = file.restarted else { return }
        if restarted.id != subject.current?.id { follow(restarted) }
        unbegun.append(restarted)
    }

    /// - Parameter truncated: The file of the mark, if this run has seen it being truncated.
    private mutating func find(_ mark: Mark, of truncated: GrowingFile?) {
        if truncated == nil, let file = arrival(with: mark) {
            hasLeftLog = true
            return keep(file)
        }
        if isReadFromCopy(mark), (try? subject.current?.content.bears(mark)) != true { return }
        let log = freeLog(for: mark)
        // A search that comes between the copying of a log and its truncation takes the copy for a rotation.
        let evidence = evidence(heeding: others, sparing: mark.offset == 0 ? queue + unbegun : [])
        var finding = evidence.rest(of: mark, log: log, firstBytes: truncated?.content.beginning.bytes ?? [])
        if case .nothing = finding, let moved = others.renamed(mark) { finding = evidence.rest(of: mark, in: moved) }
        var found: GrowingFile?
        switch finding {
        case .inLog where truncated == nil:
            found = log.flatMap { open(nil, $0.content, at: mark.offset) }
            if mark.knowsContent { noteFoundInLog(isBegun: found?.isBegun == true) }
        case .found(let file, _, _) where taken.contains(file.facts.id),
            .unconfirmed(let file) where taken.contains(file.facts.id):
            break
        case .found(let file, let content, let backups):
            found = open(file, content, at: min(mark.offset, content.size))
            for backup in backups { past.note(Mark(.backup, on: backup.facts)) }
        case .finished(let file):
            take(file)
            past.note(Mark(.passed, on: file.facts))
        case .unconfirmed(let file):
            found = open(file)
            if found?.form == .packed, mark.knowsContent || mark.standing == .overdue { found?.overdueMark = mark }
        case .unreadable(let file, let error):
            problem = problem ?? ("\(file.facts.path) cannot be read", error)
        case .nothing, .inLog:
            noteMissing(mark, isTruncated: truncated != nil)
        }
        if let truncated, truncated === subject.queue.first, truncated.isBegun {
            isSeamless = found?.offset == mark.offset
        }
        if mark.standing == .open, mark.knowsContent, unbegun.isEmpty { anchor = anchor ?? finding.rotation }
        hasLeftLog = hasLeftLog || mark.standing == .open && (found == nil || finding.rotation != nil)
        guard let found else { return }
        if found.form != .packed, case let lost = mark.size - max(found.size, mark.offset), lost > 0, mark.knowsContent
        {
            losses.append(.truncated(bytes: lost))
        }
        if found.isBegun || found.overdueMark != nil { queue.append(found) } else { unbegun.append(found) }
    }

    /// The file of a mark, if that file has lost the name just after it was opened.
    private mutating func arrival(with mark: Mark) -> GrowingFile? {
        let arrival = subject.arrivals.first { $0 !== subject.current && mark.isIn($0.identity, lastLook: lastLook) }
        guard mark.standing == .open, let content = arrival?.content, content.agrees(with: mark) else { return nil }
        return open(nil, content, at: mark.offset)
    }

    /// The file that has the name, unless another mark or another name has a better claim to that file.
    private func freeLog(for mark: Mark) -> GrowingFile? {
        guard let log = subject.current, mark.standing == .open, !others.holds(log.id),
            !(queue + unbegun).contains(where: { $0.id == log.id })
        else { return nil }
        let isInLog = { (mark: Mark) in mark.isIn(log.identity, lastLook: lastLook) }
        return isInLog(mark) || !subject.bookmark.marks.contains(where: isInLog) ? log : nil
    }

    private mutating func noteFoundInLog(isBegun: Bool) {
        let isOldest =
            unbegun.isEmpty && queue.allSatisfy { $0.overdueMark != nil } && !hasGap && blindMarks.isEmpty
            && !hasLeftLog
        if isBegun || isOldest && subject.missed == 0 { isLogRotated = false }
    }

    private mutating func noteMissing(_ mark: Mark, isTruncated: Bool) {
        guard mark.knowsContent || mark.standing == .overdue else { return blindMarks.append(mark) }
        hasGap = hasGap || mark.standing == .open || files.problem != nil
        let lookalike = mark.standing == .open ? evidence.lookalike(of: mark) : nil
        if isTruncated {
            // Whatever was written after the last read and before the truncation is unknown, and may be nothing.
            if mark.size > mark.offset { losses.append(.truncated(bytes: mark.size - mark.offset)) }
        } else if subject.role.isLoss(mark, isNameInUse: subject.current != nil) {
            losses.append(.gone(fileName: mark.fileName))
        }
        if let lookalike { losses.append(.lookalike(path: lookalike.facts.path)) }
    }

    /// Whether the bytes of a mark, none of which had been read, have been read from a copy instead.
    private func isReadFromCopy(_ mark: Mark) -> Bool {
        let copies = subject.formers.map { $0.mark(.open) } + subject.bookmark.past.filter { $0.offset > 0 }
        return mark.offset == 0 && mark.knowsContent
            && copies.contains {
                $0.node != mark.node && $0.tail == mark.tail && $0.digest == mark.digest && $0.modified >= mark.modified
            }
    }

    /// A file of which nothing is known is taken to be the oldest new rotation, if there is one.
    private mutating func assignBlindMarks(hasNewRotation: Bool) {
        for mark in blindMarks where !hasNewRotation && subject.role.isLoss(mark, isNameInUse: subject.current != nil) {
            losses.insert(.gone(fileName: nil), at: 0)
        }
    }

    // MARK: Later rotations

    /// - Returns: An entry for each new rotation. It is `nil` for one that is empty.
    private mutating func findLaterRotations() -> [GrowingFile?] {
        let evidence = evidence
        // The predecessors of a file that has come since the last look were written after that look.
        let lastWrite =
            subject.bookmark.marks.first { $0.standing == .open }?.modified ?? subject.queue.first?.modified
            ?? (subject.current?.identity.isCreated(after: lastLook) == true ? lastLook : nil)
        let sorting = RotationSorting(
            bookmark: subject.bookmark, evidence: evidence, anchor: anchor, isLogRotated: isLogRotated,
            hasGap: hasGap || !blindMarks.isEmpty, lastWrite: lastWrite,
            logs: (queue + unbegun).filter { $0.form != .packed }.map(\.content), isReadElsewhere: others.remembers)
        losses += sorting.doubtful.map { .doubtful(path: $0.facts.path) }
        past.pass(sorting.old + sorting.doubtful, besideLog: subject.current?.content, contents: contents)
        return sorting.later.map { rotation in
            guard rotation.facts.size > 0 else {
                past.note(Mark(.passed, on: rotation.facts))
                return nil
            }
            let file = open(rotation, teaching: false)
            file?.needsMark = false
            return file
        }
    }

    /// The file that has the name comes last.
    private func merge(_ later: [GrowingFile]) -> [GrowingFile] {
        let moved = Dictionary(relocations.map { (ObjectIdentifier($0.file), $0.place) }) { $1 }
        let earlier = unbegun.filter { $0.id != subject.current?.id }.merging(later, after: anchor) { file in
            moved[ObjectIdentifier(file)] ?? file.rotationName.map { Neighbour(facts: file.identity, name: $0) }
        }
        return earlier + unbegun.filter { $0.id == subject.current?.id }
    }

    // MARK: Beginning

    private mutating func take(_ file: Neighbour, teaching: Bool = true) {
        taken.insert(file.facts.id)
        guard teaching, file.name.hasNumber, file.name.form != .sidecar, subject.role.log == nil else { return }
        files = files.adding(file.name.patterns(isPacked: contents.isPacked(file.facts)))
    }

    /// Opens a file that is not to be unpacked before its turn.
    private mutating func open(_ file: Neighbour, teaching: Bool = true) -> GrowingFile? {
        do {
            let raw = try contents.raw(file.facts)
            let opened = try GrowingFile(
                raw, form: Contents.isPacked(raw) ? .packed : .plain, as: file, isText: contents.isText)
            opened.isCompared = false
            take(file, teaching: teaching)
            return opened
        } catch {
            problem = problem ?? ("\(file.facts.path) cannot be read", error)
            return nil
        }
    }

    /// - Parameter file: Is `nil` for the file that has the name.
    private mutating func open(_ file: Neighbour?, _ content: Content, at offset: Int) -> GrowingFile? {
        do {
            let isUnpacked = file.map { contents.isPacked($0.facts) } == true
            let opened = try GrowingFile(
                content, form: isUnpacked ? .unpacked : .plain, as: file, isText: contents.isText)
            try opened.skip(to: offset)
            opened.isCompared = file == nil
            file.map { take($0) }
            return opened
        } catch {
            problem = problem ?? ("\(file?.facts.path ?? "the file") cannot be read", error)
            return nil
        }
    }
}
