import Testing

@testable import CommandLine
@testable import Pacing

/// Any two options work together, or are refused in a message that names both.
@Suite struct PairTests {
    static let samples = [
        "timestamp": "utc", "count": "1", "buffer": "2", "overflow": "drop-oldest", "interval": "1ms", "rate": "500/s",
        "burst": "2", "limit": "9/5ms", "jitter": "1ms", "batch": "2", "batch-bytes": "1K", "buffer-bytes": "1M",
        "max-age": "1h", "key": "a", "key-field": "1", "field-separator": "x", "debounce": "1ms", "max-wait": "1ms",
        "speed": "2", "max-gap": "1ms", "time-field": "1", "time-format": "%T", "delimiter": "a", "record-size": "13",
        "record-start": "^1", "record-timeout": "1ms", "max-record": "1M", "exec": "cat", "replace": "cat-",
        "jobs": "2",
        "retry": "1", "retry-delay": "1ms", "timeout": "1h", "share": "x", "store": "store", "timestamp-at": "both",
        "undelivered": "rest", "stats-file": "stats", "control": "socket", "completions": "bash", "state": "state",
        "grace": "1s", "pass": "b", "batch-wait": "1ms", "halt-after": "2", "jobs-per-key": "1", "retry-on": "7",
        "backoff-on": "403,1", "rate-limit": "1M", "output": "results", "ramp": "1ms=500/s", "at": "00:00=1ms",
        "key-limit": "9/5ms", "cost-field": "3", "cost": "2", "wait-at-most": "1h", "workers": "2",
        "shared-jobs": "2", "id": "0",
    ]

    /// What shows of the options that `EffectTests` cannot reach on the virtual clock, as conditions for the shell.
    static let effects = [
        "plain": "! grep -aq ^20 out", "timestamp": "grep -aq 'Z[ ,]' out", "json": "grep -q '^{.seq.:' out",
        "timestamp-at": "grep -aq '^20[^ ,]*[ ,]20' out", "stats": "grep -q 'read [0-9]' err", "undelivered": "rm rest",
        "stats-file": "grep -q released stats && rm stats",
        "share": "{ rm -r store/x || rm -r .local/state/pace/x; } 2> /dev/null",
        "shared-jobs": "find . -path '*/x/slots/1' -delete -print | grep -q .",
        "state": "grep -q ^reached state", "control": "! test -e socket", "tick": "! grep -aq '10:00:00 a' out",
        "output": "test -s results", "from-end": "! tail -n 1 out | grep -aq old", "replace": "! grep -aq cat- out",
        "tag": "grep -aq -e '\t' -e ,output -e ' output' out", "ramp": "grep -q 'present pace' err",
        "at": "grep -q 'present pace' err", "adapt": "grep -q throttled err",
    ]

    static let options = Option.all.filter { $0.modes.contains(.stream) }

    /// The option, and those without which it would have no effect.
    func withNeeds(_ option: Option) -> [Option] {
        [option] + Option.all.filter { option.needs.map(\.first).contains($0.name) }.flatMap(withNeeds)
    }

    func words(for options: [Option]) throws -> [String] {
        let names = Set(options.map(\.name.rawValue))
        var words = names.isDisjoint(with: ["interval", "rate", "rate-limit", "at"]) ? ["1ms"] : []
        if !names.isDisjoint(with: ["follow", "tick"]) { words += ["-n", "1"] }
        if !names.contains("tick") {
            words.append(!names.contains("from-end") ? "input" : names.contains("null") ? "nulls" : "growing")
        }
        if names.contains("at") { words += ["--at", "12:00=2ms"] }
        if !names.isDisjoint(with: ["ramp", "at", "adapt"]) { words.append("--stats") }
        if !names.isDisjoint(with: ["cost", "cost-field"]) { words += ["--limit", "9units/5ms"] }
        if names.isSuperset(of: ["once", "from-end"]) { words.append("--state=begun") }
        if names.contains("follow") && names.contains("null") && !names.contains("from-end") {
            words[words.count - 1] = "nulls"
        }
        for option in Self.options where names.contains(option.name.rawValue) && option.name != .exec {
            words +=
                ["--\(option.name)"]
                + (option.value == nil ? [] : [try #require(Self.samples[option.name.rawValue], "\(option.name)")])
        }
        if names.contains("workers") {
            return words + ["-x", "jq", "-c", "--unbuffered", "{seq, output: (.record // .records[0])}"]
        }
        return words
            + (!names.contains("exec") ? [] : names.contains("replace") ? ["-x", "echo", "cat-"] : ["-x", "cat"])
    }

    @Test(needs("jq"), arguments: 0..<4) func everyPair(part: Int) async throws {
        var script = """
            printf '10:00:00 a 1\\n10:00:00 b 1\\n' > input; printf '10:00:00 a 1\\0' > nulls; echo '10:00:00 old 1' > growing
            while sleep 0.02; do echo '10:00:00 a 1' >> growing; printf '10:00:00 a 1\\0' >> nulls; done &
            trap 'kill $!' EXIT; pace 0 -f --once --from-end --state begun growing > out; await has growing 2
            # Only a run that listens on the socket removes the one that a killed run has left.
            perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "stale") or die'
            try() { rm -f state; test -e socket || ln stale socket; : > results; pace "${@:2}" > out 2> err && cat results >> out && test -s out && eval "$1" || echo "$* -> $? $(cat err)"; }

            """
        for (index, first) in Self.options.enumerated() where index % 4 == part {
            for second in Self.options[(index + 1)...] {
                let sides = [withNeeds(first), withNeeds(second)]
                let words = try words(for: sides.flatMap { $0 })
                do {
                    guard case .stream = try Invocation(words: words) else { continue }
                    // It needs a terminal, and has tests of its own.
                    if words.contains("--interactive") { continue }
                    // These cut the samples' cost away from its place.
                    let cutting = ["--field-separator", "--delimiter", "--record-size", "--csv", "--null"]
                    if words.contains("--cost-field"), words.contains(where: cutting.contains) { continue }
                    let effects = [first, second].compactMap { Self.effects[$0.name.rawValue] } + ["true"]
                    script +=
                        "try \"\(effects.joined(separator: " && "))\" \(words.map { "'\($0)'" }.joined(separator: " "))\n"
                } catch {
                    let named = Set(error.message.matches(of: /--([a-z-]+)/).map { String($0.1) })
                    #expect(
                        sides.allSatisfy { !named.isDisjoint(with: $0.map(\.name.rawValue)) },
                        "\(words): \(error.message)")
                }
            }
        }
        let run = try await sh(script)
        #expect(run == Outcome())
    }
}
