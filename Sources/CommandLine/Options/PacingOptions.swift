import Pacing
import Platform
import Records
import Timing

/// The options that say when records are released, and which records may wait in the buffer.
extension OptionGroup {
    static let everyday = OptionGroup(
        title: "For every day",
        options: [
            Option("plain", "p", help: "write the records alone, without stamps") {
                $0.output.stamp = nil
            }.excluding("timestamp", "timestamp-at"),
            Option(
                "timestamp", "t", takes: "FORMAT", choices: StampStyle.named.map(\.key),
                help: "iso (default), utc, epoch, elapsed, delta or strftime"
            ) {
                $0.output.stamp = try StampStyle(parsing: $1)
            },
            Option("count", "n", takes: "N", help: "stop after N releases") {
                $0.plan.count = try Int(count: $1)
            },
            Option("buffer", "b", takes: "N", help: "let N records wait (default 1000)") {
                $0.plan.capacity.records = try Int(count: $1)
            }.also(in: .demo),
            Option(
                "overflow", "o", takes: "POLICY", choices: Overflow.allCases.map(\.rawValue),
                help: "block (default), drop-oldest, drop-newest or fail"
            ) {
                $0.plan.capacity.overflow = try $1.choice(of: "a policy")
            }.also(in: .demo),
        ])

    static let timing = OptionGroup(
        title: "To keep to a quota",
        options: [
            Option("interval", "i", takes: "D", help: "the pace, as the shortest gap") {
                guard !$1.contains("/") else { throw ValueError(reason: "is a rate; give it to --rate") }
                $0.plan.rules.pace = .interval(try Duration(parsing: $1))
            }.also(in: .demo, .wait, .try).excluding("rate"),
            Option("rate", "r", takes: "RATE", help: "the pace, as records or bytes in a period") {
                guard (try? Duration(parsing: $1)) == nil else {
                    throw ValueError(reason: "has no slash; write a rate like 30/m, or give it to --interval")
                }
                $0.plan.rules.pace = .rate(try Quota(parsing: $1))
            }.also(in: .demo, .wait, .try),
            Option("burst", takes: "N", help: "let up to N go back to back (default 1)") {
                $0.burst = $1
            }.also(in: .demo, .wait, .try),
            Option("limit", takes: "RATE", help: "a quota for every window; repeatable") {
                $0.plan.rules.limits.append(try Quota(parsing: $1))
            }.also(in: .demo, .wait, .try),
            Option("jitter", takes: "D|N%", help: "lengthen each wait by a random part of this") {
                $0.plan.rules.jitter = try Jitter(parsing: $1)
            }.also(in: .demo),
            Option("batch", takes: "N", help: "let one turn carry up to N waiting records") {
                $0.plan.batch = Cost(
                    records: try Int(count: $1, in: 1...Amount.largest), bytes: $0.plan.batch?.bytes ?? .max)
            },
            Option("batch-bytes", takes: "SIZE", help: "let one turn carry up to this much") {
                $0.plan.batch = Cost(records: $0.plan.batch?.records ?? .max, bytes: try Int(size: $1))
            },
            Option("batch-wait", takes: "D", help: "wait up to so long for a batch to fill") {
                $0.plan.batchWait = try Duration(positive: $1)
            }.needing("batch", "batch-bytes").excluding("debounce"),
            Option("linger", help: "wait out the pace after the last record") {
                $0.plan.lingers = true
            },
        ])

    static let buffer = OptionGroup(
        title: "To tame a flood",
        options: [
            Option("drop", help: "let through what the pace allows, and drop the rest") {
                $0.plan.capacity.records = 0
                $0.plan.capacity.overflow = .dropNewest
                $0.plan.samples = true
            }.also(in: .demo).excluding("buffer", "overflow", "debounce", "batch-wait", "max-age", "unique", "tick"),
            Option("pass", takes: "REGEX", help: "let these go at once, despite the pace; repeatable") {
                $0.passPatterns.append(try Pattern.parsing($1))
            }.excluding("share", "tick"),
            Option("mark-drops", help: "show in the output how many were dropped") { _ in }.excluding("tick"),
            Option("buffer-bytes", takes: "SIZE", help: "let this much wait (default 64MiB)") {
                $0.plan.capacity.bytes = try Int(size: $1, in: 0...Amount.largest)
            },
            Option("max-age", takes: "D", help: "drop a record that has waited longer") {
                $0.plan.maxAge = try Duration(positive: $1)
            }.also(in: .demo),
        ])
}
