import Messages
import Records
import Timing

/// Finds out how a log writes its times, and then when each of its records is due.
struct LogTimes {
    /// How long records without a time are held at the start, in case the rest of the sample is just behind them.
    static let sampleWait = Duration.milliseconds(100)
    private static let sampleSize = 100

    private let settings: ReplaySettings
    private var texts: [[UInt8]] = []
    private var examined = 0
    private var reader: TimeReader?
    private var replay: Replay
    /// The replay under the other reading, while day and month can be read two ways.
    private var otherReplay: Replay
    private var offset: Duration?
    private var hasWarnedOfUncutTime = false

    init(_ settings: ReplaySettings) {
        self.settings = settings
        (replay, otherReplay) = (settings.replay, settings.replay)
    }

    var isSettled: Bool { reader != nil }
    var description: String? { reader?.description }
    /// How many more records would help to settle.
    var sampleRoom: Int { isSettled ? 0 : Self.sampleSize - texts.count }

    mutating func sample(_ run: Run) {
        var rest = run
        rest.removeFirst(records: sampleRoom)?.forEachRecord {
            texts.append(Array($0.text.prefix(settings.field == nil ? TimeReader.reach : .max)))
        }
    }

    /// Chooses a format if the sample shows one, and throws if it never will.
    mutating func settle(isAtEnd: Bool) throws(Failure) {
        guard !isSettled, let first = texts.first(where: { !$0.isEmpty }) ?? texts.first else { return }
        if exchange(&examined, with: texts.count) < texts.count {
            reader = TimeReader(sample: texts, format: settings.format, field: settings.field)
        }
        guard !isSettled, isAtEnd || sampleRoom == 0 else { return }
        let way =
            settings.format == nil
            ? "say where and how with --time-field and --time-format" : "check --time-format and --time-field"
        throw Failure("--replay: found no time in \(texts.count.counting("record")) like \(first.excerpt); \(way)")
    }

    /// Gives a record its offset. One without a time goes with the record before.
    mutating func label(_ record: Record, _ label: inout Label, steps: inout Steps) throws(Failure) {
        defer { label.offset = offset }
        guard let found = reader?.read(record.text) else { return }
        if found.isOtherReadingRight { replay = otherReplay }
        let stepBack = replay.advance(to: found.time)
        if let time = found.otherTime {
            _ = otherReplay.advance(to: time)
            guard otherReplay.offset == replay.offset else { throw ambiguity(in: record) }
        }
        offset = replay.offset
        if let stepBack {
            let step = "the time steps back by \(stepBack.rough)"
            steps.add(.notice("record \(record.position): \(step); the schedule starts afresh"))
        }
        guard settings.cutsTime else { return }
        label.hiddenSize = found.leadingSize ?? 0
        label.cost.bytes -= label.hiddenSize
        if found.leadingSize == nil, !exchange(&hasWarnedOfUncutTime, with: true) {
            steps.add(.notice("--cut-time: the time does not open record \(record.position), so it stays"))
        }
    }

    private func ambiguity(in record: Record) -> Failure {
        let ways = (reader?.patterns ?? []).map { "--time-format \($0.quoted)" }.listed()
        return Failure(
            "record \(record.position): day and month can be read two ways in \(record.text.excerpt); use \(ways)")
    }
}
