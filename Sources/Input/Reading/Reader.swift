import Flow
import Messages
import Pacing
import Platform
import Records
import Rotation
import Units

/// Turns the bytes of one input into records. For text it also detects the encoding and the line endings.
final class Reader {
    /// What the reader is looking for in the current file. The bytes of a file that is `leftOut` are discarded.
    private enum Stage {
        case encoding
        case header
        case records
        case leftOut
    }

    let input: any ByteSource
    /// The name of the file that the records are said to come from.
    private let file: [UInt8]?
    private let settings: InputSettings
    private let scheduler: any Scheduler
    private let console: any Messenger
    private let onPause: () -> Void
    private var framer: Framer
    private var decoder: UTF16Decoder?
    private var stage: Stage
    /// Where in its file the first read began.
    private var place = Place.start
    /// What is wrong with the header or with a row, so that nothing after it can be read.
    private var tableFailure: Failure?
    private var sizeSearchedForHeader = 0
    /// How many bytes of the file, such as a header, come before its records.
    private(set) var skipped = 0
    /// The offset in the file at which the last read ended, if the input tells its offset.
    private var readEnd: Int?
    /// The bytes of the file that hold the records framed last, if the input tells its offset.
    private(set) var lastPlace: Range<Int>?
    /// How many bytes of a table that cannot be read have been discarded. They count as unread, so that a later run
    /// does not begin among rows whose columns it cannot know.
    private var leftOutSize = 0
    /// The record of a followed file that is being skipped because it is too long.
    private var longRecord: LongRecord?
    private var mayNeedHint = false
    private var isPaused = false
    private(set) var isAtEnd = false
    /// Whether the end of the input is only its present end, and whether the last read has found that end.
    var mayGrow = false
    private(set) var isAtPresentEnd = false
    private(set) var lastRead = Time.zero
    private lazy var pauseAlarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.pause() }

    /// - Parameters:
    ///   - operand: The name by which the user knows the input.
    ///   - onPause: Asks for a `read`, because a silence may have completed a record.
    init(
        _ input: any ByteSource, of operand: String = "-", settings: InputSettings, on scheduler: any Scheduler,
        console: any Messenger,
        onPause: @escaping () -> Void
    ) {
        self.input = input
        file = operand == "-" ? nil : operand.systemBytes
        self.settings = settings
        self.scheduler = scheduler
        self.console = console
        self.onPause = onPause
        framer = settings.makeFramer(file: file)
        stage = settings.isText ? .encoding : .records
    }

    /// Whether the feed wants records. A change restarts the record timeout, because the input does not count as silent
    /// while nobody reads it.
    var isWanted: Bool {
        get { input.isWanted }
        set {
            guard newValue != input.isWanted else { return }
            input.isWanted = newValue
            restartSilence()
        }
    }

    /// How many bytes of the file have been read and belong to no record yet.
    var heldSize: Int {
        leftOutSize + (longRecord?.size ?? 0) + encodedSize(of: framer.pending) + (decoder?.heldSize ?? 0)
    }
    /// Whether the bytes that have been read end before the next delimiter.
    var isInsideRecord: Bool {
        !framer.pending.isEmpty
            && (framer.syntax.delimiter.isEmpty || !framer.pending.hasSuffix(framer.syntax.delimiter))
    }
    /// Whether the rows of the present file are discarded.
    var isLeavingOut: Bool { stage == .leftOut }
    var isDecoding: Bool { decoder != nil }

    /// Why no more records can come, although there is more input.
    var failure: Failure? {
        guard framer.isStuck, tableFailure == nil, !maySkipRecord else { return tableFailure }
        if let complaint = framer.complaint {
            let extent = framer.pending.count > settings.longestRecord ? " within --max-record" : ""
            return Failure(
                "\(input.name): \(complaint)\(extent); close it, and write \"\" for a quote inside a quoted cell")
        }
        let record = "record \(framer.recordCount + 1) is longer than \(settings.longestRecord.spelledAsSize)"
        let forCopies = settings.isPacedByBytes ? "to copy bytes without records, use -L; otherwise " : ""
        return Failure(
            "\(input.name): \(record); \(forCopies)raise --max-record, or say what ends a record with --delimiter")
    }

    /// Reads once, and returns the records that this completes.
    func read(upTo size: Int) throws -> [Parcel] {
        isAtPresentEnd = false
        switch try fill(upTo: size) {
        case .bytes:
            defer { restartSilence() }
            return stage == .encoding ? [] : locate(frame(isAtEnd: false))
        case .nothingYet:
            guard isPaused else { return [] }
            isPaused = false
            return frameAtPause()
        case .endOfFile:
            let parcels = locate(frameRest()).map { $0.closed() }
            if beginToSkipLongRecord() { skipLongRecord(isAtEnd: true) }
            if !framer.isStuck {
                framer = settings.makeFramer(file: file)
                decoder = nil
                leftOutSize = 0
                stage = settings.isText ? .encoding : .records
            }
            return parcels
        case .pause:
            isAtEnd = true
            // No further rows will come in this run to show where the header is.
            let isHeaderOverdue = stage == .header && settings.table?.header != nil && framer.pending.last == .newline
            return (isHeaderOverdue ? locate(frame(isAtEnd: true)) : []) + frameAtPause()
        case .end:
            isAtPresentEnd = mayGrow
            return mayGrow ? [] : finish()
        }
    }

    /// Returns what is left at the present end, as if the input ended there. The reading can go on afterwards.
    func takeLastRecords() -> [Parcel] {
        defer { if !framer.isStuck { framer.restart(dropping: 0) } }
        return frameRest()
    }

    /// Ends the input here, and returns what is left of it.
    func finish() -> [Parcel] {
        isAtEnd = true
        return locate(frameRest())
    }

    /// The bytes that have been read and belong to no record yet, as one record.
    func takeUnfinished() -> Parcel? {
        framer.takeUnfinished()
    }

    /// Passes the rest of a finite input to `take`, for as long as `take` returns true. Once a record is too long, the
    /// remaining bytes are passed in pieces that ignore the boundaries of records.
    func readRest(_ take: (Parcel, _ isContinuation: Bool) -> Bool) throws {
        mayGrow = false
        while !isAtEnd, failure == nil {
            guard try read(upTo: settings.readSize).allSatisfy({ take($0, false) }) else { return }
        }
        var hasMore = framer.isStuck
        var hasBegun = false
        while hasMore {
            hasMore = if case .bytes = try fill(upTo: settings.readSize) { true } else { false }
            if !hasMore { decode { $0.finish() } }
            guard let piece = framer.takeUnfinished() else { continue }
            guard take(piece, exchange(&hasBegun, with: true)) else { return }
        }
    }

    private func fill(upTo size: Int) throws -> Reading {
        var reading = Reading.nothingYet
        if stage == .encoding, framer.pending.isEmpty { place = input.place }
        func read(into space: UnsafeMutableRawBufferPointer) throws -> Int {
            reading = try input.read(into: space)
            return if case .bytes(let count) = reading { count } else { 0 }
        }
        if decoder == nil {
            try framer.fill(upTo: size, by: read)
        } else {
            let raw = try [UInt8](unsafeUninitializedCapacity: size) { $1 = try read(into: .init($0)) }
            decode { $0.decode(raw) }
        }
        lastRead = scheduler.now
        if case .bytes = reading { readEnd = input.growingFile?.offset }
        if stage == .encoding, case .bytes = reading { examineBeginning(isComplete: false) }
        return reading
    }

    private func frame(isAtEnd: Bool) -> [Parcel] {
        if stage == .header { findHeader(isAtEnd: isAtEnd) }
        if stage == .leftOut {
            leftOutSize = heldSize - (decoder?.heldSize ?? 0)
            framer = settings.makeFramer(file: file)
        }
        skipLongRecord(isAtEnd: isAtEnd)
        guard stage == .records, longRecord == nil else { return [] }
        let isGrowingText = settings.isText && settings.table == nil && !input.isFinite
        if isGrowingText, framer.syntax !== Syntax.lines, framer.pending.contains(.newline) {
            // The file began with CRs alone, as a progress bar does, but now has a newline. From here on it is split at
            // newlines.
            let pending = Array(framer.pending)
            framer = settings.makeFramer(file: file)
            framer.append(pending)
        }
        let parcel = framer.frame()
        if parcel != nil { mayNeedHint = false }
        if framer.pending.count >= TextBeginning.size || framer.isStuck { hintAtCarriageReturns() }
        return parcel.map { [$0] } ?? []
    }

    private func frameAtPause() -> [Parcel] {
        skipLongRecord(isPaused: true)
        return locate(
            stage == .records && longRecord == nil ? framer.frameAtPause(isEnd: false).map { [$0] } ?? [] : [])
    }

    /// Sets `lastPlace` to the place in the file of the records that have just been framed, and returns the records.
    private func locate(_ parcels: [Parcel]) -> [Parcel] {
        guard let end = readEnd.map({ $0 - heldSize }) else { return parcels }
        lastPlace = max(parcels.reduce(end) { $0 - encodedSize(of: $1.bytes) }, 0)..<max(end, 0)
        return parcels
    }

    private func encodedSize(of text: Bytes) -> Int { isDecoding ? UTF16Decoder.encodedSize(of: text) : text.count }

    private func frameRest() -> [Parcel] {
        if stage == .encoding { examineBeginning(isComplete: true) }
        decode { $0.finish() }
        let complete = frame(isAtEnd: true)
        guard stage == .records else { return [] }
        hintAtCarriageReturns()
        return complete + (framer.frameAtPause(isEnd: true).map { [$0] } ?? [])
    }

    // MARK: Records that are too long

    /// Goes on after a record of a followed file that is too long, because no later run would get past that record
    /// either. Returns `nil` if the last read has met no such record.
    func framePastLongRecord() -> [Parcel]? { beginToSkipLongRecord() ? locate(frame(isAtEnd: false)) : nil }

    private var maySkipRecord: Bool { input.growingFile != nil && framer.pending.count > settings.longestRecord }

    private func beginToSkipLongRecord() -> Bool {
        guard framer.isStuck, maySkipRecord, let file = input.growingFile else { return false }
        let rows = settings.table?.header.map { RowFraming(framer.syntax, separators: [$0.separator]) }
        let skip = LongRecordSkip(
            framer.syntax, rows: rows, reach: Pattern.reach, opensRecord: settings.recordStart?.matches)
        longRecord = LongRecord(path: file.path, offset: file.offset - heldSize, skip: skip)
        framer.restart(dropping: 0)
        return true
    }

    private func skipLongRecord(isPaused: Bool = false, isAtEnd: Bool = false) {
        guard var record = longRecord else { return }
        let count = record.skip.consume(framer.pending, isPaused: isPaused, isAtEnd: isAtEnd)
        record.size += encodedSize(of: framer.pending.part(0..<count))
        framer.restart(dropping: count)
        longRecord = record.skip.isComplete ? nil : record
        if record.skip.isComplete { console.report(record.failure(limit: settings.longestRecord)) }
        guard record.skip.hasQuotedLineEnd else { return }
        (stage, leftOutSize, longRecord) = (.leftOut, record.size, nil)
        tableFailure = record.failureOfQuote(limit: settings.longestRecord)
    }

    // MARK: Encodings, line endings and headers

    private func examineBeginning(isComplete: Bool) {
        let first = Array(framer.pending)
        let head = input.head()
        guard isComplete || !UTF16Decoder.isUndecided(beginning: head ?? first) else { return }
        let beginning = TextBeginning(head ?? first)
        stage = settings.table == nil ? .records : .header
        sizeSearchedForHeader = 0
        mayNeedHint = head == nil && settings.table == nil
        decoder = beginning.decoder
        if beginning.isGzip {
            console.notice("\(input.name): this looks like gzip data; to pace its lines, pipe it through zcat")
        }
        if settings.isStamped, decoder == nil, first.contains(0) {
            console.warn(
                "\(input.name) contains NUL bytes, and the timestamp on each line will spoil binary data; "
                    + "to copy it unchanged, use -L, as in: pace -L 1M")
        }
        if decoder != nil { console.notice("\(input.name): decoding UTF-16 to UTF-8") }
        let splitsAtCR = head != nil && beginning.hasOnlyCarriageReturns
        guard splitsAtCR || decoder != nil else { return }
        // The last line of a growing file cannot wait to see whether an LF follows its CR.
        let byReturn = input.isFinite ? Syntax.mixedLines : Syntax(delimiter: [.carriageReturn], isTextFile: true)
        framer = settings.makeFramer(file: file, syntax: splitsAtCR ? byReturn : nil)
        if decoder == nil { framer.append(first) } else { decode { $0.decode(first) } }
    }

    private func findHeader(isAtEnd: Bool) {
        guard let table = settings.table else { return }
        // Only a line end can complete another row. The last byte of the previous read is searched again, because it
        // may be a CR that was waiting for its LF.
        let unseen = framer.pending.dropFirst(max(sizeSearchedForHeader - 1, 0))
        let mayHaveNewRow = sizeSearchedForHeader == 0 || unseen.contains { $0 == .newline || $0 == .carriageReturn }
        guard mayHaveNewRow || isAtEnd || framer.pending.count > settings.longestRecord else { return }
        sizeSearchedForHeader = framer.pending.count
        let head = { [self] in input.head().map { TextBeginning($0).text } ?? [] }
        let isAllThereIs = isAtEnd || framer.pending.count > settings.longestRecord
        do {
            switch try HeaderSearch(table: table, name: input.name, console: console)
                .examine(framer.pending, at: place, head: head, isAtEnd: isAllThereIs)
            {
            case .needsMore: break
            case .leftOut:
                stage = .leftOut
                if !settings.follows { self.isAtEnd = true }
            case .rows(let framing, let size):
                let rest = Array(framer.pending.dropFirst(size))
                framer = Framer(framing, longestRecord: settings.longestRecord, file: file)
                stage = .records
                skipped = size
                framer.append(rest)
            }
        } catch {
            stage = .leftOut
            tableFailure = error
        }
    }

    private func decode(_ step: (inout UTF16Decoder) -> [UInt8]) {
        guard var decoder else { return }
        let wasSound = !decoder.hasFaults
        framer.append(step(&decoder))
        if wasSound, decoder.hasFaults { console.notice("\(input.name): replacing invalid UTF-16 with U+FFFD") }
        self.decoder = decoder
    }

    /// Suggests splitting at CR. pace cannot look ahead in a stream, so it splits a stream at CR only when asked to.
    private func hintAtCarriageReturns() {
        guard mayNeedHint else { return }
        mayNeedHint = false
        guard TextBeginning(Array(framer.pending.prefix(TextBeginning.size))).hasOnlyCarriageReturns else { return }
        console.notice("\(input.name): lines seem to end in CR alone; to split them there, use -d '\\r'")
    }

    // MARK: Silence

    private func restartSilence() {
        guard settings.recordStart != nil else { return }
        isPaused = false
        pauseAlarm.set(for: isWanted && framer.awaitsPause ? scheduler.now + settings.recordTimeout : nil)
    }

    private func pause() {
        isPaused = true
        onPause()
    }
}
