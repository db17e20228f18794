/// Reads the time of each record of a log, in one format and from one place.
package struct TimeReader {
    /// How much of a record's text is searched, unless a field is named.
    package static let reach = 4096

    package struct Found {
        package var time: Duration
        /// The time under the other reading, while day and month can be read either way.
        package var otherTime: Duration?
        /// Whether this record has shown the first of two readings to be impossible.
        package var isOtherReadingRight = false
        /// How many bytes the time, its brackets and the space after it take, if they open the text.
        package var leadingSize: Int?
    }

    private let format: TimeFormat
    private let place: TimePlace
    private var readings: [(pattern: TimePattern, clock: LogClock)]
    private var sum = Duration.zero

    /// Settles on the format and place that fit the first records best. Fails if none has a time.
    package init?(sample: [[UInt8]], format: TimeFormat?, field: Field?) {
        let formats = format.map { [$0] } ?? TimeFormat.known + (field == nil ? [] : [.seconds])
        let place = field.map(TimePlace.field) ?? (format?.rank == .number ? .start : nil)
        let candidates = formats.flatMap { format in
            (place.map { [$0] } ?? Self.places(of: format, in: sample)).compactMap {
                Candidate(TimeReader(format, at: $0), sample: sample)
            }
        }
        // Headers and stack traces have no time, but the true one is in no fewer records than a chance match is.
        let widest = candidates.map(\.matches).max() ?? 0
        let plausible = candidates.filter {
            $0.matches * 2 >= widest && ($0.reader.format.rank != .stamp || $0.isRising)
        }
        guard let best = plausible.min(by: { $0.demerits.lexicographicallyPrecedes($1.demerits) }) else { return nil }
        self = best.reader
    }

    private init(_ format: TimeFormat, at place: TimePlace) {
        self.format = format
        self.place = place
        readings = format.readings.map { ($0, LogClock()) }
    }

    package var description: String {
        let name = format.readings.count > 1 ? patterns.joined(separator: " or ") : format.name
        return "\(name) \(place.description)"
    }

    /// The readings that are still possible.
    package var patterns: [String] { readings.map(\.pattern.source) }

    /// Returns `nil` for a record without a time. A reading under which a time is impossible is given up.
    package mutating func read(_ text: Bytes) -> Found? {
        let text = if case .field = place { text } else { text.part(0..<min(text.count, Self.reach)) }
        let other = readings.count > 1 ? read(text, as: 1) : nil
        guard var found = read(text, as: 0) else {
            guard var other else { return nil }
            readings.removeFirst()
            other.isOtherReadingRight = true
            return other
        }
        if other == nil, readings.count > 1 { readings.removeLast() }
        found.otherTime = other?.time
        return found
    }

    private mutating func read(_ text: Bytes, as index: Int) -> Found? {
        var written = WrittenTime()
        guard let range = place.search(text, { format.read(text, at: $0, as: readings[index].pattern, into: &written) })
        else { return nil }
        let time = readings[index].clock.read(written)
        if format.isDelta { sum += time }
        return Found(time: format.isDelta ? sum : time, leadingSize: Self.leadingSize(ofTimeAt: range, in: text))
    }

    private static func leadingSize(ofTimeAt range: Range<Int>, in text: Bytes) -> Int? {
        var cursor = TextCursor(text: text, index: range.upperBound)
        if range.lowerBound > 0 {
            let isBracketed = text[0] == UInt8(ascii: "[") && text[1..<range.lowerBound].allSatisfy(\.isBlank)
            guard isBracketed, cursor.take(anyOf: "]") != nil else { return nil }
        }
        _ = cursor.take(anyOf: " \t")
        return cursor.index
    }

    private static func places(of format: TimeFormat, in sample: [[UInt8]]) -> [TimePlace] {
        var places: [TimePlace] = []
        for text in sample where places.count < 16 {
            text.withUnsafeBytes { text in
                for index in text.indices where index == 0 || !text[index - 1].isAlphanumeric {
                    guard places.count < 16,
                        format.readings.contains(where: { format.range(in: text, at: index, as: $0) != nil })
                    else { continue }
                    let place = TimePlace(of: index, in: text)
                    if !places.contains(place) { places.append(place) }
                }
            }
        }
        return places
    }

    /// A reader, and how it fares on the sample.
    private struct Candidate {
        var reader: TimeReader
        let matches: Int
        let isRising: Bool
        /// What speaks against it, the weightiest first.
        let demerits: [Int]

        init?(_ reader: TimeReader, sample: [[UInt8]]) {
            var trial = reader
            let times = sample.compactMap { $0.withUnsafeBytes { trial.read($0)?.time } }
            let spots = sample.lazy.compactMap { text in
                text.withUnsafeBytes { text in
                    reader.place.search(text) { reader.format.range(in: text, at: $0, as: trial.readings[0].pattern) }
                }
            }
            guard let spot = spots.first else { return nil }
            let steps = zip(times, times.dropFirst()).map { $1 - $0 }
            self.reader = reader
            self.reader.readings.removeAll { reading in !trial.readings.contains { $0.pattern == reading.pattern } }
            matches = times.count
            isRising = steps.count { $0 < .zero } * 10 <= steps.count
            let isErratic = steps.count { $0 < .seconds(-60) } * 4 > steps.count
            let isConstant = steps.allSatisfy { $0 == .zero }
            // A time at the start, or under a name like "ts", is the record's own even if it stands still.
            let flaws = [isErratic, !reader.place.isTelling, !reader.place.isTelling && isConstant].map { $0 ? 1 : 0 }
            demerits = [reader.format.rank.rawValue] + flaws + [spot.lowerBound, -spot.count]
        }
    }
}
