import Platform
import Records
import Timing

/// Finds out how a log writes its times, and then when each of its records is due.
final class LogTimes {
    struct Timing {
        /// From the first record with a time; `nil` before that one.
        var offset: Duration?
        var leadingSize: Int?
    }

    private static let sampleSize = 100

    private let settings: ReplaySettings
    private let field: Field?
    private let console: Console
    private var texts: [[UInt8]] = []
    private var examined = 0
    private var noticed = 0
    private var reader: TimeReader?
    private var replays: [String: Replay] = [:]
    private var offset: Duration?
    private var failure: Failure?
    private var hasWarnedOfUncutTime = false

    init(_ settings: ReplaySettings, separator: [UInt8]?, console: Console) {
        self.settings = settings
        self.console = console
        field = settings.fieldNumber.map { Field($0, separator: separator) }
    }

    var isSettled: Bool { reader != nil }
    var description: String? { reader?.description }
    /// How many more records would help to settle.
    var sampleRoom: Int { isSettled ? 0 : Self.sampleSize - texts.count }

    func sample(_ run: Run) {
        var rest = run
        rest.removeFirst(records: sampleRoom, bytes: .max)?.forEachRecord {
            texts.append(Array($0.text.prefix(TimeReader.reach)))
        }
    }

    /// Whether records have been sampled since this was last asked, and more would be welcome.
    func isSampleGrowing() -> Bool {
        sampleRoom > 0 && exchange(&noticed, with: texts.count) < texts.count
    }

    /// Chooses a format if the sample shows one, and throws if it never will.
    func settle(isAtEnd: Bool) throws(Failure) {
        if let failure { throw failure }
        guard !isSettled, let first = texts.first(where: { !$0.isEmpty }) ?? texts.first else { return }
        if exchange(&examined, with: texts.count) < texts.count {
            reader = TimeReader(sample: texts, format: settings.format, field: field)
        }
        guard !isSettled, isAtEnd || sampleRoom == 0 else { return }
        let way =
            settings.format == nil
            ? "say where and how with --time-field and --time-format" : "check --time-format and --time-field"
        throw Failure(
            "--replay: found no time in \(texts.count.counting("record")) like \(Self.excerpt(first)); \(way)")
    }

    func timing(of record: Record) throws -> Timing {
        guard let found = reader?.read(record.text) else { return Timing(offset: offset) }
        var stepBack: Duration?
        for (pattern, time) in found.times { stepBack = replays[pattern, default: settings.replay].advance(to: time) }
        let offsets = found.times.map { replays[$0.pattern]?.offset }
        if offsets.contains(where: { $0 != offsets[0] }) {
            let ways = found.times.map { "--time-format \($0.pattern.quoted)" }.listed()
            let failure = Failure(
                "record \(record.position): day and month can be read two ways in \(Self.excerpt(record.text)); use \(ways)"
            )
            self.failure = failure
            throw failure
        }
        if let stepBack {
            console.notice(
                "record \(record.position): the time steps back by \(stepBack.rough); the schedule starts afresh")
        }
        if settings.cutsTime, found.leadingSize == nil, !exchange(&hasWarnedOfUncutTime, with: true) {
            console.notice("--cut-time: the time does not open record \(record.position), so it stays")
        }
        offset = offsets[0]
        return Timing(offset: offset, leadingSize: found.leadingSize)
    }

    private static func excerpt(_ text: some Collection<UInt8>) -> String {
        let shown = String(systemBytes: text.prefix(400))
        return (shown.count > 80 ? shown.prefix(80) + "..." : shown).quoted
    }
}
