import Messages

/// The centre of following. It owns every followed name, decides which name each file belongs to, and in which order
/// the files are read. It looks at files through a `Disk`. For all else it is told an `Event`, and answers with steps.
package final class Follower {
    package enum Event {
        /// The files behind a name may have changed.
        case changed(name: String)
        /// The entries of a watched directory may have changed.
        case directoryChanged
        case unpacked(Unpacking, Unpacking.Outcome)
        /// The bytes of the last read have been framed, and so many belong to no record yet.
        case framed(name: String, heldSize: Int)
        /// The short wait that a step has asked for is over.
        case timeToRetry
    }

    /// Every name in an event or a step is an operand as the user would write it, except for stored names.
    package enum Step {
        case watch(name: String, files: [any OpenFile])
        case watchDirectories([WatchedDirectory])
        case unpack(Unpacking)
        case mark(storedName: String, Bookmark)
        case forget(storedName: String)
        case note(JobTimes)
        case tell(Message)
        /// The name is not followed any more.
        /// - Parameter isStream: Whether the name now leads to something else than a regular file.
        case drop(name: String, isStream: Bool)
        case retrySoon
    }

    /// How often a search is repeated because its log is rotated meanwhile.
    private static let mostTries = 20

    private let contents: Contents
    private var survey: Survey
    /// The logs by their stored names. One that has been closed stays, because it still knows which files are its own.
    private var logs: [String: Log] = [:]
    private let settings: FollowSettings
    private var roster: Roster
    private var report: RosterReport
    private var logsByOperand: [String: Log] = [:]
    private var openCount = 0
    private var order = ReadingOrder()
    private var steps: ArraySlice<Step> = []
    private var needsLookForNames = true
    private var watchedDirectories: [WatchedDirectory] = []
    private var savedTimes: JobTimes?
    /// The logs that have to search now.
    private var due = LogSet()
    /// The logs that wait for a file to be unpacked, for the search of another log, and for some time to pass.
    private var unpacking = LogSet()
    private var postponed = LogSet()
    private var stalled = LogSet()
    /// The logs of which something may have to be saved, watched or told.
    private var changed = LogSet()
    /// The logs whose names lead to files that other logs are still reading.
    private var heirs: [FileID: Log] = [:]
    /// Whether somebody else than a log is waiting for what `contents` has asked for.
    private var isContentsInUse = false

    package init(_ settings: FollowSettings, bookmarks: [String: Bookmark], times: JobTimes?, on disk: any Disk) {
        self.settings = settings
        contents = Contents(on: disk, isText: settings.isText)
        survey = Survey(of: disk, ownFiles: settings.ownFiles)
        roster = Roster(settings, bookmarks: bookmarks, times: times, in: survey)
        report = RosterReport(settings, isFirstRun: times == nil)
        savedTimes = times
    }

    /// Whether files that are not there yet may come to be followed.
    package var awaitsMatches: Bool { !roster.patterns.isEmpty && !settings.isOnce }
    package var isFinished: Bool { openCount == 0 && !needsLookForNames && !awaitsMatches }
    package var isUnpacking: Bool { contents.isWaiting }
    package var names: [String] { Array(logsByOperand.keys) }
    package var hasNameToRead: Bool { !order.isEmpty }
    /// Whether there are several series, which have to take turns.
    package private(set) var readsSideBySide = false

    // MARK: Events and steps

    package func handle(_ event: Event) {
        switch event {
        case .changed(let name):
            guard let log = logsByOperand[name], log.phase != .closed else { return }
            log.look(on: survey.disk)
            log.hasNews = true
            // The name of a rotation may hold a copy that has stopped being one.
            if log.name.role.log != nil, !log.bearers.arrivals.isEmpty { log.needsSearch = true }
            note(log)
        case .directoryChanged:
            needsLookForNames = true
        case .unpacked(let request, let outcome):
            contents.enter(outcome, of: request)
            guard !contents.isWaiting else { return }
            postponed.take().forEach(searchAgain)
            for log in unpacking.take() where log.phase != .closed {
                (log.isAwaitingUnpacking, log.hasNews) = (false, true)
                if !log.needsSearch { prepare(log) }
                note(log)
            }
        case .framed(let name, let heldSize):
            guard let log = logsByOperand[name] else { return }
            log.heldSize = heldSize
            changed.insert(log)
        case .timeToRetry:
            needsLookForNames = needsLookForNames || report.isWorthRetrying
            for log in stalled.take() { searchAgain(log) }
        }
    }

    /// The next thing to do, or `nil` if nothing is to be done before the next event or read.
    /// - Throws: If following cannot begin at all.
    package func nextStep() throws(Failure) -> Step? {
        while steps.isEmpty {
            if needsLookForNames {
                try lookForNames()
            } else if !due.isEmpty {
                search()
            } else {
                for log in changed.take() { publish(log) }
                steps += contents.takeRequests().map(Step.unpack)
                guard steps.isEmpty else { break }
                if !contents.isWaiting, !isContentsInUse { contents.forget() }
                return nil
            }
        }
        return steps.popFirst()
    }

    /// Sees to whatever a change of a log calls for.
    private func note(_ log: Log, isMoved: Bool = false) {
        changed.insert(log)
        guard log.phase != .closed else { return }
        if log.needsSearch, !log.isAwaitingUnpacking { due.insert(log) }
        if log.hasNews || log.isAwaitingUnpacking { order.insert(log, isMoved: isMoved) }
    }

    private func publish(_ log: Log) {
        steps += log.takeMessages().map(Step.tell)
        guard logs[log.name.stored] === log else { return }
        if exchange(&log.hasOtherFiles, with: false), !log.name.isOnce, log.phase != .closed {
            steps.append(.watch(name: log.name.operand, files: log.watchedFiles))
        }
        // A new name is saved before its search, because the job's time of looking moves on.
        guard settings.hasState, log.hasSearched || log.memory.since == nil && log.name.role != .named else { return }
        steps.append(.mark(storedName: log.name.stored, log.bookmark))
        saveTimes()
    }

    private func saveTimes() {
        if settings.hasState, exchange(&savedTimes, with: roster.times) != roster.times {
            steps.append(.note(roster.times))
        }
    }

    // MARK: Names

    private func lookForNames() throws(Failure) {
        needsLookForNames = false
        survey = survey.next()
        let news = roster.look(in: survey, contents: contents) { [logs] in logs[$0]?.memory.patterns }
        steps += try report.messages(about: news, hasPatterns: !roster.patterns.isEmpty).map(Step.tell)
        if report.isWorthRetrying { steps.append(.retrySoon) }
        steps += news.superseded.map(Step.forget)
        for log in logs.values
        where log.name.role != .named && log.phase == .reading && survey.isMissing(log.name.operand) {
            // A file that has been moved away is given up once nobody writes to it, which no notification tells.
            (log.hasNews, log.needsSearch) = (true, log.needsSearch || log.first == nil)
            note(log)
        }
        for (name, bookmark) in news.names {
            let log = Log(name, from: bookmark, jobBegan: roster.times.began, settings: settings)
            (logs[name.stored], logsByOperand[name.operand]) = (log, log)
            openCount += 1
            changed.insert(log)
            due.insert(log)
        }
        if !news.names.isEmpty {
            readsSideBySide = logs.values.contains { $0.name.series != news.names[0].name.series }
        }
        if logs.isEmpty, savedTimes == nil, !roster.patterns.isEmpty { saveTimes() }
        guard exchange(&watchedDirectories, with: news.directories) != news.directories, awaitsMatches else { return }
        // What came into a directory before it was watched brings no event.
        steps.append(.watchDirectories(news.directories))
        needsLookForNames = true
    }

    private func close(_ log: Log, isStream: Bool = false) {
        guard log.phase != .closed else { return }
        log.close()
        openCount -= 1
        order.insert(log)
        changed.insert(log)
        steps.append(.drop(name: log.name.operand, isStream: isStream))
        for other in postponed.take() { searchAgain(other) }
    }

    /// Takes leave of a name whose files are gone.
    private func retire(_ log: Log) {
        close(log)
        (logs[log.name.stored], logsByOperand[log.name.operand]) = (nil, nil)
        roster.remove(log.name)
        if settings.hasState { steps.append(.forget(storedName: log.name.stored)) }
        saveTimes()
        // A file may have taken the name just now, while the roster still counted the name as followed.
        if awaitsMatches, (try? survey.disk.facts(of: log.name.operand)) != nil { needsLookForNames = true }
    }

    // MARK: Searching

    private func searchAgain(_ log: Log) {
        log.needsSearch = true
        note(log)
    }

    private func search() {
        var isShortOfDescriptors = false
        for tries in 1...Self.mostTries where !due.isEmpty {
            let busy = unpacking.all.filter(\.needsSearch).map(\.directory)
            let searchers = due.take().filter { $0.phase != .closed }
            let round = SearchRound(
                of: searchers, among: logs, after: survey, contents: contents, settings: settings,
                times: roster.times, busyDirectories: Set(busy), isLastTry: tries == Self.mostTries)
            survey = round.survey
            heirs.merge(round.heirs) { $1 }
            for (log, outcome) in round.outcomes { take(outcome, of: log) }
            if searchers.contains(where: { !$0.needsSearch }) { postponed.take().forEach(searchAgain) }
            for log in round.affected {
                log.hasNews = true
                note(log)
            }
            isShortOfDescriptors = isShortOfDescriptors || round.isShortOfDescriptors
        }
        guard !stalled.isEmpty else { return }
        guard isShortOfDescriptors, freeDescriptors() else { return steps.append(.retrySoon) }
        for log in stalled.take() { searchAgain(log) }
    }

    private func take(_ outcome: SearchRound.Outcome, of log: Log) {
        changed.insert(log)
        switch outcome {
        case .concluded(let isSpent):
            if isSpent { return retire(log) }
            if log.bearers.isReplaced, log.first == nil { return close(log, isStream: true) }
            log.announce()
            if log.bearers.error?.isTemporary == true { stalled.insert(log) }
            note(log, isMoved: true)
        case .disturbed:
            due.insert(log)
        case .awaitsUnpacking:
            log.isAwaitingUnpacking = true
            unpacking.insert(log)
            order.insert(log)
        case .postponed:
            log.needsSearch = true
            postponed.insert(log)
        case .stalled:
            stalled.insert(log)
        case .lacksDirectory:
            log.announce()
            if log.name.isOnce { close(log) }
        case .failed(let reason):
            fail(log, reason)
        }
    }

    private func fail(_ log: Log, _ reason: String) {
        log.tell(.failure("\(log.name.forMessages): \(reason)"))
        close(log)
    }

    /// Closes a file of each log that waits only for late writes, and returns whether there was any.
    private func freeDescriptors() -> Bool {
        let closers = logs.values.filter { $0.closeIdleFormer() }
        for log in closers { changed.insert(log) }
        return !closers.isEmpty
    }

    // MARK: Reading

    /// The name whose turn it is. Until the next call, `read` and the properties below it are about that name.
    package func nextNameToRead() -> String? {
        while !order.isEmpty {
            guard let log = order.removeNext(), log.phase == .reading else { continue }
            guard log.first?.isCompared == false else { return log.name.operand }
            // Getting a file ready takes a turn of its own.
            prepare(log)
            note(log)
            return nil
        }
        return nil
    }

    /// Where the next read of a name begins.
    package func position(of name: String) -> Position? {
        guard let log = logsByOperand[name], let file = log.first, file.form != .packed else { return nil }
        return Position(
            storedName: log.name.stored, place: log.place, offset: file.offset, modified: file.modified,
            content: file.content)
    }

    package func read(_ name: String, into space: UnsafeMutableRawBufferPointer) -> Reading {
        guard let log = logsByOperand[name], log.phase == .reading else { return .nothingYet }
        do {
            let (reading, left) = try log.read(into: space, on: survey.disk) { isGivenUp($0, by: log) }
            if let left { handOver(left, from: log) }
            if reading == .pause { close(log) } else { note(log) }
            return reading
        } catch {
            fail(log, error.description)
            return .pause
        }
    }

    /// Finds the file that holds records which an earlier run has left owed. After the answer `pending`, the question
    /// has to be repeated once the steps have been taken and a file has been unpacked.
    package func find<Found>(_ owed: OwedRecords, reading: (Content) -> Found?) -> OwedRecords.Finding<Found> {
        let log = logs[survey.disk.absolute(owed.name)]
        let open = log.map { $0.queue.files.prefix(1).filter { $0.form != .packed }.map(\.content) } ?? []
        let finding = owed.find(
            among: open, patterns: log?.memory.patterns, mayLoseDirectory: roster.isMatch(owed.name, in: survey),
            after: survey, contents: contents, reading: reading)
        isContentsInUse = if case .pending = finding { true } else { false }
        return finding
    }

    private func prepare(_ log: Log) {
        do { try log.prepareFirst(with: contents) } catch { fail(log, error.description) }
        if log.isAwaitingUnpacking { unpacking.insert(log) }
    }

    /// A match that has lost its name is left if another name waits for the file, or nobody writes to it any more.
    private func isGivenUp(_ file: GrowingFile, by log: Log) -> Bool {
        guard log.name.role != .named else { return false }
        let isIdle = survey.disk.fileTime - file.modified > FileQueue.formerLifetime
        guard heirs[file.id] != nil || isIdle else { return false }
        return (try? survey.disk.facts(of: log.name.operand).id) != file.id
    }

    private func handOver(_ file: GrowingFile, from log: Log) {
        if let original = log.name.role.log.flatMap({ logs[$0] }) {
            original.pass(file.pastMark, of: file.id)
            original.tidy()
            changed.insert(original)
        }
        guard let heir = heirs.removeValue(forKey: file.id), heir.receive(file) else { return }
        log.pass(file.pastMark, of: file.id)
        note(heir)
    }
}

/// A place in the file that a followed name is reading.
package struct Position {
    package let storedName: String
    package let place: Place
    package let offset: Int
    /// When the file had last been written.
    package let modified: Int
    package let content: Content

    /// The digest by which the file can be recognised from its first KiB, once it has been read up to `end`.
    package func beginning(before end: Int) -> Int { content.beginning.digest(before: end) }
}
