import Messages
import Pacing
import Records
import Timing
import Units

/// Sums up a dry run: how long the job would take, what it would mostly wait for, and what that assumes.
package final class Forecast: WaitObserver {
    private let hasTimetable: Bool
    private let noun: String
    /// How long the run has waited for each cause, by the words that name the cause.
    private var waited: [String: Time] = [:]
    private var present: (cause: CauseOfWait, since: Time)?
    private var waitedForPace = Time.zero

    package init(for plan: Plan) {
        hasTimetable = plan.timetable != nil
        noun = plan.copiesBytes ? "byte" : "record"
    }

    package func observe(_ wait: WakeUpPlan, of pacer: borrowing Pacer, at now: Time) -> Time? {
        endWait(at: now)
        // A replay stands still while the timetable is off, so no record may be waiting then.
        let cause = hasTimetable && pacer.status.isPaused ? .timetable : wait.cause
        present = cause.map { ($0, now) }
        return nil
    }

    package func summary(of counts: Ledger.Counts, at end: Time, calendar: any TimeOfDay) -> String {
        endWait(at: end)
        var summary = "dry run: \(counts.released.counting(noun)) would "
        summary += end == .zero ? "go at once" : "take \(end.inTwoUnits), until \(Self.time(at: end, in: calendar))"
        if counts.dropped > 0 { summary += "; \(counts.dropped) more would be dropped" }
        if counts.failed > 0 { summary += "; \(counts.failed) more would fail" }
        if let (cause, length) = waited.max(by: { $0.value < $1.value }), length > .zero {
            summary += "; \(length > waitedForPace ? cause : "the pace") causes most of the waiting"
        }
        return summary
    }

    private func endWait(at now: Time) {
        guard let (cause, since) = present.take() else { return }
        switch cause {
        case .limit(let limit, let isPerKey):
            waited["\(isPerKey ? "--key-limit" : "--limit") \(limit.spelled)", default: .zero] += now - since
        case .hold: waited["a hold from an earlier run", default: .zero] += now - since
        case .replay: waited["the timing of the replay", default: .zero] += now - since
        case .timetable: waited["the time in which --at is off", default: .zero] += now - since
        case .roomForKey: waited["the lack of room for keys", default: .zero] += now - since
        case .pace, .store: waitedForPace += now - since
        }
    }

    private static func time(at moment: Time, in calendar: any TimeOfDay) -> String {
        let pattern = moment < .seconds(6 * 86400) ? "%a %H:%M" : "%Y-%m-%d %H:%M"
        let second = calendar.wallTime(at: moment).wholeSeconds
        return String(decoding: calendar.format(second: second, pattern: Array(pattern.utf8)), as: UTF8.self)
    }
}

extension Time {
    /// The duration in its two largest units that are not zero, such as `2d 16m`.
    fileprivate var inTwoUnits: String {
        guard self >= .seconds(60) else { return rough }
        var left = wholeSeconds
        var parts: [String] = []
        for (size, name) in [(86400, "d"), (3600, "h"), (60, "m"), (1, "s")] where left >= size {
            parts.append("\(left / size)\(name)")
            left %= size
        }
        return parts.prefix(2).joined(separator: " ")
    }
}
