/// Reads the time of each record of a log, in one format and from one place.
package struct TimeReader {
    /// How much of a record's text is searched, unless a field is named.
    package static let reach = 4096
    /// A reading under which the time leaps by a year is given up for one under which it moves by less than a month.
    private static let (leap, step) = (Duration.seconds(300 * 86400), Duration.seconds(32 * 86400))

    package struct Found {
        /// On an axis of the reader's own.
        package var time: Duration
        package var range: Range<Int>
        /// The time under each other reading that gives another.
        package var otherTimes: [Duration] = []
        var hasHalf: Bool
    }

    private struct Reading {
        let pattern: TimePattern
        var clock = LogClock()
        var previous: Duration?
        var step = Duration.zero
    }

    let format: TimeFormat
    let place: TimePlace
    /// Those that no record has ruled out yet.
    private var readings: [Reading]
    private var time = Duration.zero

    init(_ format: TimeFormat, at place: TimePlace) {
        self.format = format
        self.place = place
        readings = format.readings.map { Reading(pattern: $0) }
    }

    var patterns: [TimePattern] { readings.map(\.pattern) }

    package func isLike(_ other: TimeReader) -> Bool { format == other.format && place == other.place }

    /// The patterns that are still possible, as a user would give them for a time that has been found.
    package func patterns(for found: Found, in text: Bytes) -> [String] {
        readings.map { $0.pattern.spelled(for: text, at: found.range.lowerBound) }
    }

    /// Returns `nil` for a record without a time.
    package mutating func read(_ text: Bytes) -> Found? {
        let text = if case .field = place { text } else { text.part(0..<min(text.count, Self.reach)) }
        guard readings.count > 1 else { return read(text, as: 0).map { advance(to: $0) } }
        let all = readings.indices.map { read(text, as: $0) }
        guard let found = all.lazy.compactMap({ $0 }).first else { return nil }
        readings = zip(readings, all).filter { $1 != nil }.map(\.0)
        let size = { (reading: Reading) in max(reading.step, .zero - reading.step) }
        if readings.contains(where: { size($0) < Self.step }) { readings.removeAll { size($0) > Self.leap } }
        var agreed = found
        agreed.otherTimes = readings.filter { $0.step != readings[0].step }.map { time + $0.step }
        return advance(to: agreed)
    }

    /// How many bytes a time, its brackets and the space after it take, if they open the text.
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

    @inline(__always)
    private mutating func read(_ text: Bytes, as index: Int) -> Found? {
        var written = WrittenTime()
        guard let range = place.search(text, { format.read(text, at: $0, as: readings[index].pattern, into: &written) })
        else { return nil }
        let now = readings[index].clock.read(written)
        readings[index].step = format.isDelta ? now : now - (exchange(&readings[index].previous, with: now) ?? now)
        return Found(time: time, range: range, hasHalf: written.isAfternoon != nil)
    }
}
