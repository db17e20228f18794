import Units

/// A pace for each time of the day, in local time. Each entry holds until the next, around midnight.
package struct Timetable: Equatable, Sendable {
    package struct Entry: Equatable, Sendable {
        /// Seconds after midnight.
        package let time: Int
        /// With `nil`, nothing is released.
        package var pace: Pace?

        package init(time: Int, pace: Pace?) {
            self.time = time
            self.pace = pace
        }
    }

    /// A stretch of time with one pace. Its times are seconds since 1970.
    package struct Period: Equatable {
        package let pace: Pace?
        package let times: Range<Int>
    }

    private static let day = 86400

    private let entries: [Entry]
    package var zone: Zone

    package init(_ entries: [Entry], in zone: Zone) {
        self.zone = zone
        self.entries = entries.sorted { $0.time < $1.time }
    }

    /// The period that contains `now`. It lasts until the pace changes, or for a day at least.
    package func period(at now: Int) -> Period {
        let offset = zone.offset
        let today = (now + offset(now)) / Self.day
        let changes = (today - 2...today + 2).flatMap { day in
            entries.map { (time: Self.moment(ofLocalTime: day * Self.day + $0.time, offset: offset), pace: $0.pace) }
        }
        let present = changes.last { $0.time <= now } ?? changes[0]
        let next = changes.first { $0.time > now && $0.pace != present.pace } ?? changes[changes.count - 1]
        return Period(pace: present.pace, times: present.time..<next.time)
    }

    /// When the local clock first shows `local` or a later time. So when the clocks change, a time in the repeated hour
    /// is its first occurrence, and a time in the skipped hour is the end of that hour.
    static func moment(ofLocalTime local: Int, offset: (Int) -> Int) -> Int {
        let candidates = [local - offset(local - day), local - offset(local + day)].sorted()
        if let exact = candidates.first(where: { $0 + offset($0) == local }) { return exact }
        var range = candidates[0]...candidates[1]
        while range.count > 1 {
            let middle = range.lowerBound + (range.count - 1) / 2
            range = middle + offset(middle) >= local ? range.lowerBound...middle : middle + 1...range.upperBound
        }
        return range.lowerBound
    }
}
