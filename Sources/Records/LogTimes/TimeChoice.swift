/// Chooses the time of a log on the evidence of its first records.
package struct TimeChoice {
    private static let mostPlaces = 16

    private let sample: [[UInt8]]
    private let candidates: [TimeEvidence]
    /// Whether the user has said how or where the time is written.
    private let isPointedAt: Bool
    private let winner: TimeEvidence?

    package init(sample: [[UInt8]], format: TimeFormat?, field: Field?) {
        let formats = format.map { [$0] } ?? TimeFormat.known + (field == nil ? [] : [.seconds])
        let place = field.map(TimePlace.field) ?? (format?.kind == .number ? .start : nil)
        (self.sample, isPointedAt) = (sample, format != nil || field != nil)
        var found = Self.evidence(for: formats, at: place, in: sample)
        if format == nil, field != nil, found.allSatisfy({ $0.kind == .number }) {
            // Eight digits are a date only if every number in that field is one.
            let numbers = found.first?.count ?? 0
            let dates = Self.evidence(for: TimeFormat.datesAlone, at: place, in: sample).filter { $0.count >= numbers }
            if !dates.isEmpty { found = dates }
        }
        candidates = found
        winner = Self.choose(among: candidates.filter { [isPointedAt] in isPointedAt || Self.doubt(about: $0) == nil })
    }

    /// It is `nil` if no candidate is clearly the time.
    package var reader: TimeReader? { winner?.reader }

    // MARK: The rules

    /// Why a candidate cannot be taken unasked, if so.
    private static func doubt(about time: TimeEvidence) -> String? {
        if [.stamp, .digits, .number].contains(time.kind), !time.rises { return "does not move forward" }
        if time.kind == .number { return "is only a number" }
        if time.kind == .stamp || time.opensRecord { return nil }
        let (isNamed, isDate) = (time.nameWeight > 0, time.kind == .dateAndTime)
        if !time.isWord { return "is part of a longer word" }
        // In a log whose entries have several lines, most lines have no time.
        if !time.isInMost, !(time.changes && (isNamed || time.isEarly && (isDate || time.isInHalf))) {
            return "is missing from most records"
        }
        if isNamed { return nil }
        if time.isErratic || time.leaps && !isDate { return "jumps about" }
        if time.nameWeight < 0, time.count > 1, !time.changes { return "never changes" }
        if time.nameWeight < 0, time.kind == .timeOfDay || time.isBareNumber {
            return "has a name that is not a time's"
        }
        return isDate || time.isEarly || time.changes && time.kind == .epoch ? nil : "stands late in the record"
    }

    /// What speaks for a candidate, the weightiest first.
    private static func merits(of time: TimeEvidence) -> [Int] {
        let opens = time.opensRecord && (time.kind == .dateAndTime || !time.isErratic)
        return [time.kind == .stamp && time.rises, opens, !time.isErratic].map { $0 ? 1 : 0 }
            + [
                max(time.nameWeight, 0), time.changes ? 1 : 0, -time.kind.rawValue,
                -time.example.found.range.lowerBound, time.example.found.range.count,
            ]
    }

    private static func choose(among candidates: [TimeEvidence]) -> TimeEvidence? {
        // The true time is in no fewer records than one that is only mentioned.
        let widest = candidates.filter(\.changes).map(\.count).max() ?? 0
        let ranked = candidates.filter { $0.count * 2 >= widest }.sorted {
            merits(of: $1).lexicographicallyPrecedes(merits(of: $0))
        }
        // Where two tell the same story, the one with a date is still right after a silence of a day.
        return ranked.first.map { best in
            ranked.first {
                best.changes && $0.kind.rawValue < best.kind.rawValue && $0.count >= best.count && $0.agrees(with: best)
            } ?? best
        }
    }

    // MARK: Finding candidates

    private static func evidence(for formats: [TimeFormat], at place: TimePlace?, in sample: [[UInt8]])
        -> [TimeEvidence]
    {
        formats.flatMap { format in
            (place.map { [$0] } ?? places(of: format, in: sample)).compactMap {
                TimeEvidence(format, at: $0, in: sample)
            }
        }
    }

    private static func places(of format: TimeFormat, in sample: [[UInt8]]) -> [TimePlace] {
        var (places, time) = ([TimePlace](), WrittenTime())
        for text in sample {
            text.withUnsafeBytes { text in
                for index in text.indices
                where places.count < mostPlaces && (index == 0 || !text[index - 1].isAlphanumeric) {
                    guard format.readings.contains(where: { format.read(text, at: index, as: $0, into: &time) != nil })
                    else { continue }
                    let place = TimePlace(of: index, in: text)
                    if !places.contains(place) { places.append(place) }
                }
            }
        }
        return places
    }

    // MARK: In words

    package var description: String? {
        winner.map { time in
            let patterns = time.example.text.withUnsafeBytes { time.reader.patterns(for: time.example.found, in: $0) }
            return "\(time.reader.format.name ?? patterns.joined(separator: " or ")) \(time.reader.place.description)"
        }
    }

    /// Says that there is no clear time, with a record that is no header, the candidates, and what to type for each.
    /// - Parameter speed: The speed of the replay, from which that for milliseconds follows.
    package func refusal(atSpeed speed: Double) -> String {
        let rows = sample.filter { $0.first?.isOne(of: "# \t") == false }
        let row = rows.isEmpty ? sample.first ?? [] : rows[rows.count / 2]
        let opening = "in \(sample.count.counting("record")) like \(row.excerpt)"
        guard !isPointedAt else { return "found no time \(opening); check --time-format and --time-field" }
        let numbers = Self.evidence(for: [.seconds], at: nil, in: sample).filter {
            $0.changes && $0.rises && $0.isInMost && $0.isWord
        }
        let advice = TimeAdvice(sample: sample, speed: speed)
        var spots: Set<[UInt8]> = []
        let offers = (candidates.sorted { $0.count > $1.count }.prefix(3) + numbers.prefix(1)).compactMap {
            time -> String? in
            let written = time.example.text[time.example.found.range]
            guard spots.insert(Array(written)).inserted else { return nil }
            return "\(written.excerpt) \(Self.doubt(about: time) ?? "")\(advice.ways(toTake: time))"
        }
        let way = "say where and how with --time-field and --time-format"
        return offers.isEmpty
            ? "found no time \(opening); \(way)"
            : "found no clear time \(opening); \(way): \(offers.joined(separator: "; "))"
    }
}
