import Flow
import Messages
import Pacing
import Platform
import Records
import Resuming

/// Reads the inputs into a feed: one after the other or, if they are followed, side by side.
package final class InputSource {
    /// The size of a read while several inputs are open. It is small, so that no input waits long for another.
    private static let sharedReadSize = 4096

    package let feed: Feed
    package let settings: InputSettings
    package let console: any Messenger
    private let loop: EventLoop
    /// The clock by which records arrive. It is that of the event loop, except in a dry run.
    private let clock: any Scheduler
    private(set) var upcoming: ArraySlice<Assignment>
    private(set) var readers: [Reader] = []
    /// The file that each reader follows, for the readers of followed regular files. Those wait for a turn to be read.
    private var followedFiles: [ObjectIdentifier: FollowedFile] = [:]
    /// Describes standard input if it is seekable: the file offset at which reading began, the number of bytes skipped
    /// before the first record, and the offsets in the feed at which its records start and end.
    private(set) var seekable: (fileOffset: Int, skipped: Int, start: Int, end: Int)?

    /// The readers that must be told whenever the feed starts or stops wanting records. Followed files are left out
    /// unless they need a timer for multi-line records, so that idle files cost nothing.
    private var demandObservers: [Reader] = []
    /// It is `nil` without -f.
    private let following: Following?
    private var readingOrder = ReadingOrder()
    /// Serves `readingOrder`. It watches a descriptor that is always readable, so that the reads of followed files take
    /// turns with the other work of the event loop.
    private var readingOrderWatch: Watch?
    /// Whether several inputs are read side by side.
    private var isShared = false
    /// Reads the records of followed files that an earlier run left owed. They go out before any new records.
    private var recall: Recall?
    private lazy var leaseAlarm: any Alarm = loop.makeAlarm(.relaxed, for: self) { $0.openUpcoming() }
    /// Whether the records of the last read from a pipe have to be done or kept before more is read.
    private var awaitsKeeping = false

    /// Whether the subscriber still waits to be told that the rest of the input is finite.
    private var watchesForEnd: Bool

    package init(
        _ settings: InputSettings, into feed: Feed, clock: any Scheduler, on loop: EventLoop, console: any Messenger
    ) {
        self.clock = clock
        self.settings = settings
        self.loop = loop
        self.console = console
        upcoming = settings.follows ? [] : ArraySlice(settings.operands.map { Assignment(operand: $0, series: $0) })
        following = settings.follows ? Following(settings, state: feed.state, on: loop, console: console) : nil
        self.feed = feed
        watchesForEnd = settings.tellsWhenFinite
        feed.onChange = { [unowned self] in updateInterest() }
    }

    package func start() {
        do {
            try following.map(beginFollowing)
        } catch {
            return feed.finish(.failed(Failure(error)))
        }
        openUpcoming()
        feed.state?.commit()
    }

    private func beginFollowing(_ following: Following) throws {
        let alwaysReadable = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
        readingOrderWatch = Watch(alwaysReadable, for: .readable, on: loop, owner: self) { $0.readNextInOrder() }
        upcoming = try following.begin { [unowned self] matches in
            upcoming += matches
            openUpcoming()
            feed.state?.commit()
        }[...]
        isShared = Set(upcoming.map(\.series)).count > 1
        guard let state = feed.state else { return }
        _ = try state.earlier.header?.withUnsafeBytes { try settings.table?.open($0, isAtEnd: true) }
        recall = Recall(
            state, operands: upcoming.map(\.operand), settings: settings, finder: following.finder, on: clock,
            console: console
        ) { [unowned self] in updateInterest() }
    }

    /// Reads once more from the open inputs, if the feed has room.
    package func read() {
        for reader in readers where followedFile(of: reader) == nil { serve(reader) }
        for _ in readers where wantsMore { readNextInOrder() }
    }

    /// Opens an input, or reports why the input cannot be opened and returns `nil`.
    /// - Throws: Only while another process has a lease on the file.
    func makeReader(for assignment: Assignment) throws(SystemError) -> Reader? {
        let operand = assignment.operand
        weak var reader: Reader?
        let onNews = { [unowned self] in if let reader { serve(reader) } }
        do {
            let file = try follow(assignment, onNews: onNews)
            let made = Reader(
                try file ?? open(operand, onNews: onNews), of: operand, settings: settings, on: clock, console: console,
                onPause: onNews)
            followedFiles[ObjectIdentifier(made)] = file
            reader = made
            return made
        } catch let error as SystemError {
            guard !error.wouldBlock else { throw error }
            let isPattern = error == .notFound && !settings.follows && FilePattern.isWild(operand)
            let advice = isPattern ? "; only -f takes patterns" : Program.advice(onOperand: operand) ?? ""
            let remedy = upcoming.count > 1 ? feed.state?.noteLeftOut(operand) : nil
            console.report(
                Failure("\(FileInput.name(of: operand)): \(error)\(advice)" + (remedy.map { "; \($0)" } ?? "")))
        } catch {
            console.report(Failure(error))
        }
        return nil
    }

    private func followedFile(of reader: Reader) -> FollowedFile? { followedFiles[ObjectIdentifier(reader)] }

    private var wantsMore: Bool { feed.wanted != nil && !awaitsKeeping && recall == nil }

    private func updateInterest() {
        if let recall, feed.wanted != nil {
            if let parcels = recall.next() { return feed.publish(parcels) }
            guard recall.isFinished else { return }
            self.recall = nil
            return openUpcoming()
        }
        for reader in demandObservers { reader.isWanted = wantsMore }
        readingOrderWatch?.isOn = wantsMore && !readingOrder.isEmpty
    }

    /// Reads an input that may have news, if the feed has room. A followed file has to wait for its turn instead.
    private func serve(_ reader: Reader) {
        guard !reader.isAtEnd else { return }
        guard let file = followedFile(of: reader) else {
            if wantsMore { read(reader) }
            return updateInterest()
        }
        saveBookmark(of: file, holdingBack: reader.heldSize)
        readingOrder.insert(reader, of: file)
        readingOrderWatch?.isOn = wantsMore
    }

    private func readNextInOrder() {
        if let (reader, file) = readingOrder.removeNext(), !reader.isAtEnd {
            read(reader)
            if !reader.isAtEnd, file.hasNews || file.isUnpacking { readingOrder.insert(reader, of: file) }
        }
        updateInterest()
    }

    private func read(_ reader: Reader) {
        var parcels: [Parcel]
        do {
            parcels = try reader.read(upTo: isShared ? Self.sharedReadSize : settings.readSize)
        } catch {
            console.report(error as? Failure ?? Failure("\(reader.input.name): \(error)"))
            parcels = reader.finish()
        }
        // Records decoded from UTF-16 differ in size from their bytes in the file, so no offset can be handed back.
        if reader.isDecoding, reader.input.isStandardInput { seekable = nil }
        if reader.input.isStandardInput { seekable?.skipped = reader.skipped }
        // A record should go out together with its delimiter. So if an input ends without a delimiter and more records
        // are expected, the delimiter is added now.
        let endsWithoutDelimiter = reader.isAtEnd && parcels.last?.isOpenEnded == true
        if endsWithoutDelimiter, readers.count > 1 || upcoming.contains(where: { Self.isFileWithContent($0.operand) }) {
            parcels = parcels.map { $0.closed() }
        }
        put(parcels, from: reader)
        if let failure = reader.failure {
            feed.finish(.failed(failure))
        } else if reader.isAtEnd {
            readers.removeAll { $0 === reader }
            demandObservers.removeAll { $0 === reader }
            if reader.input.isStandardInput, seekable?.end == .max { seekable?.end = feed.offset }
            if !upcoming.isEmpty, settings.tellsOfFiles { feed.noteNextFile() }
            if let file = followedFiles.removeValue(forKey: ObjectIdentifier(reader)) {
                if reader.isReplaced { upcoming.append(file.assignment) }
                if file.isSpent { following?.retire(file.operand) }
            }
            openUpcoming()
        }
    }

    /// - Parameter areFitToKeep: Whether a later run may send the records, if they come from a pipe.
    func put(_ parcels: [Parcel], from reader: Reader, areFitToKeep: Bool = true) {
        let parcels = feed.number(parcels, arrivedAt: reader.lastRead)
        if let state = feed.state, settings.follows {
            let followed = followedFile(of: reader)
            if !parcels.isEmpty {
                let stretch = followed.flatMap { file in
                    reader.lastPlace.map { Stretch(of: parcels, at: $0, in: file.storedName, modified: file.modified) }
                }
                state.noteRead(parcels[0].position..<feed.nextPosition, stretch)
            }
            if let followed { saveBookmark(of: followed, holdingBack: reader.heldSize) }
            if parcels.isEmpty { state.commit() }
        }
        feed.publish(parcels) { parcels in
            guard let state = feed.state, reader.input.pipe != nil, !parcels.isEmpty else { return }
            guard areFitToKeep else { return state.backlog.leaveOut(parcels[0].position..<feed.nextPosition) }
            awaitsKeeping = settings.keeping == .afterShortWait
            state.keepWhileWaiting(parcels, settings.keeping) { [unowned self] in
                if exchange(&awaitsKeeping, with: false) { updateInterest() }
            }
        }
    }

    private func openUpcoming() {
        while feed.isOpen, readers.isEmpty || settings.follows, let assignment = upcoming.first {
            do {
                if let reader = try makeReader(for: assignment) { add(reader) }
                upcoming.removeFirst()
            } catch {
                leaseAlarm.set(for: loop.now + .milliseconds(20))
                break
            }
        }
        if readers.isEmpty, upcoming.isEmpty, recall == nil, following?.awaitsMatches != true { feed.finish(.finished) }
        updateInterest()
        checkIfFinite()
    }

    private var areUpcomingInputsFinite: Bool {
        following?.awaitsMatches != true
            && upcoming.allSatisfy { (try? FileStatus(operand: $0.operand).kind) ?? .regular == .regular }
    }

    private func checkIfFinite() {
        guard watchesForEnd, areUpcomingInputsFinite, readers.allSatisfy(\.input.hasKnownEnd) else { return }
        watchesForEnd = false
        feed.noteFiniteInput()
    }

    private func add(_ reader: Reader) {
        readers.append(reader)
        if followedFile(of: reader) == nil || settings.recordStart != nil { demandObservers.append(reader) }
        guard let file = followedFile(of: reader) else { return }
        file.opener?.onShortage = { [unowned self] in
            _ = readers.contains { followedFile(of: $0)?.closeFormerFile() == true }
        }
        saveBookmark(of: file, holdingBack: 0)
        readingOrder.insert(reader, of: file)
    }

    private func saveBookmark(of file: FollowedFile, holdingBack held: Int) {
        guard let state = feed.state, let bookmark = file.bookmark(holdingBack: held) else { return }
        state.mark(file.storedName, bookmark)
    }

    /// Returns `nil` unless the input is to be followed as a regular file.
    private func follow(_ assignment: Assignment, onNews: @escaping () -> Void) throws -> FollowedFile? {
        let status = try? FileStatus(operand: assignment.operand)
        if status?.isStandardOutput == true {
            let name = FileInput.name(of: assignment.operand)
            throw Failure("\(name) is also the output, so it would never end; write to another file")
        }
        guard let following, status == nil || status?.kind == .regular else { return nil }
        return try FollowedFile(assignment, among: following, onNews: onNews)
    }

    private func open(_ operand: String, onNews: @escaping () -> Void) throws -> any ByteSource {
        let status = try? FileStatus(operand: operand)
        // A pipe that the shell made, as for <(command), has no name by which another writer could come.
        let isNamedPipe =
            status?.kind == .pipe
            && !["/dev/", "/proc/"].contains { operand.hasPrefix($0) && !operand.hasPrefix("/dev/shm/") }
        let access: Descriptor.Access = settings.follows && !settings.isOnce && isNamedPipe ? .readAndWrite : .read
        let input = try FileInput(operand: operand, access, on: loop, onReadable: onNews)
        if watchesForEnd { input.watchForEnd(on: loop) { [unowned self] in checkIfFinite() } }
        if settings.isBrisk { input.descriptor.enlargePipe(to: Descriptor.largePipeSize) }
        if operand == "-", seekable == nil, let offset = input.start { seekable = (offset, 0, feed.offset, .max) }
        return input
    }

    private static func isFileWithContent(_ operand: String) -> Bool {
        guard operand != "-", let status = try? Descriptor.ofRegularFile(at: operand)?.status else { return false }
        return status.size > 0
    }
}
