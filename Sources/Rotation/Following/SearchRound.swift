import Messages

/// Has some logs search for their files at one time, and adopt the files that have taken their names. The logs share
/// one survey of the disk, and no two of them get the same file.
///
/// A rotation may happen during a search, and a path then leads to another file than the one that was listed. So the
/// disk is surveyed again afterwards, and a search counts only if nothing of its log has changed.
struct SearchRound {
    enum Outcome {
        /// - Parameter isSpent: Whether nothing is left that a later look would have to know.
        case concluded(isSpent: Bool)
        /// The log has changed meanwhile, and has to search again.
        case disturbed
        case awaitsUnpacking
        /// The log has to wait for the search of another.
        case postponed
        /// The log has to wait a little, as for a descriptor.
        case stalled
        case lacksDirectory
        case failed(reason: String)
    }

    private(set) var outcomes: [(log: Log, outcome: Outcome)] = []
    /// The logs whose names lead to files that other logs are still reading.
    private(set) var heirs: [FileID: Log] = [:]
    /// The logs that have turned out to need a search, or have handed a file over.
    private(set) var affected: [Log] = []
    private(set) var survey: Survey
    private(set) var isShortOfDescriptors = false

    private let logs: [String: Log]
    private let contents: Contents
    private let settings: FollowSettings
    private let times: JobTimes
    private let known: KnownFiles
    private let isLastTry: Bool
    /// The directories in which a log has yet to find its files.
    private var busyDirectories: Set<String>
    /// The logs that go on with the files that they have open, because their searches cannot succeed now and nothing
    /// depends on those.
    private var skippers: [Log] = []

    /// What all logs know, worked out only if a search asks.
    private final class KnownFiles {
        let logs: [String: Log]
        let survey: Survey
        /// What the searches of this round have found so far.
        var found = Claims(of: [])
        lazy var claims = Claims(of: logs.values)
        lazy var filesByNode = Dictionary(
            grouping: logs.values.compactMap { survey.file(at: $0.name.operand) }, by: \.id.node)
        var neighbourhoods: [String: Neighbourhood] = [:]

        init(of logs: [String: Log], in survey: Survey) { (self.logs, self.survey) = (logs, survey) }

        func others(than log: Log) -> Search.Others {
            Search.Others(
                holds: { [self] in found.holder(of: $0) ?? claims.holder(of: $0) ?? log !== log },
                remembers: { [self] in (found.marks(in: $0) + claims.marks(in: $0)).contains { $0.log !== log } },
                isFollowed: { [self] in logs[survey.disk.absolute($0)] != nil },
                renamed: { [self] mark in filesByNode[mark.node]?.first { mark.isIn($0, lastLook: log.memory.lastLook) }
                })
        }
    }

    /// - Parameter busyDirectories: The directories in which a search is waiting for a file to be unpacked.
    init(
        of due: [Log], among logs: [String: Log], after earlier: Survey, contents: Contents, settings: FollowSettings,
        times: JobTimes, busyDirectories: Set<String>, isLastTry: Bool
    ) {
        (self.logs, self.contents, self.settings, self.times) = (logs, contents, settings, times)
        (self.isLastTry, self.busyDirectories) = (isLastTry, busyDirectories)
        for log in due { log.look(on: earlier.disk, evenWithoutNews: log.needsToOpenName) }
        let joining = Self.possibleLogs(of: due, among: logs)
        for log in joining { log.look(on: earlier.disk, evenWithoutNews: log.needsToOpenName) }
        let due = joining + due
        // Until it has an outcome, a log has to be taken for one that does not know its files.
        for log in due { log.needsSearch = true }
        survey = earlier.next()
        known = KnownFiles(of: logs, in: survey)
        var searches: [(log: Log, search: Search, current: FileID?)] = []
        // A log that knows what it is looking for goes before one that would take any new file. The name of a rotation
        // looks for nothing else.
        for log in due.sorted(by: { $0.precedence < $1.precedence }) {
            guard !postponeIfBusy(log), let (search, current) = search(for: log) else { continue }
            known.found.add(
                search.queue.filter { file in !log.bearers.arrivals.contains { $0 === file } } + search.reopened,
                of: log)
            known.found.add(search.relocations.map(\.place.facts.id), of: log)
            known.found.add(search.past.all, of: log)
            searches.append((log, search, current))
        }
        conclude(searches, at: survey.time)
    }

