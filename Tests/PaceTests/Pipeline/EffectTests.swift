import Foundation
import Testing

@testable import CommandLine
@testable import Pacing
@testable import Timing

/// No option that shapes the releases is silently ignored beside another: leaving it out changes what happens.
@Suite struct EffectTests {
    static let samples = [
        "count": "-n 4", "buffer": "-b 2 -o drop-oldest", "overflow": "-o drop-newest --buffer-bytes 2K",
        "burst": "--burst 3", "limit": "--limit 2/9s", "jitter": "--jitter 1s", "batch": "--batch 2",
        "batch-bytes": "--batch-bytes 700", "linger": "--linger", "buffer-bytes": "--buffer-bytes 1500 -o drop-oldest",
        "max-age": "--max-age 1700ms", "key": "--key k[0-2]", "key-field": "--key-field 2",
        "debounce": "--debounce 700ms",
        "max-wait": "--debounce 700ms --max-wait 900ms", "unique": "--unique", "replay": "--replay",
        "speed": "--replay --speed 0.3", "max-gap": "--replay --max-gap 3s", "cut-time": "--replay --cut-time",
        "jobs": "-j 3 -x 9 !", "halt": "--halt -x 1 !", "retry": "--retry 1 -x 1 !",
        "drop": "--drop", "pass": "--pass !$", "mark-drops": "--mark-drops --max-age 3s",
        "batch-wait": "--batch 3 --batch-wait 1500ms",
        "halt-after": "--halt-after 2 -x 1 !", "retry-on": "--retry 1 --retry-on 7 -x 1 !",
        "jobs-per-key": "--key-field 2 -j 3 --jobs-per-key 1 -x 9 !", "key-limit": "--key-field 2 --key-limit 2/20s",
        "retry-delay": "--retry 1 --retry-delay 9s -x 1 !", "ramp": "--ramp 20s=4s",
        "adapt": "--backoff --adapt -x 1",
    ]

    /// Where the first option has nothing left to do beside the second.
    static let masked: Set<[String]> = [
        // A debounce keeps one record, which always fits, and this command outlasts the pace.
        ["buffer-bytes", "debounce"], ["buffer-bytes", "max-wait"], ["overflow", "debounce"], ["overflow", "max-wait"],
        ["linger", "jobs"], ["burst", "jobs-per-key"], ["jitter", "jobs-per-key"], ["linger", "jobs-per-key"],
        ["ramp", "jobs-per-key"],
        // No failure is of the kind to be retried.
        ["retry-delay", "retry-on"],
    ]

    /// All that happens to some bursts and silences, with repeated texts and three keys.
    func history(_ samples: [String], pace: String = "2s", seed: UInt64) throws -> String {
        let rig = try play(samples, pace: pace, seed: seed)
        let writes = rig.output.writes.map { "\($0.time) \($0.text.hashValue)" }
        return "\(writes) \(rig.undelivered) \(rig.ending?.time ?? .zero)"
    }

    func play(_ samples: [String], pace: String = "2s", seed: UInt64, prepare: (Rig) -> Void = { _ in }) throws -> Rig {
        let halves = samples.map { $0.components(separatedBy: " -x ") }
        let command = halves.compactMap { $0.dropFirst().first }.max().map { " -x " + $0 } ?? ""
        let rig = try Rig("-pq \(pace) " + halves.map { $0[0] }.joined(separator: " ") + command)
        rig.launcher.respond = { text, attempt in text.contains("k1") && attempt == 1 ? "HTTP/1.1 429 No" : "" }
        prepare(rig)
        var random = SeededGenerator(seed: seed)
        func pick(_ choices: Int...) -> Int { choices.randomElement(using: &random)! }
        var (time, second, most) = (0, 0, pick(1, 2, 6))
        for _ in 0..<pick(4, 30) {
            (time, second) = (time + pick(0, 400, 400, 800, 9000), second + pick(0, 0, 0, 0, 1, 1, 3, 20))
            let lines = (0..<pick(1, most)).map { _ in
                let ending = String(repeating: "x", count: pick(0, 400, 400, 1400)) + (pick(0, 0, 0, 1) == 1 ? "!" : "")
                return
                    "10:\(10 + second / 60):\(second / 10 % 6)\(second % 10) k\(pick(0, 0, 1, 2)) \(pick(1, 3)) \(ending)\n"
            }
            rig.put(lines.joined(), at: ms(time))
        }
        rig.close(at: ms(time))
        rig.scheduler.run()
        return rig
    }

    @Test(arguments: samples.keys.sorted()) func anOptionShowsBesideEveryOther(name: String) throws {
        let option = try #require(Option.all.first { $0.name.rawValue == name })
        var words = Self.samples[name]!.split(separator: " ").map(String.init)
        let index = try #require(words.firstIndex { $0 == "--" + name || $0 == "-" + option.letters })
        words.removeSubrange(index...index + (option.value == nil ? 0 : 1))
        var compared = 0
        for (other, sample) in Self.samples where !Self.masked.contains([name, other]) {
            let isRepeated = sample.split(separator: " ").contains { $0 == "--" + name || $0 == "-" + option.letters }
            let pairs = [[sample, Self.samples[name]!], [sample, " " + words.joined(separator: " ")]]
            guard !isRepeated, (try? pairs.map { try history($0, seed: 0) }) != nil else { continue }
            let shows = try (0..<60).contains { try history(pairs[0], seed: $0) != history(pairs[1], seed: $0) }
            #expect(shows, "--\(name) does nothing beside --\(other)")
            compared += 1
        }
        #expect(compared > Self.samples.count / 2)
    }

    /// The rig's clock begins at 11:18:50, so the second entry applies from its tenth second on.
    @Test(arguments: samples.keys.filter { $0 != "ramp" }.sorted())
    func aTimetableShowsBesideEveryOption(name: String) throws {
        let shows = try (0..<60).contains { seed in
            try history([Self.samples[name]!], pace: "--at 00:00=2s --at 11:19=20s", seed: seed)
                != history([Self.samples[name]!], seed: seed)
        }
        #expect(shows)
    }

    @Test(arguments: samples.keys.filter { $0 != "mark-drops" }.sorted())
    func resultsAreInOrderAndTaggedBesideEveryOption(name: String) throws {
        let tags = !name.hasPrefix("batch")
        var resultCount = 0
        for seed in 0..<8 as Range<UInt64> {
            let options = "-k \(tags ? "--tag " : "")-j 3 -x 1"
            var succeeded: [(position: Int, text: String)] = []
            let rig = try play([Self.samples[name]!, options], seed: seed) { rig in
                rig.launcher.duration = { s($0.contains("k0") ? 7 : 1) }
                rig.launcher.answer = { text, _ in "\(text.count)" }
                rig.onSettle = { settlement in
                    guard settlement.fate == .released else { return }
                    let text = settlement.parcels.map(\.shown.string).joined().dropLast()
                    succeeded.append((settlement.parcels[0].position, (tags ? "\(text)\t" : "") + "\(text.count)\n"))
                }
            }
            #expect(rig.results.text == succeeded.sorted { $0.position < $1.position }.map(\.text).joined())
            resultCount += succeeded.count
        }
        #expect(resultCount > 8)
    }
}
