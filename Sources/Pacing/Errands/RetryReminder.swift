import Messages
import Units

/// Under --retry forever, reminds the user of the records that keep failing, since no failure will ever name them.
struct RetryReminder {
    private struct Entry {
        let since: Time
        var attempts: Int
        var reason: String
    }

    private static let interval = Time.seconds(300)
    private static let mostNamed = 10

    /// When the next notices are due. It is `nil` while no record is failing.
    private(set) var time: Time?
    /// The errands that have failed and have not ended, by the position of their first record.
    private var entries: [Int: Entry] = [:]

    mutating func noteFailure(at position: Int, attempts: Int, because reason: String, at now: Time) {
        entries[position] = Entry(since: entries[position]?.since ?? now, attempts: attempts, reason: reason)
        time = time ?? now + Self.interval
    }

    mutating func noteEnd(at position: Int) {
        guard time != nil, entries.removeValue(forKey: position) != nil, entries.isEmpty else { return }
        time = nil
    }

    /// The notices that are due. A record that has only just begun to fail is left for the next time.
    mutating func takeNotices(at now: Time) -> [String] {
        time = now + Self.interval
        let failing = entries.filter { now - $0.value.since >= Self.interval / 2 }.sorted { $0.key < $1.key }
        let named = failing.prefix(Self.mostNamed).map { position, entry in
            "record \(position) is still failing after \(entry.attempts.counting("attempt")) "
                + "in \((now - entry.since).rough): \(entry.reason)"
        }
        let others = failing.count - named.count
        return named + (others > 0 ? ["the same goes for \(others.counting("more record"))"] : [])
    }
}
