import Messages
import Records
import Timing

/// Finds out how a log writes its times, and then when each of its records is due.
struct LogTimes {
    /// How long records without a time are held at the start, in case the rest of the sample is just behind them.
    static let sampleWait = Duration.milliseconds(100)
    private static let sampleSize = 100
    /// So many records in a row without a time are no stack trace.
    private static let longestSilence = 1000

    private let settings: ReplaySettings
    private let keepsTexts: Bool
    private var sample: [(position: Int, text: [UInt8])] = []
    /// How large the sample was when it was last looked at.
    private var examined = 0
    private var reader: TimeReader?
    private(set) var description: String?
    private var replay: Replay
    private var offset: Duration?
    /// The last record that has been labelled, and how many in a row have had no time.
    private var position = 0
    private var untimed = 0
    private var hasWarnedOfUncutTime = false
    /// Where the later files begin that no time has been read in yet.
    var fileStarts = Deque<Int>()
    /// The last two times as they are written, if they are kept.
    private(set) var written: (before: [UInt8], last: [UInt8]) = ([], [])

    init(_ settings: ReplaySettings, keepsTexts: Bool) {
        (self.settings, self.keepsTexts, replay) = (settings, keepsTexts, settings.replay)
    }

    var isSettled: Bool { reader != nil }
    /// Whether more records would help to settle.
    var wantsSample: Bool { !isSettled && sample.count < Self.sampleSize }

    mutating func sample(_ run: Run) {
        var rest = run
        rest.removeFirst(records: Self.sampleSize - sample.count)?.forEachRecord {
            sample.append(($0.position, Array($0.text.prefix(settings.field == nil ? TimeReader.reach : .max))))
        }
    }

    /// Chooses a time if the sample shows one, and throws if it never will. A live input is not waited for, so its
    /// choice is made again each time that the sample has doubled.
    mutating func settle(isAtEnd: Bool) throws(Failure) {
        let isFinal = isAtEnd || sample.count == Self.sampleSize
        guard !sample.isEmpty, sample.count >= (isSettled && !isFinal ? 2 * examined : isSettled ? examined + 1 : 0)
        else { return }
        examined = sample.count
        let choice = TimeChoice(sample: sample.map(\.text), format: settings.format, field: settings.field)
        guard var chosen = choice.reader else {
            if isFinal, offset ?? .zero == .zero { throw Failure("--replay: " + choice.refusal(atSpeed: replay.speed)) }
            if offset ?? .zero == .zero { reader = nil }
            return
        }
        description = choice.description
        guard reader?.isLike(chosen) != true else { return }
        let times = sample.prefix { $0.position <= position }.compactMap {
            $0.text.withUnsafeBytes { chosen.read($0)?.time }
        }
        replay.goOn(from: times.last)
        reader = chosen
    }

    /// Gives a record its offset. One without a time goes with the record before.
    mutating func label(_ record: Record, _ label: inout Label, agenda: inout Agenda) throws(Failure) {
        defer { (label.offset, position) = (offset, record.position) }
        guard let found = reader?.read(record.text) else { return noteMissingTime(in: record, agenda: &agenda) }
        if !found.otherTimes.isEmpty { try checkReadings(of: found, in: record) }
        var opensFile = false
        while !fileStarts.isEmpty, fileStarts[0] <= record.position { opensFile = fileStarts.popFirst() != nil }
        if let size = replay.advance(to: found.time, opensFile: opensFile),
            size > (opensFile ? .seconds(1) : Replay.longestStepBack)
        {
            agenda.add(.stepBack(StepBack(position: record.position, size: size, opensFile: opensFile)))
        }
        (offset, untimed) = (replay.offset, 0)
        if keepsTexts { written = (written.last, Array(record.text[found.range])) }
        guard settings.cutsTime else { return }
        let size = TimeReader.leadingSize(of: found, in: record.text)
        (label.hiddenSize, label.cost.bytes) = (size ?? 0, label.cost.bytes - (size ?? 0))
        if size == nil, !exchange(&hasWarnedOfUncutTime, with: true) {
            agenda.add(.notice("--cut-time: the time does not open record \(record.position), so it stays"))
        }
    }

    private mutating func noteMissingTime(in record: Record, agenda: inout Agenda) {
        untimed += 1
        guard untimed == Self.longestSilence else { return }
        let extent = "the \(untimed) records up to \(record.position) have no time (\(description ?? ""))"
        agenda.add(.notice("\(extent), so they go without waiting; the last is \(record.text.excerpt)"))
    }

    private func checkReadings(of found: TimeReader.Found, in record: Record) throws(Failure) {
        let offsets = ([found.time] + found.otherTimes).map { time in
            var trial = replay
            _ = trial.advance(to: time, opensFile: false)
            return trial.offset
        }
        guard Set(offsets).count > 1 else { return }
        let ways = (reader?.patterns(for: found, in: record.text) ?? []).map { "--time-format \($0.quoted)" }.listed()
        throw Failure(
            "record \(record.position): day and month can be read two ways in \(record.text.excerpt); use \(ways)")
    }
}
