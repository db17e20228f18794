import Pacing
import Platform
import Records
import Timing
import Units

/// The options that say when records are released, and which records may wait in the buffer.
extension OptionGroup {
    static let timing = OptionGroup(
        title: "To set the pace and the limits",
        options: [
            Option(.interval, "i", takes: "DURATION", help: "wait at least DURATION between records") {
                guard !$1.contains("/") else { throw ValueError(reason: "is a rate; give it to --rate") }
                $0.plan.rules.pace = .interval(try Time(parsing: $1))
            }.also(in: .demo, .wait, .try).excluding(.rate),
            Option(.rate, "r", takes: "RATE", help: "spread records evenly at RATE") {
                guard (try? Time(parsing: $1)) == nil else {
                    throw ValueError(reason: "has no slash; write a rate like 30/m, or give it to --interval")
                }
                $0.plan.rules.pace = .rate(try Quota(parsing: $1))
            }.also(in: .demo, .wait, .try),
            Option(.rateLimit, "L", takes: "SIZE", help: "copy bytes unchanged at SIZE a second, as pv does") {
                $0.plan.rules.pace = try Pace(parsingByteRate: $1)
            }.inSummary(),
            Option(.burst, takes: "N", help: "let up to N go together after a pause (default 1)") {
                $0.burst = $1
            }.also(in: .demo, .wait, .try).inSummary(),
            Option(.limit, takes: "RATE[@ZONE]", help: "never exceed RATE; with ZONE, by the calendar") {
                $0.plan.rules.limits.append(try Quota(parsingLimit: $1))
            }.also(in: .demo, .wait, .try).inSummary(),
            Option(.ramp, takes: "DURATION=PACE", help: "move the rate to PACE over DURATION; repeatable") {
                $0.movingPace.stages.append(try Ramp.Stage(parsing: $1))
            }.excluding(.at, .share),
            Option(.at, takes: "TIME=PACE", help: "use PACE from TIME on, each day; give several") {
                $0.movingPace.entries.append(try Timetable.Entry(parsing: $1))
            }.excluding(.interval, .rate, .share),
            Option(
                .jitter, takes: "DURATION|N%", choices: ["poisson"],
                help: "add a random part of this to each wait, or 'poisson'"
            ) {
                $0.plan.rules.jitter = try Jitter(parsing: $1)
            }.also(in: .demo),
            Option(.count, "n", takes: "N", help: "stop after N records or batches") {
                $0.plan.count = try Int(count: $1)
            }.inSummary(),
            Option(.batch, takes: "N", help: "release up to N waiting records in one turn") {
                $0.plan.batch = Cost(
                    records: try Int(count: $1, in: 1...Amount.largest), bytes: $0.plan.batch?.bytes ?? .max)
            },
            Option(.batchBytes, takes: "SIZE", help: "release up to SIZE of waiting records in one turn") {
                $0.plan.batch = Cost(records: $0.plan.batch?.records ?? .max, bytes: try Int(size: $1))
            },
            Option(.batchWait, takes: "DURATION", help: "wait up to DURATION for a batch to fill") {
                $0.plan.batchWait = try Time(positive: $1)
            }.needing(.batch, .batchBytes).excluding(.debounce),
            Option(.waitAtMost, takes: "DURATION", help: "exit 75 if the next turn is further away") {
                $0.plan.longestWait = try Time(parsing: $1)
            },
            Option(.linger, help: "after the last record, wait until another may go") {
                $0.plan.lingers = true
            },
        ])

    static let buffer = OptionGroup(
        title: "To thin out a flood",
        options: [
            Option(.drop, help: "release what the pace allows, and drop the rest") {
                $0.plan.capacity.records = 0
                $0.plan.capacity.overflow = .dropNewest
                $0.plan.samples = true
            }.also(in: .demo).excluding(.buffer, .overflow, .debounce, .batchWait, .maxAge, .unique, .tick)
                .inSummary(),
            Option(.pass, takes: "REGEX", help: "release matching records at once, despite the pace") {
                $0.passPatterns.append(try Pattern.parsing($1))
            }.excluding(.share, .tick).inSummary(),
            Option(.markDrops, help: "show in the output how many records were dropped") { _ in }.excluding(.tick),
            Option(.buffer, "b", takes: "N", help: "let up to N records wait (default 1000)") {
                $0.plan.capacity.records = try Int(count: $1)
            }.also(in: .demo),
            Option(.bufferBytes, takes: "SIZE", help: "let up to SIZE of records wait (default 64MiB)") {
                $0.plan.capacity.bytes = try Int(size: $1, in: 0...Amount.largest)
            },
            Option(
                .overflow, "o", takes: "POLICY", choices: Overflow.allCases.map(\.rawValue),
                help: "when full: block, drop-oldest, drop-newest or fail"
            ) {
                $0.plan.capacity.overflow = try $1.choice(of: "a policy")
            }.also(in: .demo),
            Option(.maxAge, takes: "DURATION", help: "drop a record that has waited longer than DURATION") {
                $0.plan.maxAge = try Time(positive: $1)
            }.also(in: .demo),
        ])
}