    /// A new file under a name that is like a rotation's may belong to the log of such rotations, which therefore has to
    /// search first.
    private static func possibleLogs(of due: [Log], among logs: [String: Log]) -> [Log] {
        var all = LogSet()
        for log in due where log.name.role != .named {
            let names = RotationName.possibleLogs(of: Path.lastName(of: log.name.stored))
            for other in names.compactMap({ logs[Path.join(log.directory, $0)] }) {
                log.becomeRotationIfProven(of: other)
                let mayTakeFile = log.name.role.log == nil ? !log.hasOpenMarks : !log.bearers.arrivals.isEmpty
                if mayTakeFile, other.phase == .reading, !other.isAwaitingUnpacking { all.insert(other) }
            }
        }
        let present = Set(due.map(ObjectIdentifier.init))
        return all.all.filter { !present.contains(ObjectIdentifier($0)) }
    }

    /// Returns `nil` if the log has an outcome already, or goes on without a search.
    private mutating func search(for log: Log) -> (Search, current: FileID?)? {
        let (name, current) = (log.name, regularFile(at: log.name.operand))
        let subject = log.subject(current: current)
        let isUnopened = log.bearers.error.map {
            $0.isTemporary || !log.hasSearched && (log.hasOpenMarks || current != nil && !name.isLate)
        }
        if survey.isMissing(name.root), !log.hasSearched, !log.memory.marks.isEmpty {
            outcomes.append((log, .lacksDirectory))
        } else if let error = log.bearers.error, isUnopened == true {
            obstruct(log, by: error, in: nil)
        } else if current != nil, subject.current == nil, log.bearers.error == nil, !log.bearers.isReplaced {
            log.needsToOpenName = true
            disturb(log)
        } else {
            let (pending, surprises) = (contents.pendingAnswers, contents.surprises)
            let search = Search(
                for: subject, in: neighbourhood(of: log), contents: contents, among: known.others(than: log))
            if contents.pendingAnswers > pending {
                busyDirectories.insert(log.directory)
                outcomes.append((log, .awaitsUnpacking))
            } else if contents.surprises > surprises {
                disturb(log)
            } else if let (subject, error) = search.problem {
                obstruct(log, by: error, in: subject)
            } else {
                return (search, current)
            }
        }
        return nil
    }

    /// A log that does not know what it is looking for might take a file that another log has yet to find.
    private mutating func postponeIfBusy(_ log: Log) -> Bool {
        guard !log.hasOpenMarks, log.name.role != .named, busyDirectories.contains(log.directory) else { return false }
        outcomes.append((log, .postponed))
        return true
    }

    private func regularFile(at path: String) -> FileID? {
        (try? survey.facts(of: path).get()).flatMap { $0.kind == .regular ? $0.id : nil }
    }

    private mutating func disturb(_ log: Log) {
        if log.hasOpenMarks { busyDirectories.insert(log.directory) }
        guard isLastTry else { return outcomes.append((log, .disturbed)) }
        // Files that have been opened as they took the name need no search, so a fast rotator need not be outrun.
        if log.hasSearched, !log.dependsOnSearch, log.bearers.arrivals.count > 1 { return skippers.append(log) }
        let reason =
            "the log is rotated faster than its files can be opened; a later run will go on from the same place"
        outcomes.append((log, log.name.isOnce ? .failed(reason: reason) : .stalled))
    }

    /// - Parameter subject: What cannot be done, unless that is to open the name.
    private mutating func obstruct(_ log: Log, by error: DiskError, in subject: String?) {
        isShortOfDescriptors = isShortOfDescriptors || error.kind == .shortage
        let mayPass =
            error.kind == .leased || error.kind == .shortage && !log.name.isOnce && (log.hasSearched || log.name.isLate)
        if mayPass, log.hasSearched, !log.dependsOnSearch { return skippers.append(log) }
        if let subject, !mayPass, log.hasSearched,
            !log.queue.files.contains(where: { $0.restarted != nil && $0.isKnownToHaveMore })
        {
            // No line is known to be missing, so the run had better go on with the new ones.
            log.tell(.failure("\(log.name.forMessages): \(subject): \(error), so lines of a rotation may be missing"))
            return skippers.append(log)
        }
        let reason = subject.map { "\($0): \(error); a later run will go on from the same place" } ?? error.description
        outcomes.append((log, mayPass ? .stalled : .failed(reason: reason)))
    }

    /// The files of a name that is like a rotation's are rotated along with those of its log.
    private func neighbourhood(of log: Log) -> Neighbourhood {
        let owner = log.name.role.log.flatMap { logs[$0] } ?? log
        let files =
            known.neighbourhoods[owner.name.stored]
            ?? Neighbourhood(of: owner.name.operand, patterns: owner.memory.patterns, in: survey)
        known.neighbourhoods[owner.name.stored] = files
        return files
    }

