import Flow
import Messages
import Platform
import Records
import Units

/// Reads the inputs one after the other, each to its end. Under --id, work may bring more work, so the end of the last
/// file counts only when it is still the end after all the work has been done.
final class SequentialSource: InputSource {
    private(set) var standardInput: SeekableInput?
    private let intake: Intake
    private var upcoming: ArraySlice<String>
    private var reader: Reader?
    private var growingList: GrowingList?
    /// Whether the growing list has ended in the middle of a line, which has been taken for a record.
    private var hasTakenOpenLine = false
    private lazy var leaseAlarm: any Alarm = intake.loop.makeAlarm(.relaxed, for: self) { $0.openNext() }

    init(_ intake: Intake) {
        self.intake = intake
        upcoming = intake.settings.operands[...]
        intake.onChange = { [unowned self] in reader?.isWanted = intake.wantsMore }
        intake.isRestFinite = { [unowned self] in
            reader?.input.hasKnownEnd != false
                && upcoming.allSatisfy { (try? FileStatus(operand: $0).kind) ?? .regular == .regular }
        }
    }

    private var feed: Feed { intake.feed }

    var hasUnreadInput: Bool {
        let holdsLastLine = growingList != nil && reader?.heldSize ?? 0 > 0
        return !feed.isExhausted && (!upcoming.isEmpty || reader?.input.hasUnreadBytes == true || holdsLastLine)
    }

    func start() {
        openNext()
        feed.state?.committer.commit()
    }

    func read() {
        defer { reader?.isWanted = intake.wantsMore }
        guard let reader, !reader.isAtEnd, intake.wantsMore else { return }
        let parcels =
            stopIfRewritten(reader)
            ?? intake.read(
                reader, upTo: intake.settings.readSize, isMoreExpected: upcoming.contains(where: Self.isFileWithContent)
            )
        if reader.input.isStandardInput {
            // Records decoded from UTF-16 differ in size from their bytes in the file, so no offset can be handed back.
            if reader.isDecoding { standardInput = nil }
            standardInput?.skipped = reader.skipped
        }
        // The end is noted before any of these records can start a command.
        if growingList != nil, !reader.input.hasUnreadBytes { growingList?.noteEnd() }
        if let first = parcels.first, exchange(&hasTakenOpenLine, with: false) { checkForJoin(of: first, in: reader) }
        intake.put(parcels, from: reader)
        if reader.isAtPresentEnd, !reader.isAtEnd { reachPresentEnd(of: reader) }
        if let failure = reader.failure { return feed.finish(.failed(failure)) }
        guard reader.isAtEnd else { return }
        if reader.isLeavingOut { feed.noteGap() }
        self.reader = nil
        if reader.input.isStandardInput, standardInput?.end == .max { standardInput?.end = feed.offset }
        if !upcoming.isEmpty, intake.settings.tellsOfFiles { feed.noteNextFile() }
        openNext()
    }

    /// The first time, the input only rests. An unfinished last line waits too, because a command may be writing it.
    private func reachPresentEnd(of reader: Reader) {
        guard !feed.rest() else { return }
        hasTakenOpenLine = reader.isInsideRecord
        let parcels = reader.takeLastRecords()
        intake.put(parcels.isEmpty ? reader.finish() : parcels, from: reader)
    }

    private func checkForJoin(of appended: Parcel, in reader: Reader) {
        guard !appended.firstRecord.text.isEmpty, feed.state != nil else { return }
        intake.console.warn(
            "\(reader.input.name) did not end in a newline, so \(appended.firstRecord.text.excerpt) has been appended to "
                + "its last line; put a newline before it, or a later run will take the two for one record")
    }

    /// - Returns: The last records of the file, if it cannot be read further.
    private func stopIfRewritten(_ reader: Reader) -> [Parcel]? {
        guard growingList?.isRewritten == true else { return nil }
        intake.console.notice(
            "\(reader.input.name) has been rewritten or replaced, and is not read further; run pace again for any new records"
        )
        feed.noteGap()
        return reader.finish()
    }

    func closeEarly(_ ending: EarlyEnd) {
        func close(_ reader: Reader) {
            let isKept = ending.keepsStandardInput && reader.input.isStandardInput && standardInput != nil
            if !isKept { intake.close(reader, ending) }
        }
        reader.map(close)
        // With --state the next run reads the rest.
        guard feed.state == nil, let file = ending.file, file.failure == nil, reader?.failure?.status != .usage else {
            return
        }
        for operand in upcoming where (try? FileStatus(operand: operand).kind) == .regular {
            Descriptor.awaitLease(on: operand, .read)
            (try? open(operand)).map(close)
        }
    }

    private func openNext() {
        while feed.isOpen, reader == nil, let operand = upcoming.first {
            do {
                reader = try open(operand)
                upcoming.removeFirst()
                if reader == nil { feed.noteGap() }
                if upcoming.isEmpty, intake.settings.ids != nil { growingList = GrowingList(operand) }
                reader?.mayGrow = growingList != nil
            } catch {
                leaseAlarm.set(for: intake.loop.now + .milliseconds(20))
                break
            }
        }
        if reader == nil, upcoming.isEmpty { feed.finish(.finished) }
        reader?.isWanted = intake.wantsMore
        intake.checkIfFinite()
    }

    private func open(_ operand: String) throws(SystemError) -> Reader? {
        let remedy = { [self] in upcoming.count > 1 ? feed.state?.reading.noteLeftOut(operand) : nil }
        let reader = try intake.open(operand, remedy: remedy) { [unowned self] _ in read() }
        if operand == "-", standardInput == nil, reader?.input.isFinite == true,
            let offset = Descriptor.standardInput.offset
        {
            standardInput = SeekableInput(fileOffset: offset, start: feed.offset)
        }
        return reader
    }

    private static func isFileWithContent(_ operand: String) -> Bool {
        guard operand != "-", let status = try? Descriptor.ofRegularFile(at: operand)?.status else { return false }
        return status.size > 0
    }
}
