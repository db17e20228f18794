/// One format at one place, and what the first records of a log show of it.
struct TimeEvidence {
    /// A time is early if no more than this stands before it.
    private static let earlyReach = 48
    private static let tellingNames = ["t", "ts", "at", "time", "timestamp", "date", "datetime", "when"]
    private static let suggestiveEndings = [
        "time", "stamp", "date", "at", "ts", "created", "epoch", "millis", "micros", "nano", "nanos", "clock", "utc",
        "unix", "now", "start", "begin", "end", "sent", "received", "seen", "logged", "updated", "modified", "sec",
        "secs", "ms", "ns",
    ]

    /// It has read nothing yet, but knows the readings that the sample rules out.
    let reader: TimeReader
    /// By the number of their record.
    let times: [Duration?]
    let count: Int
    /// The first record that has it, and where.
    let example: (text: [UInt8], found: TimeReader.Found)
    private let steps: [Duration]
    private let wordCount: Int
    /// The records that lack it, and are neither a header, a comment nor part of a stack trace.
    private let lacking: Int

    init?(_ format: TimeFormat, at place: TimePlace, in sample: [[UInt8]]) {
        var (format, trial) = (format, TimeReader(format, at: place))
        let found = sample.map { $0.withUnsafeBytes { trial.read($0) } }
        guard let first = found.firstIndex(where: { $0 != nil }), let example = found[first] else { return nil }
        format.readings = trial.patterns
        // AM and PM belong to the time only if every record has one.
        if found.contains(where: { $0?.hasHalf == false }), format.readings[0].isGuess, format.readings[0].takesHalf {
            for index in format.readings.indices { format.readings[index].takesHalf = false }
            self.init(format, at: place, in: sample)
            return
        }
        let times = found.compactMap { $0?.time }
        let isIndented = { (index: Int) in sample.indices.contains(index) && sample[index].first?.isBlank == true }
        let lacking = sample.indices.count { index in
            found[index] == nil && index >= min(first, 2) && sample[index].first?.isOne(of: "#") == false
                && !(index - 1...index + 1).contains(where: isIndented)
        }
        let wordCount = zip(sample, found).count { text, found in found.map { Self.isWord($0.range, in: text) } == true
        }
        self.init(
            reader: TimeReader(format, at: place), times: found.map { $0?.time }, count: times.count,
            example: (sample[first], example),
            steps: zip(times, times.dropFirst()).map { $1 - $0 }, wordCount: wordCount, lacking: lacking)
    }

    private init(
        reader: TimeReader, times: [Duration?], count: Int, example: ([UInt8], TimeReader.Found), steps: [Duration],
        wordCount: Int, lacking: Int
    ) {
        (self.reader, self.times, self.count, self.example) = (reader, times, count, example)
        (self.steps, self.wordCount, self.lacking) = (steps, wordCount, lacking)
    }

    var kind: TimeFormat.Kind { reader.format.kind }
    var isInMost: Bool { count > lacking }
    var isInHalf: Bool { count >= lacking }
    var changes: Bool { steps.contains { $0 != .zero } }
    /// Whether it hardly ever steps back.
    var rises: Bool { steps.count { $0 < .zero } * 10 <= steps.count }
    /// Whether it often steps back by more than a log is ever out of order.
    var isErratic: Bool { steps.count { $0 < .seconds(-60) } * 4 > steps.count }
    /// Whether most steps take months, as they do between numbers that only look like times.
    var leaps: Bool { steps.count { $0 > .seconds(32 * 86400) } * 2 > steps.count }
    var isWord: Bool { wordCount * 2 > count }
    var isEarly: Bool { reader.place.isColumn || example.found.range.lowerBound <= Self.earlyReach }
    /// Whether it is a whole number, as an identifier would be.
    var isBareNumber: Bool { example.text[example.found.range].allSatisfy(\.isDigit) }

    /// A whole number in the first column of a table is more often an identifier.
    var opensRecord: Bool {
        reader.place == .start && kind != .digits
            && !(isBareNumber && example.text[example.found.range.upperBound...].first?.isOne(of: ",;|\t\"") == true)
    }

    /// 2 for a name like `ts`, 1 for one like `created_at`, 0 for none, and -1 for any other.
    var nameWeight: Int {
        reader.place.name.map {
            Self.tellingNames.contains($0) ? 2 : Self.suggestiveEndings.contains(where: $0.hasSuffix) ? 1 : -1
        } ?? 0
    }

    /// Whether the two would give the same waits, to a second.
    func agrees(with other: TimeEvidence) -> Bool {
        let differences = zip(times, other.times).compactMap { mine, theirs in
            mine.flatMap { mine in theirs.map { mine - $0 } }
        }
        return differences.count > 1
            && differences.allSatisfy { (.seconds(-1) ... .seconds(1)).contains($0 - differences[0]) }
    }

    /// It is none if it is part of a name, as in `app.log.2026-03-01_13:00:00` or `blk_1700000000`.
    private static func isWord(_ range: Range<Int>, in text: [UInt8]) -> Bool {
        let (before, after) = (text[..<range.lowerBound].suffix(2), text[range.upperBound...].prefix(2))
        return text[range].contains(where: \.isBlank)
            || !(before.last?.isOne(of: "._/") == true && before.first?.isBlank == false
                || after.first?.isOne(of: "._") == true && after.last?.isLetter == true)
    }
}
