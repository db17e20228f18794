import Testing
import Units

@testable import CommandLine
@testable import Pacing
@testable import Records

/// The guarantees, against every mode, both outputs, and all that can get in the way. A new mode is one more row.
@Suite struct ModeTests {
    struct Mode: CustomTestStringConvertible {
        let options: String
        /// The least time between two turns of one key, or of all if there are no keys.
        var gap = s(1)
        /// The most turns in any five seconds, over all keys.
        var quota = Int.max
        /// When the first record goes, and the last if nothing gets in the way of a writer.
        var span: ClosedRange<Int>
        var drops = false
        /// Records that neither wait for the pace nor keep their place.
        var exempt: Set<Int> = []
        /// Whether the times depend on the seed, which the rig fixes.
        var isRandom: Bool { options.contains("--jitter") }
        var testDescription: String { options }
    }

    static let modes = [
        Mode(options: "1s", span: 0...13),
        Mode(options: "60/m", span: 0...13),
        Mode(options: "1s --limit 3/5s", quota: 3, span: 0...17),
        Mode(options: "1s -b 1 -o drop-oldest", span: 0...9, drops: true),
        Mode(options: "1s --max-age 2s", span: 0...10, drops: true),
        Mode(options: "2s --key-field 2", gap: s(2), span: 0...12),
        Mode(options: "2s --key-field 2 --key-field @file", gap: s(2), span: 0...12),
        Mode(options: "1s --key-field 2 --limit 3/5s", quota: 3, span: 0...16),
        Mode(options: "1s --debounce 2s", span: 2...8, drops: true),
        Mode(options: "1s --debounce 2s --key-field 2", span: 2...8, drops: true),
        Mode(options: "1s --debounce 2s --batch 4", span: 2...9),
        Mode(options: "--replay", span: 0...11),
        Mode(options: "3s --replay --key-field 2", gap: s(3), span: 0...16),
        Mode(options: "1s --batch 2", span: 0...10),
        Mode(options: "1s --id 4", span: 0...13),
        Mode(options: "1s --id 0 --batch 2 --key-field 2", span: 0...9),
        Mode(options: "1s --batch 2 --key-field 2", span: 0...9),
        Mode(options: "1s --share x --store s", span: 0...13),
        Mode(options: "2s --key-field 2 --share x --store s", gap: s(2), span: 0...12),
        Mode(options: "--key-field 2 --key-limit 1/2s", gap: s(2), span: 0...12),
        Mode(options: "1s --drop", span: 0...8, drops: true),
        Mode(options: "1s --pass #[39]$", span: 0...12, exempt: [3, 9]),
        Mode(
            options: "2s --key-field 2 --pass #[39]$ --limit 4/5s", gap: s(2), quota: 4, span: 0...14, exempt: [3, 9]),
        Mode(options: "1s --batch 4 --batch-wait 2s", span: 0...9),
        Mode(options: "30/m --ramp 4s=60/m", span: 0...13),
        Mode(options: "2s --ramp 0s=2s --key-field 2", gap: s(2), span: 0...12),
        Mode(options: "--at 00:00=1s --at 12:00=60/m", span: 0...13),
        Mode(options: "--at 00:00=2s --at 12:00=30/m --key-field 2 --limit 3/5s", gap: s(2), quota: 3, span: 0...17),
        Mode(options: "1s --jitter poisson --limit 3/5s", gap: .zero, quota: 3, span: 0...19),
        Mode(options: "2s --jitter poisson --key-field 2", gap: .zero, span: 0...16),
        Mode(options: "1units/s --cost-field 3", span: 0...13),
        Mode(options: "2units/s --cost 2 --wait-at-most 1h", span: 0...13),
        Mode(options: "1s --limit 6/10s@UTC", span: 0...15),
        Mode(options: "2s --key-field 2 --key-limit 3/10s@UTC --share x --store s", gap: s(2), span: 0...14),
        Mode(options: "1s --limit 3units/5s --cost-field 3 --share x --store s", quota: 3, span: 0...17),
    ]

