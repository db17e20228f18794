import Messages
import Pacing
import Records
import Units

/// The part of the statistics that is about commands.
struct CommandStatistics {
    let attempts: AttemptTally
    private let missed: Int
    private let failures: [(text: [UInt8], count: Int)]
    private let rules: CommandRules
    private let jobs: Int
    /// Whether a higher -j would help. It would not if the server refuses more, or if -j has been raised far enough since.
    private let advisesMoreJobs: Bool

    init(_ ledger: Ledger, _ pacer: borrowing Pacer, at now: Time) {
        attempts = ledger.attempts
        missed = pacer.missedTurns(at: now)
        failures = ledger.failures.topFive
        rules = pacer.commandRules
        jobs = pacer.jobs
        advisesMoreJobs = !pacer.hasLoweredJobs && missed > pacer.turnsMissedBeforeChangeOfJobs
    }

    func lines(steeredBy steering: String?) -> [String] {
        var lines = ["attempts \(attempts.count), duration \(attempts.durations.summary)"]
        if jobs < rules.count { lines.append("jobs \(jobs), because the server refuses more at once") }
        lines += [lineOnMissedTurns(steeredBy: steering)].compactMap { $0 }
        return lines + failures.map { "\($0.count) failed: \(String(decoding: $0.text, as: UTF8.self))" }
    }

    func lineOnMissedTurns(steeredBy steering: String?) -> String? {
        let cause = advisesMoreJobs ? rules.adviceOnBusySlots(steeredBy: steering) : "every slot was busy"
        return missed > 0 ? "missed \(missed.counting("turn")) because \(cause)" : nil
    }

    func add(to object: inout JSONObject) {
        object.add("attempts", attempts.count)
        object.add("jobs", jobs)
        object.add("missed", missed)
        attempts.durations.add(as: "duration", to: &object)
        object.add(
            "failures",
            objects: failures.map { reason, count in
                var entry = JSONObject()
                Array(String(decoding: reason, as: UTF8.self).utf8).withUnsafeBytes { entry.add("reason", text: $0) }
                entry.add("count", count)
                return entry
            })
    }
}

extension CommandRules {
    func adviceOnBusySlots(steeredBy steering: String?) -> String {
        let option = sharedCount == count ? "--shared-jobs" : hasWorkers ? "--workers or -j" : "-j"
        let command = steering.flatMap {
            sharedCount == count ? nil : ", as with '\($0) jobs \(min(2 * count, Self.mostJobs))'"
        }
        return "every slot was busy; to keep to the pace, raise \(option) above \(count)\(command ?? "")"
    }
}

extension TimeHistogram {
    var summary: String {
        "median \(quantile(0.5).rough), 99th percentile \(quantile(0.99).rough), longest \(longest.rough)"
    }

    func add(as name: String, to object: inout JSONObject) {
        object.add(name + "_median", seconds: quantile(0.5))
        object.add(name + "_p99", seconds: quantile(0.99))
        object.add(name + "_max", seconds: longest)
    }
}
