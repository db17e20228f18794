import Messages
import Records
import Timing
import Units

/// Finds out how a log writes its times, and then when each of its records is due.
struct LogTimes {
    /// How long records without a time are held at the start, in case the rest of the sample is about to arrive.
    static let sampleWait = Time.milliseconds(100)
    private static let sampleSize = 100
    /// This many consecutive records without a time are too many for a stack trace, and cause a notice.
    private static let untimedRecordsForNotice = 1000

    private let settings: ReplaySettings
    private let keepsTexts: Bool
    private var sample: [(position: Int, text: [UInt8])] = []
    /// How large the sample was when it was last looked at.
    private var examined = 0
    /// How many records have been searched in vain for the format that is given. It is `nil` without such a search.
    private var preamble: Int?
    private var reader: TimeReader?
    private(set) var description: String?
    private var replay: Replay
    private var offset: Time?
    /// The position of the last record that has been labelled.
    private var position = 0
    /// How many consecutive records have had no time.
    private var untimed = 0
    private var hasWarnedOfUncutTime = false
    /// The positions at which later files begin, for the files from which no time has been read yet.
    var fileStarts = Deque<Int>()
    /// The last two times as they are written, if they are kept.
    private(set) var written: (before: [UInt8], last: [UInt8]) = ([], [])

    init(_ settings: ReplaySettings, keepsTexts: Bool) {
        self.settings = settings
        self.keepsTexts = keepsTexts
        replay = settings.replay
        preamble = settings.format == nil ? nil : 0
    }

    var hasFormat: Bool { reader != nil }
    /// Whether more records would help to choose the time format.
    var wantsSample: Bool {
        !hasFormat && (sample.count < Self.sampleSize || preamble ?? .max < Self.untimedRecordsForNotice)
    }

    mutating func sample(_ parcel: Parcel) {
        var rest = parcel
        while let count = preamble, count < settings.longestPreamble, rest.count > 0 {
            guard !settings.findsTime(in: rest.firstRecord.text) else {
                (preamble, sample) = (nil, [])
                break
            }
            preamble = count + 1
            addToSample(rest.removeFirst(records: 1))
        }
        addToSample(rest)
    }

    private mutating func addToSample(_ parcel: Parcel?) {
        var rest = parcel
        rest?.removeFirst(records: Self.sampleSize - sample.count)?.forEachRecord {
            sample.append(($0.position, Array($0.text.prefix(settings.field == nil ? TimeReader.reach : .max))))
        }
    }

    /// Chooses how to read times if the sample shows a way, and throws if the complete sample shows none. A live input
    /// is not waited for, so the choice is made again each time that the sample has doubled.
    mutating func chooseFormat(isAtEnd: Bool) throws(Failure) {
        let isFinal = isAtEnd || sample.count == Self.sampleSize && preamble ?? .max >= settings.longestPreamble
        if hasFormat {
            let sizeForNewChoice = isFinal ? examined + 1 : 2 * examined
            guard sample.count >= sizeForNewChoice else { return }
        }
        guard !sample.isEmpty else { return }
        examined = sample.count
        let choice = TimeChoice(sample: sample.map(\.text), format: settings.format, field: settings.field)
        guard var chosen = choice.reader else {
            if isFinal, offset ?? .zero == .zero {
                throw Failure("--replay: " + choice.objection(atSpeed: replay.speed))
            }
            if offset ?? .zero == .zero { reader = nil }
            return
        }
        description = choice.description
        guard reader?.isLike(chosen) != true else { return }
        if chosen.readsNumbers, !hasFormat { try checkReadingsInSample(by: chosen) }
        let times = sample.prefix { $0.position <= position }.compactMap {
            $0.text.withUnsafeBytes { chosen.read($0)?.time }
        }
        replay.goOn(from: times.last)
        reader = chosen
    }