    /// Twelve records of two keys, whose own times are a second apart. Half come at the start, and half after 8 s.
    static let records = (0..<12).map { "10:00:\(10 + $0) \($0 % 2 == 0 ? "a" : "b") 1 #\($0)" }

    func play(_ mode: Mode, output: String, _ trouble: Trouble, prepare: (Rig) -> Void = { _ in }) throws -> Rig {
        let rig = try Rig("-pq \(mode.options) \(output)")
        prepare(rig)
        rig.put(Self.records[..<6].map { $0 + "\n" }.joined())
        rig.put(Self.records[6...].map { $0 + "\n" }.joined(), at: mode.options.contains("replay") ? .zero : s(8))
        rig.close(at: s(8))
        if output.isEmpty || trouble != .stall { trouble.schedule(on: rig) }
        rig.scheduler.run()
        return rig
    }

    /// Calls `check` for each output and each trouble.
    func forEachCase(of mode: Mode, _ check: (Rig, Trouble, _ isWriter: Bool, Comment) -> Void) throws {
        for output in [
            "", "-j 2 -x 0", "-j 2 -k -x 0", mode.options.first == "-" ? "-x 0" : "--adapt -x 0",
            "--backoff-on 403,1 -x 0", "--workers 2 -j 3 -x 0", "--lockstep --retry forever -x 0",
            mode.options.contains("--share") ? "--shared-jobs 2 -x 0" : "-x 0",
            "-j 2 --backoff --grace 1s \(mode.options.contains("--key") ? "--jobs-per-key 1" : "") -x 0",
        ] {
            for trouble in Trouble.allCases {
                let rig = try play(mode, output: output, trouble)
                check(rig, trouble, output.isEmpty, "\(output) \(trouble): \(rig.released) at \(rig.milliseconds)")
            }
        }
    }

    /// The times and numbers of the records that keep to the pace, for each key.
    func lanes(of rig: Rig, _ mode: Mode) -> [[(time: Time, number: Int)]] {
        let releases = rig.releases.map { (time: $0.time, number: Int($0.text.split(separator: "#")[1])!) }
        let paced = releases.filter { !mode.exempt.contains($0.number) }
        return Array(Dictionary(grouping: paced) { mode.options.contains("--key") ? $0.number % 2 : 0 }.values)
    }

    func expectNoTurnIsEarly(in rig: Rig, _ mode: Mode, _ comment: Comment) {
        for lane in lanes(of: rig, mode) {
            let turns = mode.options.contains("--batch") ? Set(lane.map(\.time)).sorted() : lane.map(\.time)
            #expect(zip(turns, turns.dropFirst()).allSatisfy { $1 - $0 >= mode.gap }, comment)
        }
        let times = rig.releases.map(\.time)
        #expect(zip(times, times.dropFirst(mode.quota)).allSatisfy { $1 - $0 >= s(5) }, comment)
    }

    @Test(arguments: modes) func neverEarlyAndNoCredit(mode: Mode) throws {
        try forEachCase(of: mode) { rig, _, _, comment in expectNoTurnIsEarly(in: rig, mode, comment) }
    }

