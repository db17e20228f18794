/// Reads the time of each record of a log, in one format and from one place.
package struct TimeReader {
    /// How many bytes of a record's text are searched for the time. There is no limit if the time is in a field.
    package static let reach = 4096
    /// When a date can be read in several ways, a reading under which the time moves by more than `implausibleStep`
    /// is dropped, provided that the time moves by less than `plausibleStep` under another reading.
    private static let implausibleStep = Duration.seconds(300 * 86400)
    private static let plausibleStep = Duration.seconds(32 * 86400)

    /// A time that was found in a record.
    package struct Found {
        /// The time on the reader's own timeline. Only differences between times from one reader are meaningful.
        package var time: Duration
        package var range: Range<Int>
        /// If the date is ambiguous, the times under the other readings that disagree with `time`.
        package var otherTimes: [Duration] = []
        var hasAMOrPM: Bool
    }

    /// One way to read the format, with the last time that it gave and the step that led to that time.
    private struct Reading {
        let pattern: TimePattern
        let minute = KnownMinute()
        var clock = LogClock()
        var previous: Duration?
        var step = Duration.zero
        /// The clock and the previous time as they were before the last record.
        var earlier: (clock: LogClock, previous: Duration?) = (LogClock(), nil)

        /// Returns a time whose place on the reader's timeline has yet to be filled in.
        @inline(__always)
        mutating func read(_ text: Bytes, in format: TimeFormat, at place: TimePlace) -> Found? {
            var written = WrittenTime()
            let range = place.search(text) { format.read(text, at: $0, as: pattern, into: &written, after: minute) }
            guard let range else { return nil }
            earlier = (clock, previous)
            let now = clock.read(written)
            (step, previous) = format.isDelta ? (now, previous) : (now - (previous ?? now), now)
            return Found(time: .zero, range: range, hasAMOrPM: written.isAfternoon != nil)
        }
    }

    let format: TimeFormat
    let place: TimePlace
    /// The readings that no record has ruled out yet.
    private var readings: [Reading]
    private var time = Duration.zero

    init(_ format: TimeFormat, at place: TimePlace) {
        self.format = format
        self.place = place
        readings = format.readings.map { Reading(pattern: $0) }
    }

    var patterns: [TimePattern] { readings.map(\.pattern) }

    package var readsNumbers: Bool { format.kind == .number }

    package func isLike(_ other: TimeReader) -> Bool { format == other.format && place == other.place }

    /// Returns the patterns that are still possible, written as the user would give them to --time-format for the time
    /// `found`.
    package func patterns(for found: Found, in text: Bytes) -> [String] {
        readings.map { $0.pattern.spelled(for: text, at: found.range.lowerBound) }
    }

    /// Returns `nil` for a record without a time.
    package mutating func read(_ text: Bytes) -> Found? {
        let text = if case .field = place { text } else { text.part(0..<min(text.count, Self.reach)) }
        guard readings.count > 1 else { return readings[0].read(text, in: format, at: place).map { advance(to: $0) } }
        let all = readings.indices.map { readings[$0].read(text, in: format, at: place) }
        guard let found = all.lazy.compactMap({ $0 }).first else { return nil }
        readings = zip(readings, all).filter { $1 != nil }.map(\.0)
        let stepSize = { (reading: Reading) in max(reading.step, .zero - reading.step) }
        if readings.contains(where: { stepSize($0) < Self.plausibleStep }) {
            readings.removeAll { stepSize($0) > Self.implausibleStep }
        }
        var agreed = found
        agreed.otherTimes = readings.filter { $0.step != readings[0].step }.map { time + $0.step }
        return advance(to: agreed)
    }

    /// Returns this reader as it was before it read its last time, or `nil` if the log gives only gaps. A stray time must
    /// be taken back, or it could move a log without dates to the next day.
    package var withoutLastTime: TimeReader? {
        guard !format.isDelta else { return nil }
        var reader = self
        reader.time -= readings[0].step
        for index in readings.indices {
            (reader.readings[index].clock, reader.readings[index].previous) = readings[index].earlier
        }
        return reader
    }

    /// Returns the number of bytes taken up by the time, its brackets and one blank after it. Returns `nil` if the time
    /// is not at the start of `text`.
    package static func leadingSize(of found: Found, in text: Bytes) -> Int? {
        var cursor = TextCursor(text: text, index: found.range.upperBound)
        if found.range.lowerBound > 0 {
            let isBracketed = text[0].isOne(of: "[(") && text[1..<found.range.lowerBound].allSatisfy(\.isBlank)
            guard isBracketed, cursor.take(anyOf: "])") != nil else { return nil }
        }
        _ = cursor.take(anyOf: " \t")
        return cursor.index
    }

    private mutating func advance(to found: consuming Found) -> Found {
        time += readings[0].step
        found.time = time
        return found
    }
}
