import Messages
import Pacing
import Records
import Timing
import Units

/// The state of a run at one moment, for people and for programs.
package struct Statistics {
    package var counts: Ledger.Counts
    var elapsed: Time
    /// Records per second, or with commands attempts per second, measured over `span`.
    package var rate: Double
    /// The time from the first release to the last.
    package var span: Time
    var bufferPeak: Int
    var waits: TimeHistogram
    private let commands: CommandStatistics?
    var isPaused: Bool
    /// How many attempts were throttled, under --backoff, and how long the longest hold still lasts.
    var throttled: Int?
    var hold: Time?
    /// It is `nil` without --id.
    private let skipped: Int?
    var units: Int128?
    var mostDropped: [(text: [UInt8], count: Int)]?
    /// A description of the time format that --replay has found in the records.
    var timeFormat: String?
    /// Whether each byte is a record, so that the counts and the rate are in bytes.
    let copiesBytes: Bool
    var presentRate: PresentRate?
    /// The limits that follow a calendar. What is used of a limit is `nil` if each key or a store counts it.
    private let quotas: [(limit: String, used: Int?, reset: Time)]

    package init(_ ledger: Ledger, _ pacer: borrowing Pacer, plan: Plan, at now: Time) {
        copiesBytes = plan.copiesBytes
        quotas = pacer.calendarLimits(at: now).map { standing, isPerKey in
            let limit = "\(isPerKey ? "--key-limit" : "--limit") \(standing.quota.spelled)"
            return (limit, isPerKey || plan.isShared ? nil : standing.used, standing.reset - now)
        }
        presentRate = PresentRate(ofMoving: pacer, plan: plan, at: now)
        let status = pacer.status
        counts = ledger.counts
        skipped = plan.labels.hasIDs ? counts.skipped : nil
        elapsed = now
        commands = if plan.commands == nil { nil } else { CommandStatistics(ledger, pacer, at: now) }
        rate = commands?.attempts.rate ?? ledger.rate
        span = commands?.attempts.span ?? ledger.span
        bufferPeak = status.peak
        waits = ledger.waits
        isPaused = status.isPaused
        throttled = plan.commands?.backsOff == true ? status.throttledAttempts : nil
        units = status.usedUnits ?? (plan.labels.hasCosts ? 0 : nil)
        hold = status.hold(at: now)
        mostDropped = pacer.mostDroppedKeys
        timeFormat = status.timeFormat
    }

    private var namedCounts: KeyValuePairs<String, Int> {
        [
            "read": counts.read, "released": counts.released, "dropped": counts.dropped, "failed": counts.failed,
            "unsent": counts.unsent, "waiting": counts.waiting,
        ]
    }

    package var summary: String { summary(steeredBy: nil) }

    /// - Parameter steering: The words with which a command is sent to this run, if the summary goes to their user.
    package func summary(steeredBy steering: String?) -> String {
        let state = (isPaused ? ", paused" : "") + (hold.map { ", held for \($0.rough)" } ?? "")
        let rateText = copiesBytes ? rate.roughSize + "/s" : rate.roughRate
        let lines =
            [
                (copiesBytes ? "bytes " : "") + namedCounts.map { "\($0.key) \($0.value)" }.joined(separator: ", ")
                    + (skipped.map { "; skipped \($0)" } ?? "") + (throttled.map { "; throttled \($0)" } ?? "")
                    + (units.map { "; units \($0)" } ?? ""),
                "rate \(rateText) over \(span.rough)\(state), buffer peak \(bufferPeak)",
                "\(commands == nil ? "wait" : "wait in the buffer") \(waits.summary)",
            ] + (commands?.lines(steeredBy: steering) ?? [])
        let losses = mostDropped.flatMap {
            $0.isEmpty ? nil : "most dropped: " + $0.map { "\($0.excerpt) \($1)" }.joined(separator: ", ")
        }
        return
            (lines + quotas.map { "\($0.limit): \($0.used.map { "\($0) used, " } ?? "")reset in \($0.reset.rough)" }
            + [presentRate.map { "present pace \($0.text)" }, timeFormat.map { "times read as \($0)" }, losses]
            .compactMap { $0 }).map(\.asMessage).joined()
    }

    package func lineOnMissedTurns(steeredBy steering: String) -> String? {
        commands?.lineOnMissedTurns(steeredBy: steering)
    }

    package var json: [UInt8] {
        var object = JSONObject()
        for (name, count) in namedCounts { object.add(name, count) }
        if let skipped { object.add("skipped", skipped) }
        if copiesBytes { object.add("unit", literal: #""bytes""#) }
        object.add("elapsed", seconds: elapsed)
        object.add("rate", literal: rate.fixed(6))
        if let presentRate { object.add("pace", literal: presentRate.perSecond.fixed(6)) }
        object.add("buffer_peak", bufferPeak)
        waits.add(as: "wait", to: &object)
        commands?.add(to: &object)
        object.add("paused", literal: "\(isPaused)")
        if let throttled { object.add("throttled", throttled) }
        if let units { object.add("units", literal: "\(units)") }
        if let hold = hold ?? throttled.map({ _ in .zero }) { object.add("held", seconds: hold) }
        if !quotas.isEmpty {
            object.add(
                "quotas",
                objects: quotas.map { limit, used, reset in
                    var entry = JSONObject()
                    Array(limit.utf8).withUnsafeBytes { entry.add("limit", text: $0) }
                    entry.add("used", used)
                    entry.add("reset", seconds: reset)
                    return entry
                })
        }
        timeFormat.map { Array($0.utf8) }?.withUnsafeBytes { object.add("time_format", text: $0) }
        if let mostDropped {
            object.add(
                "most_dropped",
                objects: mostDropped.map { key, drops in
                    var entry = JSONObject()
                    key.withUnsafeBytes { entry.add("key", text: $0) }
                    entry.add("dropped", drops)
                    return entry
                })
        }
        return object.line
    }
}
