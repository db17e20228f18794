/// Chooses the format and the place of a log's times, by examining a sample of the log's first records.
package struct TimeChoice {
    private static let mostPlaces = 16

    private let sample: [[UInt8]]
    private let candidates: [TimeEvidence]
    /// Whether the user has said how or where the time is written.
    private let isSpecified: Bool
    private let winner: TimeEvidence?

    package init(sample: [[UInt8]], format: TimeFormat?, field: Field?) {
        let formats = format.map { [$0] } ?? TimeFormat.known + (field == nil ? [] : [.numberInField])
        let place = field.map(TimePlace.field) ?? (format?.kind == .number ? .start : nil)
        self.sample = sample
        isSpecified = format != nil || field != nil
        var found = Self.evidence(for: formats, at: place, in: sample)
        if format == nil, field != nil, found.allSatisfy({ $0.kind == .number }) {
            // Eight digits are a date only if every number in that field is one.
            let numbers = found.first?.count ?? 0
            let dates = Self.evidence(for: TimeFormat.datesAlone, at: place, in: sample).filter { $0.count >= numbers }
            if !dates.isEmpty { found = dates }
        }
        candidates = found
        let eligible = isSpecified ? found : found.filter { Self.doubt(about: $0) == nil }
        winner = Self.choose(among: eligible)
    }

    /// The reader for the chosen time, or `nil` if no candidate is clearly the time of the log.
    package var reader: TimeReader? { winner?.reader }

    // MARK: The rules

    /// Returns the reason why pace does not choose this candidate unless the user asks for it, or `nil` if there is no
    /// such reason.
    private static func doubt(about time: TimeEvidence) -> String? {
        if [.stamp, .digits, .number].contains(time.kind), !time.rises { return "does not move forward" }
        if time.kind == .number { return "is only a number" }
        if time.kind == .stamp || time.opensRecord { return nil }
        let isNamed = time.nameWeight > 0
        let isDate = time.kind == .dateAndTime
        if !time.isWord { return "is part of a longer word" }
        // In a log whose entries have several lines, most lines have no time.
        let isConvincingByPlace = time.isEarly && (isDate || time.isInHalf)
        let mayOpenMultilineEntries = time.changes && (isNamed || isConvincingByPlace)
        if !time.isInMost, !mayOpenMultilineEntries { return "is missing from most records" }
        if isNamed { return nil }
        if time.isErratic || time.leaps && !isDate { return "jumps about" }
        if time.nameWeight < 0, time.count > 1, !time.changes { return "never changes" }
        if time.nameWeight < 0, time.kind == .timeOfDay || time.isBareNumber {
            return "has a name that does not suggest a time"
        }
        let isChangingEpoch = time.changes && time.kind == .epoch
        if isDate || time.isEarly || isChangingEpoch { return nil }
        return "is far from the start of the record"
    }

    /// Returns the scores by which candidates are ranked, the most important score first. Higher scores are better.
    private static func merits(of time: TimeEvidence) -> [Int] {
        let isRisingStamp = time.kind == .stamp && time.rises
        let opensRecord = time.opensRecord && (time.kind == .dateAndTime || !time.isErratic)
        let range = time.example.found.range
        return [
            isRisingStamp ? 1 : 0,
            opensRecord ? 1 : 0,
            time.isErratic ? 0 : 1,
            max(time.nameWeight, 0),
            time.changes ? 1 : 0,
            -time.kind.rawValue,
            -range.lowerBound,
            range.count,
        ]
    }

    private static func choose(among candidates: [TimeEvidence]) -> TimeEvidence? {
        // A log's own time occurs in at least as many records as a time that messages merely mention, so much rarer
        // candidates are ruled out.
        let highestCount = candidates.filter(\.changes).map(\.count).max() ?? 0
        let ranked = candidates.filter { $0.count * 2 >= highestCount }.sorted {
            merits(of: $1).lexicographicallyPrecedes(merits(of: $0))
        }
        guard let best = ranked.first else { return nil }
        guard best.changes else { return best }
        // If a surer kind of time gives the same waits, that kind is better. For example, a time with a date stays
        // correct after a gap of a day, and a time of day does not.
        let surer = ranked.first {
            $0.kind.rawValue < best.kind.rawValue && $0.count >= best.count && $0.agrees(with: best)
        }
        return surer ?? best
    }

    // MARK: Finding candidates

    private static func evidence(for formats: [TimeFormat], at place: TimePlace?, in sample: [[UInt8]])
        -> [TimeEvidence]
    {
        let wordStarts = sample.map { text in
            place == nil ? text.indices.filter { $0 == 0 || !text[$0 - 1].isAlphanumeric } : []
        }
        return formats.flatMap { format in
            let placesToTry = place.map { [$0] } ?? places(of: format, in: sample, wordStarts: wordStarts)
            return placesToTry.compactMap { TimeEvidence(format, at: $0, in: sample) }
        }
    }

    /// - Parameter wordStarts: For each record of the sample, the offsets at which a word begins.
    private static func places(of format: TimeFormat, in sample: [[UInt8]], wordStarts: [[Int]]) -> [TimePlace] {
        var places: [TimePlace] = []
        var time = WrittenTime()
        for (text, starts) in zip(sample, wordStarts) {
            text.withUnsafeBytes { text in
                for reading in format.readings {
                    for index in starts where places.count < mostPlaces {
                        guard format.read(text, at: index, as: reading, into: &time) != nil else { continue }
                        let place = TimePlace(of: index, in: text)
                        if !places.contains(place) { places.append(place) }
                    }
                }
            }
        }
        return places
    }

    // MARK: Messages

    package var description: String? {
        winner.map { time in
            let patterns = time.example.text.withUnsafeBytes { time.reader.patterns(for: time.example.found, in: $0) }
            return "\(time.reader.format.name ?? patterns.joined(separator: " or ")) \(time.reader.place.description)"
        }
    }

    /// Returns the message for a log without a clear time. The message quotes a record that is not a header, lists the
    /// candidates, and gives the options that select each candidate.
    /// - Parameter speed: The speed of the replay. The --speed to suggest for times in milliseconds is derived from it.
    package func objection(atSpeed speed: Double) -> String {
        let rows = sample.filter { $0.first?.isOne(of: "# \t") == false }
        let row = rows.isEmpty ? sample.first ?? [] : rows[rows.count / 2]
        let firstPart = "in \(sample.count.counting("record")) like \(row.excerpt)"
        guard !isSpecified else { return "found no time \(firstPart); check --time-format and --time-field" }
        let numbers = Self.evidence(for: [.seconds], at: nil, in: sample).filter {
            $0.changes && $0.rises && $0.isInMost && $0.isWord
        }
        let advice = TimeAdvice(sample: sample, speed: speed)
        var offeredTexts: Set<[UInt8]> = []
        // One record cannot show whether its time moves.
        let usable = candidates.filter { sample.count == 1 || $0.changes && ($0.rises || advice.isSeriesOfGaps($0)) }
        let shortlist = usable.sorted { $0.count > $1.count }.prefix(3) + numbers.prefix(1)
        let offers = shortlist.compactMap { time -> String? in
            let written = time.example.text[time.example.found.range]
            guard offeredTexts.insert(Array(written)).inserted else { return nil }
            return "\(written.excerpt) \(Self.doubt(about: time) ?? "")\(advice.ways(toTake: time))"
        }
        let way = "give its place with --time-field and its format with --time-format"
        return offers.isEmpty
            ? "found no time \(firstPart); \(way)"
            : "found no clear time \(firstPart); \(way): \(offers.joined(separator: "; "))"
    }
}
