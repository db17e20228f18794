import Messages
import Pacing
import Records
import Resuming
import Timing
import Units

/// Words and JSON for `pace ctl --state FILE status`.
package struct JobReport {
    private static let mostHoldsInText = 20

    private let job: JobInspection
    private let path: String
    /// It is `nil` unless a run is under way, and has answered.
    private let run: RunFigures?
    /// How many bytes of the followed files no run has read, if the job follows any.
    private let unread: Int?
    private let calendar: any TimeOfDay
    /// The holds that have not ended, the longest first. A hold without a key is on all records.
    private let holds: [(key: [UInt8]?, hold: ScheduleHistory.Hold)]

    /// - Parameter calendar: Its moment zero is now.
    package init(on job: JobInspection, at path: String, run: RunFigures?, unread: Int?, calendar: any TimeOfDay) {
        self.run = run
        self.unread = unread
        self.job = job
        self.path = path
        self.calendar = calendar
        holds = job.rules.histories.compactMap { key, history in history.hold.map { (key, $0) } }
            .filter { $0.1.until > .zero }.sorted { $0.1.until > $1.1.until }
    }

    private var nextTurn: Time {
        // The first version of the state tells only when the whole burst is available again.
        let afterLastTurn = job.rules.pace.hasSuffix(",1") ? job.rules.histories[nil]?.turns.last?.burstRefilled : nil
        let holdOnAll = holds.first { $0.key == nil }?.hold.until
        return max(job.rules.nextTurn ?? afterLastTurn ?? .zero, holdOnAll ?? .zero, .zero)
    }

    /// With keys, it is the rate of the slowest key.
    private var adaptedRate: Double? { job.rules.histories.values.compactMap(\.adaptedRate).min() }

    /// The periods of calendar limits over all records, as far as they have not ended.
    private var quotas: [(count: Int, used: Int, reset: Time)] {
        (job.rules.histories[nil]?.usages ?? []).compactMap { usage in
            usage.calendar.map { ($0.count, usage.amounts[0], $0.end - calendar.wallTime(at: .zero)) }
        }.filter { $0.reset > .zero }
    }

    package var status: [UInt8] {
        let lost = job.progress.lostCount > 0 ? "\(job.progress.lostCount) lost, " : ""
        var lines =
            (run.map(lines(on:)) ?? [job.isRunning ? "running" : "not running"]) + [
                "\(job.progress.doneCount) done, \(job.progress.failedCount) failed, \(lost)\(job.pendingCount) read and still to do"
            ]
        if let (size, left) = job.bytes, size > 0 {
            let share = (100 * Double(left) / Double(size)).fixed(1)
            lines.append("\(share)% of the input was left: \(left) of \(size.counting("byte"))")
        }
        if let unread { lines.append("\(unread.counting("byte")) of the followed input still unread") }
        if case let count = job.setAsideCount, count > 0 {
            lines.append("\(count) of the done records failed, and --undelivered set them aside")
        }
        if case let count = job.progress.results.keptCount, count > 0 {
            lines.append("\(count.counting("result")) kept, and not yet written")
        }
        lines.append("last active \(job.age.rough) ago, at \(calendar.spelled(.zero - job.age - .seconds(1)))")
        for (key, hold) in holds.prefix(Self.mostHoldsInText) {
            let subject = key.map { "key \($0.excerpt) " } ?? ""
            lines.append("\(subject)held for \(hold.until.rough)\(hold.cause.map { ": \($0)" } ?? "")")
        }
        if holds.count > Self.mostHoldsInText {
            lines.append("\((holds.count - Self.mostHoldsInText).counting("more key")) held")
        }
        for (count, used, reset) in quotas {
            lines.append(
                "\(used) of \(count) used; the quota is reset in \(reset.rough), at \(calendar.spelled(reset))")
        }
        if let adaptedRate { lines.append("--adapt has arrived at \(adaptedRate.roughRate)") }
        if run?.isPaused != true { lines.append(nextTurn > .zero ? "next turn in \(nextTurn.rough)" : "next turn now") }
        return Array(lines.map { "\(path): \($0)".escaped + "\n" }.joined().utf8)
    }

    /// What a person wants to know first of a job that is running.
    private func lines(on run: RunFigures) -> [String] {
        let state = "running" + (run.isPaused ? ", paused" : "") + (run.hold.map { ", held for \($0.rough)" } ?? "")
        let done = job.progress.doneCount
        let share = run.recordsLeft.map { " (\(100 * done / max(done + $0, 1))%)" } ?? ""
        let end = run.timeLeft.map { ", \($0.rough) left, until \(calendar.spelled($0))" } ?? ""
        let settings = [run.spelledPace.map { "pace \($0)" } ?? "no pace", run.jobs.map { "-j \($0)" }]
        return [
            "\(state); \(done) done\(share) at \(run.rate.roughRate)\(end)",
            settings.compactMap { $0 }.joined(separator: ", "),
        ] + [run.missedTurns].compactMap { $0 }
    }

    package var statusAsJSON: [UInt8] {
        var object = JSONObject()
        object.add("running", literal: "\(job.isRunning)")
        object.add("done", job.progress.doneCount)
        object.add("failed", job.progress.failedCount)
        object.add("lost", job.progress.lostCount)
        object.add("pending", job.pendingCount)
        object.add("input_size", job.bytes?.size)
        object.add("input_left", job.bytes?.left)
        object.add("input_unread", unread)
        object.add("set_aside", job.setAsideCount)
        object.add("results_kept", job.progress.results.keptCount)
        object.add("idle", seconds: job.age)
        object.add("held", seconds: run?.hold ?? holds.first?.hold.until ?? .zero)
        object.add("rate", literal: run?.rate.fixed(6) ?? "null")
        object.add("time_left", literal: run?.timeLeft?.seconds.fixed(6) ?? "null")
        object.add("pace", literal: (run?.pace ?? adaptedRate)?.fixed(6) ?? "null")
        object.add("jobs", run?.jobs)
        object.add("paused", literal: "\(run?.isPaused == true)")
        object.add("next_turn", seconds: nextTurn)
        object.add(
            "quotas",
            objects: quotas.map { count, used, reset in
                var entry = JSONObject()
                entry.add("count", count)
                entry.add("used", used)
                entry.add("reset", seconds: reset)
                return entry
            })
        object.add(
            "holds",
            objects: holds.map { key, hold in
                var entry = JSONObject()
                key?.withUnsafeBytes { entry.add("key", text: $0) }
                entry.add("held", seconds: hold.until)
                hold.cause?.systemBytes.withUnsafeBytes { entry.add("cause", text: $0) }
                return entry
            })
        return object.line
    }
}
