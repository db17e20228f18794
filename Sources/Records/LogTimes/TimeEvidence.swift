/// A candidate for the time of a log: one format at one place, with what a sample of the first records shows about it.
struct TimeEvidence {
    /// A time counts as early in its record if at most this many bytes precede it.
    private static let earlyReach = 48
    private static let timeNames = ["t", "ts", "at", "time", "timestamp", "date", "datetime", "when"]
    private static let timeNameEndings = [
        "time", "stamp", "date", "at", "ts", "created", "epoch", "millis", "micros", "nano", "nanos", "clock", "utc",
        "unix", "now", "start", "begin", "end", "sent", "received", "seen", "logged", "updated", "modified", "sec",
        "secs", "ms", "ns",
    ]

    /// A reader for this candidate that has not read any record yet. The readings that the sample rules out are already
    /// removed.
    let reader: TimeReader
    /// The time of each record in the sample, or `nil` for a record without this time.
    let times: [Duration?]
    /// The number of records in the sample that have this time.
    let count: Int
    /// The first record that has this time, and where in that record the time was found.
    let example: (text: [UInt8], found: TimeReader.Found)
    private let steps: [Duration]
    private let wordCount: Int
    /// The number of records without this time. Records that look like a header, a comment or part of a stack trace are
    /// not counted.
    private let missingCount: Int

    init?(_ format: TimeFormat, at place: TimePlace, in sample: [[UInt8]]) {
        var format = format
        var trial = TimeReader(format, at: place)
        let found = sample.map { $0.withUnsafeBytes { trial.read($0) } }
        guard let first = found.firstIndex(where: { $0 != nil }), let example = found[first] else { return nil }
        format.readings = trial.patterns
        // AM and PM belong to the time only if every record has one.
        let someLackAMOrPM = found.contains { $0?.hasAMOrPM == false }
        if someLackAMOrPM, format.readings[0].isGuess, format.readings[0].takesAMOrPM {
            for index in format.readings.indices { format.readings[index].takesAMOrPM = false }
            self.init(format, at: place, in: sample)
            return
        }
        let times = found.compactMap { $0?.time }
        let isIndented = { (index: Int) in sample.indices.contains(index) && sample[index].first?.isBlank == true }
        let missingCount = sample.indices.count { index in
            guard found[index] == nil else { return false }
            let mayBeHeader = index < min(first, 2)
            let isEmptyOrComment = sample[index].first?.isOne(of: "#") ?? true
            let mayBeStackTrace = (index - 1...index + 1).contains(where: isIndented)
            return !mayBeHeader && !isEmptyOrComment && !mayBeStackTrace
        }
        let wordCount = zip(sample, found).count { text, found in
            guard let found else { return false }
            return Self.isWord(found.range, in: text)
        }
        self.init(
            reader: TimeReader(format, at: place), times: found.map { $0?.time }, count: times.count,
            example: (sample[first], example),
            steps: zip(times, times.dropFirst()).map { $1 - $0 }, wordCount: wordCount, missingCount: missingCount)
    }

    private init(
        reader: TimeReader, times: [Duration?], count: Int, example: ([UInt8], TimeReader.Found), steps: [Duration],
        wordCount: Int, missingCount: Int
    ) {
        self.reader = reader
        self.times = times
        self.count = count
        self.example = example
        self.steps = steps
        self.wordCount = wordCount
        self.missingCount = missingCount
    }

    var kind: TimeFormat.Kind { reader.format.kind }
    var isInMost: Bool { count > missingCount }
    var isInHalf: Bool { count >= missingCount }
    var changes: Bool { steps.contains { $0 != .zero } }
    /// Whether the time goes backward in at most a tenth of the steps between records.
    var rises: Bool { steps.count { $0 < .zero } * 10 <= steps.count }
    /// Whether more than a quarter of the steps go back by over a minute, which is more than the records of a log are
    /// out of order.
    var isErratic: Bool { steps.count { $0 < .seconds(-60) } * 4 > steps.count }
    /// Whether most steps are longer than a month, as they are between numbers that only look like times.
    var leaps: Bool { steps.count { $0 > .seconds(32 * 86400) } * 2 > steps.count }
    /// Whether the time usually stands as a word of its own, and not inside a longer name.
    var isWord: Bool { wordCount * 2 > count }
    var isEarly: Bool { reader.place.isColumn || example.found.range.lowerBound <= Self.earlyReach }
    /// Whether the time is written as digits alone, as an identifier would be.
    var isBareNumber: Bool { example.text[example.found.range].allSatisfy(\.isDigit) }

    /// Whether the time opens the record. A whole number in the first column of a table does not count, because such a
    /// number is more often an identifier.
    var opensRecord: Bool {
        guard reader.place == .start, kind != .digits else { return false }
        let endsColumn = example.text[example.found.range.upperBound...].first?.isOne(of: ",;|\t\"") == true
        return !(isBareNumber && endsColumn)
    }

    /// How strongly the key before the time suggests a time. The weight is 2 for a key like `ts`, 1 for a key like
    /// `created_at`, 0 if there is no key, and -1 for any other key.
    var nameWeight: Int {
        guard let name = reader.place.name else { return 0 }
        if Self.timeNames.contains(name) { return 2 }
        return Self.timeNameEndings.contains(where: name.hasSuffix) ? 1 : -1
    }

    /// Whether a replay by this candidate and a replay by `other` would wait equally long, to within a second.
    func agrees(with other: TimeEvidence) -> Bool {
        let differences = zip(times, other.times).compactMap { mine, theirs -> Duration? in
            guard let mine, let theirs else { return nil }
            return mine - theirs
        }
        return differences.count > 1
            && differences.allSatisfy { (.seconds(-1) ... .seconds(1)).contains($0 - differences[0]) }
    }

    /// Whether the time in `range` is a word of its own. A time is not a word if it is part of a name, as in
    /// `app.log.2026-03-01_13:00:00` or `blk_1700000000`.
    private static func isWord(_ range: Range<Int>, in text: [UInt8]) -> Bool {
        if text[range].contains(where: \.isBlank) { return true }
        let before = text[..<range.lowerBound].suffix(2)
        let after = text[range.upperBound...].prefix(2)
        let isJoinedBefore = before.last?.isOne(of: "._/") == true && before.first?.isBlank == false
        let isJoinedAfter = after.first?.isOne(of: "._") == true && after.last?.isLetter == true
        return !isJoinedBefore && !isJoinedAfter
    }
}