    /// Gives a record its offset. A record without a time gets the offset of the record before it, and so does one with a stray time.
    /// - Parameter upcoming: The parcel that begins with the record, and some of the parcels that have been read after it.
    mutating func label(_ record: Record, _ label: inout Label, upcoming: () -> [Parcel], remark: (Step) -> Void)
        throws(Failure)
    {
        defer {
            label.offset = offset
            position = record.position
        }
        guard let found = reader?.read(record.text) else { return noteMissingTime(in: record, remark: remark) }
        var opensFile = false
        while !fileStarts.isEmpty, fileStarts[0] <= record.position { opensFile = fileStarts.popFirst() != nil }
        if !opensFile, let stray = StrayTime(found.time, after: replay.latest), let earlier = reader?.withoutLastTime,
            stray.isConfirmed(by: times(after: record.position, in: upcoming(), by: earlier))
        {
            reader = earlier
        } else {
            try advance(to: found, in: record, opensFile: opensFile, remark: remark)
        }
        untimed = 0
        guard settings.cutsTime else { return }
        let size = TimeReader.leadingSize(of: found, in: record.text)
        label.hiddenSize = size ?? 0
        label.cost.bytes -= size ?? 0
        if size == nil, !exchange(&hasWarnedOfUncutTime, with: true) {
            remark(
                .notice(
                    "--cut-time: record \(record.position) does not begin with its time, so the time is not removed"))
        }
    }

    private mutating func advance(
        to found: TimeReader.Found, in record: Record, opensFile: Bool, remark: (Step) -> Void
    )
        throws(Failure)
    {
        if !found.otherTimes.isEmpty {
            try Self.checkReadings(of: found, in: (record.position, record.text), by: reader, after: replay)
        }
        if let size = replay.advance(to: found.time, opensFile: opensFile),
            size > (opensFile ? .seconds(1) : Replay.longestStepBack)
        {
            remark(.stepBack(StepBack(position: record.position, size: Time(size), opensFile: opensFile)))
        }
        offset = replay.offset
        if keepsTexts { written = (written.last, Array(record.text[found.range])) }
    }

    /// The times of the records that follow `position` in the same file, each read as if it came next.
    private func times(after position: Int, in parcels: [Parcel], by reader: TimeReader) -> [Duration] {
        let end = min(position + 1 + Replay.longestDetour, fileStarts.isEmpty ? .max : fileStarts[0])
        var times: [Duration] = []
        for var rest in parcels {
            _ = rest.removeFirst(records: position + 1 - rest.position)
            rest.removeFirst(records: end - rest.position)?.forEachRecord { record in
                var trial = reader
                if let found = trial.read(record.text) { times.append(found.time) }
            }
        }
        return times
    }

    private mutating func noteMissingTime(in record: Record, remark: (Step) -> Void) {
        untimed += 1
        guard untimed == Self.untimedRecordsForNotice else { return }
        let extent = "the \(untimed) records up to \(record.position) have no time (\(description ?? ""))"
        remark(.notice("\(extent), so they go without waiting; the last is \(record.text.excerpt)"))
    }

    /// Refuses numbers that can be read in two ways before any record has gone, if the sample shows them.
    private func checkReadingsInSample(by reader: TimeReader) throws(Failure) {
        var (reader, replay) = (reader, replay)
        for (position, text) in sample {
            let record = Parcel(copying: text)
            guard let found = reader.read(record.bytes) else { continue }
            try Self.checkReadings(of: found, in: (position, record.bytes), by: reader, after: replay)
            _ = replay.advance(to: found.time, opensFile: false)
            withExtendedLifetime(record) {}
        }
    }

    private static func checkReadings(
        of found: TimeReader.Found, in record: (position: Int, text: Bytes), by reader: TimeReader?,
        after replay: Replay
    ) throws(Failure) {
        let offsets = ([found.time] + found.otherTimes).map { time in
            var trial = replay
            _ = trial.advance(to: time, opensFile: false)
            return trial.offset
        }
        guard Set(offsets).count > 1, let reader else { return }
        let ways = reader.patterns(for: found, in: record.text).map { "--time-format \($0.quoted)" }.listed()
        let doubt =
            reader.readsNumbers
            ? "the time can be read as seconds or as a time of day" : "day and month can be read two ways"
        throw Failure("record \(record.position): \(doubt) in \(record.text.excerpt); use \(ways)")
    }
}
