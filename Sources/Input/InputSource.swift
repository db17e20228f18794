import Messages
import Platform
import Records

/// Reads the inputs into a feed: one after the other or, if they are followed, side by side.
package final class InputSource {
    /// Side by side the reads are small, so that no input waits long for another.
    private static let sharedReadSize = 4096

    package let feed: Feed
    package let settings: InputSettings
    package let console: any Messenger
    private let loop: EventLoop
    package private(set) var upcoming: ArraySlice<String>
    private(set) var readers: [Reader] = []
    /// Where a seekable standard input begins in its file, and which stretch of the feed it fills.
    private(set) var seekable: (fileOffset: Int, start: Int, end: Int)?

    package init(_ settings: InputSettings, into feed: Feed, on loop: EventLoop, console: any Messenger) {
        self.settings = settings
        self.loop = loop
        self.console = console
        upcoming = settings.operands[...]
        self.feed = feed
        feed.onChange = { [unowned self] in updateInterest() }
    }

    package func start() {
        openUpcoming()
    }

    /// Reads each open input once, if the feed has room.
    package func read() {
        guard wantsMore else { return }
        let size = readers.count > 1 ? Self.sharedReadSize : settings.readSize
        for reader in readers where feed.isOpen { read(reader, upTo: size) }
        updateInterest()
    }

    /// Opens an input, or reports why it cannot be.
    func makeReader(for operand: String) -> Reader? {
        do {
            let input = try naming(FileInput.name(of: operand)) { try open(operand) }
            return Reader(input, settings: settings, on: loop, console: console) { [unowned self] in read() }
        } catch {
            console.report(error)
            return nil
        }
    }

    private var wantsMore: Bool { feed.wanted != nil }

    private func updateInterest() {
        for reader in readers { reader.isWanted = wantsMore }
    }

    private func read(_ reader: Reader, upTo size: Int) {
        var runs: [Run]
        do {
            runs = try reader.read(upTo: size)
        } catch {
            console.report(Failure("\(reader.input.name): \(error)"))
            runs = reader.finish()
        }
        // Decoded records do not tell their place in the file.
        if reader.isDecoding, reader.isStandardInput { seekable = nil }
        // Its delimiter should go out with a record, so it is added here if a later record is to be expected.
        if reader.isAtEnd, runs.last?.isOpenEnded == true,
            readers.count > 1 || upcoming.contains(where: Self.isFileWithContent)
        {
            runs = runs.map { $0.closed() }
        }
        feed.put(runs, arrivedAt: reader.lastRead)
        if let failure = reader.failure {
            feed.finish(.failed(failure))
        } else if reader.isAtEnd {
            readers.removeAll { $0 === reader }
            if reader.isStandardInput, seekable?.end == .max { seekable?.end = feed.offset }
            if reader.isReplaced { upcoming.append(reader.input.name) }
            openUpcoming()
        }
    }

    private func openUpcoming() {
        while feed.isOpen, readers.isEmpty || settings.follows, let operand = upcoming.popFirst() {
            if let reader = makeReader(for: operand) { readers.append(reader) }
        }
        if readers.isEmpty { feed.finish(.finished) }
        updateInterest()
    }

    private func open(_ operand: String) throws -> any ByteSource {
        let status = try? FileStatus(operand: operand)
        if status?.isStandardOutput == true {
            throw Failure(
                "\(FileInput.name(of: operand)) is also the output, so it would never end; write to another file")
        }
        if settings.follows, status == nil || status?.kind == .regular {
            if status != nil, operand != "-" { _ = try Descriptor.ofRegularFile(at: operand) }
            return try FollowedFile(operand: operand, settings: settings, on: loop, console: console) {
                [unowned self] in read()
            }
        }
        // A pipe that the shell made, as for <(command), has no name by which another writer could come.
        let isNamedPipe =
            status?.kind == .pipe
            && !["/dev/", "/proc/"].contains { operand.hasPrefix($0) && !operand.hasPrefix("/dev/shm/") }
        let access: Descriptor.Access = settings.follows && isNamedPipe ? .readAndWrite : .read
        let input = try FileInput(operand: operand, access, on: loop) { [unowned self] in read() }
        if settings.isBrisk { input.descriptor.enlargePipe(to: 1 << 20) }
        if operand == "-", seekable == nil, let offset = input.start { seekable = (offset, feed.offset, .max) }
        return input
    }

    private static func isFileWithContent(_ operand: String) -> Bool {
        guard operand != "-", let status = try? Descriptor.ofRegularFile(at: operand)?.status else { return false }
        return status.size > 0
    }
}
