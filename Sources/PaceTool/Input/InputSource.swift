import Flow
import Platform
import Records

/// Reads the inputs into a feed, one after the other, and no further ahead than one read.
final class InputSource {
    let feed: Feed
    private let settings: InputSettings
    private let loop: EventLoop
    private let console: Console
    private var upcoming: ArraySlice<String>
    private var reader: Reader?
    /// Where a seekable standard input begins, in its file and in the feed.
    private var seekableStart: (file: Int, feed: Int)?

    init(_ settings: InputSettings, on loop: EventLoop, ledger: Ledger, console: Console) {
        self.settings = settings
        self.loop = loop
        self.console = console
        upcoming = settings.operands[...]
        feed = Feed(ledger: ledger)
        feed.onChange = { [unowned self] in updateInterest() }
    }

    func start() {
        openNext()
    }

    /// Reads once, if there is room for it and something to read.
    func read() {
        guard wantsMore, let reader else { return }
        var runs: [Run]
        let arrival = loop.now
        do {
            runs = try reader.read(upTo: settings.readSize)
        } catch {
            console.report(Failure("\(reader.input.name): \(error)"))
            runs = reader.finish()
        }
        // Its delimiter should go out with a record, so it is added here if a later record is certain.
        if reader.isAtEnd, runs.last?.isOpenEnded == true, upcoming.contains(where: Self.isFileWithContent) {
            runs = runs.map { $0.closed() }
        }
        feed.put(runs, arrivedAt: arrival)
        if let failure = reader.failure {
            feed.finish(.failed(failure))
        } else if reader.isAtEnd {
            openNext()
        }
        updateInterest()
    }

    /// Leaves a seekable standard input just after the record that ends at `offset` in the feed, as head(1) does.
    func handBackStandardInput(after offset: Int) {
        guard let start = seekableStart, let reached = Descriptor.standardInput.offset else { return }
        Descriptor.standardInput.seek(to: min(start.file + max(offset - start.feed, 0), reached))
    }

    private var wantsMore: Bool { feed.isOpen && feed.size <= settings.readAhead }

    private func updateInterest() {
        reader?.input.isWanted = wantsMore
    }

    private func openNext() {
        reader = nil
        while feed.isOpen, reader == nil {
            guard let operand = upcoming.popFirst() else { return feed.finish(.finished) }
            do {
                reader = Reader(try naming(FileInput.name(of: operand)) { try open(operand) }, settings: settings)
            } catch {
                console.report(error)
            }
        }
        updateInterest()
    }

    private func open(_ operand: String) throws -> any Input {
        let input = try FileInput(operand: operand, on: loop) { [unowned self] in read() }
        if [.regular, .pipe].contains(input.status.kind),
            input.status.identity == (try? Descriptor.standardOutput.status.identity)
        {
            throw Failure("\(input.name) is also the output, so it would never end; write to another file")
        }
        if settings.isBrisk { input.descriptor.enlargePipe(to: 1 << 20) }
        if operand == "-", seekableStart == nil, input.status.kind == .regular, let offset = input.descriptor.offset {
            seekableStart = (offset, feed.offset)
        }
        return input
    }

    private static func isFileWithContent(_ operand: String) -> Bool {
        guard operand != "-", let status = try? Descriptor.ofRegularFile(at: operand)?.status else { return false }
        return status.size > 0
    }
}