    private mutating func conclude(_ searches: [(log: Log, search: Search, current: FileID?)], at time: Int) {
        survey = survey.next()
        var verdicts: [ObjectIdentifier: Bool] = [:]
        var sound: [(log: Log, search: Search, current: FileID?)] = []
        for entry in searches where !postponeIfBusy(entry.log) {
            let files = entry.search.files
            let areRotationsUnchanged = verdicts[ObjectIdentifier(files)] ?? files.isUnchanged(in: survey)
            verdicts[ObjectIdentifier(files)] = areRotationsUnchanged
            let current = regularFile(at: entry.log.name.operand)
            if current != entry.current { entry.log.needsToOpenName = true }
            guard !entry.log.look(on: survey.disk), areRotationsUnchanged, current == entry.current else {
                disturb(entry.log)
                continue
            }
            entry.log.apply(entry.search, at: time)
            sound.append(entry)
        }
        for log in skippers { log.skipSearch() }
        // The name of a rotation comes last, so that it does not take a file that also has its log's name.
        let adopters = sound.map(\.log) + skippers
        let postponed = adopt(
            for: adopters.filter { $0.name.role.log == nil } + adopters.filter { $0.name.role.log != nil })
        for (log, search) in sound.map({ ($0.log, Optional($0.search)) }) + skippers.map({ ($0, nil) }) {
            log.tidy()
            let isSpent =
                log.name.role != .named && log.isEmpty && survey.isMissing(log.name.operand)
                && search.map { isRemembered(log, by: $0) } == false
            outcomes.append((log, postponed.contains(log.name.stored) ? .postponed : .concluded(isSpent: isSpent)))
        }
    }

    /// A log that has rotations is expected back. Its compressed form has to be remembered for as long as it would count
    /// as a new file.
    private func isRemembered(_ log: Log, by search: Search) -> Bool {
        log.name.role == .match
            && search.files.named.contains {
                search.files.isRotation($0.name)
                    && ($0.name.pattern != Path.lastName(of: log.name.operand)
                        || $0.facts.isCreated(after: times.lastLook))
            }
    }

    /// - Returns: The stored names of the logs that have to decide later.
    private mutating func adopt(for adopters: [Log]) -> Set<String> {
        var claims = Claims(of: adopters.contains { !$0.bearers.arrivals.isEmpty } ? Array(logs.values) : [])
        var postponed: Set<String> = []
        for log in adopters {
            let original = log.name.role.log.flatMap { logs[$0] }
            log.adoptArrivals(current: regularFile(at: log.name.operand)) { file in
                var adoption = Adoption(of: file, by: log, rotationOf: original, claims: claims, jobBegan: times.began)
                // The log may have been truncated just before it was compared with what is then its copy.
                if let original, original.phase == .reading, case .read(_, nil) = adoption,
                    original.look(on: survey.disk)
                {
                    affected.append(original)
                    adoption = .postpone
                }
                switch adoption {
                case .read(let offset, let earlier):
                    guard (try? file.skip(to: offset)) != nil else { return false }
                    if let earlier { handOver(file, from: earlier.log, at: earlier.mark, to: log) }
                case .readFromEnd:
                    guard
                        (try? file.skipToEnd(delimiter: settings.delimiter, recordSize: settings.recordSize ?? 1))
                            != nil
                    else { return false }
                case .awaitHandover:
                    heirs[file.id] = log
                    claims.holder(of: file.id).map { affected.append($0) }
                    return false
                case .postpone:
                    postponed.insert(log.name.stored)
                    return false
                case .leave:
                    return false
                }
                claims.add([file], of: log)
                return true
            }
        }
        return postponed
    }

    private mutating func handOver(_ file: GrowingFile, from owner: Log, at mark: Mark, to heir: Log) {
        if owner === heir { return heir.takeBack(file.id) }
        guard mark.standing == .left else { return }
        owner.pass(mark, of: file.id)
        affected.append(owner)
    }
}

extension Log {
    var directory: String { Path.parent(of: name.stored) }
    fileprivate var hasOpenMarks: Bool { !queue.files.isEmpty || memory.marks.contains { $0.standing == .open } }
    fileprivate var precedence: Int { name.role.log != nil && hasOpenMarks ? 0 : hasOpenMarks ? 1 : 2 }
}
