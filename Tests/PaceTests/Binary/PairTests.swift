import Testing

@testable import CommandLine

/// Any two options work together, or are refused in a message that names both.
@Suite struct PairTests {
    static let samples = [
        "timestamp": "utc", "count": "1", "buffer": "2", "overflow": "drop-oldest", "interval": "1ms", "rate": "500/s",
        "burst": "2", "limit": "9/5ms", "jitter": "1ms", "batch": "2", "batch-bytes": "1K", "buffer-bytes": "1M",
        "max-age": "1h", "key": "a", "key-field": "2", "field-separator": "x", "debounce": "1ms", "max-wait": "1ms",
        "speed": "2", "max-gap": "1ms", "time-field": "1", "time-format": "%T", "delimiter": "a", "record-size": "11",
        "record-start": "^1", "record-timeout": "1ms", "max-record": "1M", "exec": "cat", "replace": "cat-",
        "jobs": "2",
        "retry": "1", "retry-delay": "1ms", "timeout": "1h", "share": "x", "store": "store", "timestamp-at": "both",
        "undelivered": "rest", "stats-file": "stats", "control": "socket", "completions": "bash",
    ]

    static let options = Option.all.filter { $0.modes.contains(.stream) }

    /// The option, and those without which it would have no effect.
    func withNeeds(_ option: Option) -> [Option] {
        [option] + Option.all.filter { $0.name == option.needs.first }.flatMap(withNeeds)
    }

    func words(for options: [Option]) throws -> [String] {
        let names = Set(options.map(\.name))
        var words = names.isDisjoint(with: ["interval", "rate"]) ? ["1ms"] : []
        if !names.isDisjoint(with: ["follow", "tick"]) { words += ["-n", "1"] }
        if !names.contains("tick") {
            words.append(!names.contains("from-end") ? "input" : names.contains("null") ? "nulls" : "growing")
        }
        if names.contains("follow") && names.contains("null") && !names.contains("from-end") {
            words[words.count - 1] = "nulls"
        }
        for option in Self.options where names.contains(option.name) && option.name != "exec" {
            words +=
                ["--" + option.name]
                + (option.value == nil ? [] : [try #require(Self.samples[option.name], "\(option.name)")])
        }
        return words
            + (!names.contains("exec") ? [] : names.contains("replace") ? ["-x", "echo", "cat-"] : ["-x", "cat"])
    }

    @Test(arguments: 0..<4) func everyPair(part: Int) async throws {
        var script = """
            printf '10:00:00 a\\n10:00:00 b\\n' > input; printf '10:00:00 a\\0' > nulls; : > growing
            while sleep 0.02; do echo '10:00:00 a' >> growing; printf '10:00:00 a\\0' >> nulls; done &
            trap 'kill $!' EXIT
            try() { pace "$@" > out 2> err && test -s out || echo "$* -> $? $(cat err)"; }

            """
        for (index, first) in Self.options.enumerated() where index % 4 == part {
            for second in Self.options[(index + 1)...] {
                let sides = [withNeeds(first), withNeeds(second)]
                let words = try words(for: sides.flatMap { $0 })
                do {
                    _ = try Invocation(words: words)
                    script += "try \(words.map { "'\($0)'" }.joined(separator: " "))\n"
                } catch {
                    let named = Set(error.message.matches(of: /--([a-z-]+)/).map { String($0.1) })
                    #expect(sides.allSatisfy { !named.isDisjoint(with: $0.map(\.name)) }, "\(words): \(error.message)")
                }
            }
        }
        #expect(try await sh(script) == Outcome())
    }
}