    /// Every first attempt fails, and so does every attempt with the last record.
    @Test(arguments: modes, [0, 2]) func failuresAndRetriesKeepTheGuarantees(mode: Mode, retries: Int) throws {
        for trouble in Trouble.allCases {
            var attempts: [String: Int] = [:]
            let rig = try play(mode, output: "-j 2 --retry \(retries) --retry-delay 300ms -x 0", trouble) {
                $0.launcher.fails = { text, attempt in
                    attempts[text, default: 0] += 1
                    return attempt == 1 || text.contains("#11")
                }
            }
            let comment: Comment = "\(trouble): \(rig.released) at \(rig.milliseconds)"
            // A replay times only the first attempts, and has no pace for the others.
            if mode.options != "--replay" { expectNoTurnIsEarly(in: rig, mode, comment) }
            let succeeded = attempts.filter { $0.value == 2 && !$0.key.contains("#11") }.keys.joined()
            #expect(
                (succeeded + rig.undelivered).split(separator: "\n").map(String.init).sorted() == Self.records, comment)
            #expect(rig.ledger.counts.waiting == 0 && rig.ending != nil && !attempts.isEmpty, comment)
            guard trouble != .signal else { continue }
            #expect(attempts.allSatisfy { $1 == ($0.contains("#11") ? retries : min(retries, 1)) + 1 }, comment)
            #expect(rig.ledger.counts.unsent == 0, comment)
        }
    }

    @Test(arguments: modes) func neverIdle(mode: Mode) throws {
        try forEachCase(of: mode) { rig, trouble, _, comment in
            let (first, last) = (rig.milliseconds.first ?? -1, rig.milliseconds.last ?? .max)
            #expect(first == mode.span.lowerBound * 1000, comment)
            #expect(last <= (mode.span.upperBound + (trouble == .none ? 0 : 5)) * 1000, comment)
            #expect(rig.ending.map { $0.time <= max(ms(last + 1), ms(8500)) } == true, comment)
        }
    }

    @Test(arguments: modes) func wholeAndInOrder(mode: Mode) throws {
        try forEachCase(of: mode) { rig, _, _, comment in
            #expect(rig.output.writes.allSatisfy { $0.text.hasSuffix("\n") }, comment)
            #expect(lanes(of: rig, mode).allSatisfy { $0.map(\.number) == $0.map(\.number).sorted() }, comment)
        }
    }

    @Test(arguments: modes) func resultsKeepTheOrderOfTheInput(mode: Mode) throws {
        for trouble in Trouble.allCases {
            let rig = try play(mode, output: "-j 3 -k -x 3", trouble)
            let results = rig.results.writes.map { $0.text.split(separator: "\n").map(String.init) }
            #expect(results.map { $0[0] } == results.map { $0[0] }.sorted(), "\(trouble)")
            #expect(
                (results.joined() + rig.undelivered.split(separator: "\n").map(String.init)).sorted() == Self.records)
            #expect(rig.ledger.counts.released == results.joined().count)
        }
    }

    @Test(arguments: modes) func nothingVanishes(mode: Mode) throws {
        try forEachCase(of: mode) { rig, trouble, _, comment in
            let counts = rig.ledger.counts
            #expect(
                (rig.output.text + rig.undelivered).split(separator: "\n").map(String.init).sorted() == Self.records,
                comment)
            #expect((counts.released, counts.waiting) == (rig.releases.count, 0), comment)
            #expect(mode.drops || counts.dropped == 0, comment)
            #expect(trouble == .signal || counts.unsent == 0, comment)
        }
    }

    /// The input repeats itself, which --id would not let through.
    @Test(arguments: modes.filter { !$0.options.contains("--id") }) func boundedAndAGoodNeighbour(mode: Mode) throws {
        let rig = try Rig("-p \(mode.options) --buffer-bytes 4K")
        let text = Self.records.map { $0 + "\n" }.joined()
        var (reads, most) = (0, 0)
        rig.feed.onChange = { [unowned rig] in
            most = max(most, rig.ledger.counts.waiting)
            guard rig.feed.wanted != nil, reads < 100 else { return }
            reads += 1
            rig.feed.put(parcels(text), arrivedAt: rig.scheduler.now)
        }
        // A timetable never stops looking at the wall clock.
        rig.scheduler.run(until: s(mode.options.contains("--at") ? 7200 : 1 << 30))
        #expect(most <= 4096 / 16 + 2 * Self.records.count)
        // The input is still open, and yet no timer is left.
        #expect((rig.ledger.counts.read, rig.ledger.counts.waiting) == (1200, 0))
        #expect(rig.scheduler.wakeUps <= 2 * 1200)
    }
}
