import Flow
import Messages
import Platform
import Records
import Resuming
import Rotation

/// Reads the inputs of -f side by side: the names of regular files in the order that the `Follower` gives, and pipes and
/// devices whenever they have bytes.
final class FollowedSource: InputSource {
    /// The size of a read while several inputs are open. It is small, so that no input waits long for another.
    private static let sharedReadSize = 4096

    let hasUnreadInput = false
    let standardInput: SeekableInput? = nil
    private let intake: Intake
    private var driver: FollowDriver?
    private var files: [String: (reader: Reader, bytes: FollowedBytes)] = [:]
    private var streams: [Reader] = []
    /// Reads the records that an earlier run has left owed. They go out before any new records.
    private var recall: Recall?
    /// Watches a descriptor that is always readable, so that the reads of files take turns with the other work of the
    /// event loop.
    private var readingWatch: Watch?

    init(_ intake: Intake) {
        self.intake = intake
        intake.onChange = { [unowned self] in updateInterest() }
        intake.isRestFinite = { [unowned self] in
            driver.map { $0.follower.isFinished || intake.settings.isOnce } != false
                && streams.allSatisfy(\.input.hasKnownEnd)
        }
    }

    private var feed: Feed { intake.feed }
    private var settings: InputSettings { intake.settings }
    private var wantsMore: Bool { intake.wantsMore && recall == nil }

    func start() {
        // The follower gets the patterns, the regular files, and the names that lead nowhere yet.
        let streamOperands = settings.operands.filter {
            (try? FileStatus(operand: $0)).map { $0.kind != .regular || $0.isStandardOutput } == true
        }
        let driver = FollowDriver(
            settings.following(settings.operands.filter { !streamOperands.contains($0) }, hasState: feed.state != nil),
            state: feed.state,
            on: intake.loop, console: intake.console,
            onDrop: { [unowned self] name, isStream in
                files[name] = nil
                if isStream { openStream(name) }
            }, onEvents: { [unowned self] in advance() })
        self.driver = driver
        do {
            let alwaysReadable = try naming("/dev/null") { try Descriptor(path: "/dev/null", .read) }
            readingWatch = Watch(alwaysReadable, for: .readable, on: intake.loop, owner: self) { $0.readNextFile() }
            _ = try feed.state?.earlier.header?.withUnsafeBytes { try settings.table?.open($0, isAtEnd: true) }
            try driver.takeSteps()
        } catch {
            return feed.finish(.failed(Failure(error)))
        }
        streamOperands.forEach(openStream)
        recall = feed.state.map {
            Recall($0, follower: driver.follower, settings: settings, on: intake.clock, console: intake.console)
        }
        updateInterest()
        intake.checkIfFinite()
        feed.state?.committer.commit()
    }

    func read() {
        for reader in streams { serve(reader) }
        for _ in 0...files.count where wantsMore { readNextFile() }
    }

    func closeEarly(_ ending: EarlyEnd) {
        for reader in streams + files.values.map(\.reader) { intake.close(reader, ending) }
    }

    private func advance() {
        takeSteps()
        if wantsMore, driver?.follower.hasNameToRead == true { readNextFile() } else { updateInterest() }
    }

    private func takeSteps() {
        do {
            if try driver?.takeSteps() == true { feed.state?.committer.commit() }
        } catch {
            feed.finish(.failed(error))
        }
    }

    private func updateInterest() {
        while let recall, feed.wanted != nil {
            if let parcels = recall.next() {
                // The feed goes on wanting records if it has skipped all of these.
                feed.publish(parcels)
                continue
            }
            takeSteps()
            guard recall.isFinished || driver?.follower.isUnpacking == false else { return }
            if recall.isFinished { self.recall = nil }
        }
        if recall == nil, streams.isEmpty, driver?.follower.isFinished == true { feed.finish(.finished) }
        for reader in streams { reader.isWanted = wantsMore }
        // Only the timer for records of several lines has to know, and idle files are to cost nothing.
        if settings.recordStart != nil { for (reader, _) in files.values { reader.isWanted = wantsMore } }
        readingWatch?.isOn = wantsMore && driver?.follower.hasNameToRead == true
    }

    private var readSize: Int {
        let hasFiles = driver?.follower.isFinished == false
        let isShared = driver?.follower.readsSideBySide == true || streams.count + (hasFiles ? 1 : 0) > 1
        return isShared ? Self.sharedReadSize : settings.readSize
    }

    // MARK: Regular files

    private func readNextFile() {
        defer { updateInterest() }
        guard let follower = driver?.follower, let name = follower.nextNameToRead() else { return takeSteps() }
        let (reader, bytes) = files[name] ?? makeReader(of: name, from: follower)
        var parcels: [Parcel]? = intake.read(reader, upTo: readSize)
        while let framed = parcels {
            intake.put(framed, from: reader) { numbered in
                follower.handle(.framed(name: name, heldSize: reader.heldSize))
                if let file = bytes.lastRead, let place = reader.lastPlace, !numbered.isEmpty, let state = feed.state {
                    let stretch = Stretch(
                        of: numbered, at: place, in: file.storedName, modified: file.modified,
                        beginning: file.beginning(before: place.upperBound))
                    state.reading.noteRead(stretch.positions, stretch)
                }
                _ = try? driver?.takeSteps()
            }
            parcels = reader.framePastLongRecord()
        }
        if reader.input.place != .inside { bytes.forgetFile() }
        if let failure = reader.failure { feed.finish(.failed(failure)) }
    }

    private func makeReader(of name: String, from follower: Follower) -> (Reader, FollowedBytes) {
        let bytes = FollowedBytes(of: name, from: follower)
        let reader = Reader(bytes, of: name, settings: settings, on: intake.clock, console: intake.console) {
            [unowned self] in
            follower.handle(.changed(name: name))
            advance()
        }
        reader.isWanted = wantsMore
        files[name] = (reader, bytes)
        return (reader, bytes)
    }

    // MARK: Pipes and devices

    private func openStream(_ operand: String) {
        if let reader = try? intake.open(operand, onNews: { [unowned self] in serve($0) }) { streams.append(reader) }
    }

    private func serve(_ reader: Reader) {
        defer { updateInterest() }
        guard wantsMore, !reader.isAtEnd else { return }
        let isAlone = streams.count == 1 && driver?.follower.isFinished == true
        intake.put(intake.read(reader, upTo: readSize, isMoreExpected: !isAlone), from: reader)
        if let failure = reader.failure { return feed.finish(.failed(failure)) }
        guard reader.isAtEnd else { return }
        streams.removeAll { $0 === reader }
        intake.checkIfFinite()
    }
}
