import Testing

@testable import Sharing

/// What version 1 has stored is taken over on first use.
@Suite struct StoreUpgradeTests {
    /// `old ACCOUNT` stores its input as the former `beside` account or, with `ka`, as that of the key `a`.
    /// `at SECONDS` is a time on the clock of the stored texts, which `text` puts together.
    let prelude = #"""
        old() {
            if test $kind = redis; then
                cli -x eval 'redis.call("SET", "pace:x\0{" .. ARGV[1] .. "}\0" .. ARGV[2], ARGV[3])' 0 TAG "$1" > /dev/null
            else
                mkdir -p store/x/beside/keys; cat > store/x/beside/$(test "$1" && echo keys/$1 || echo state)
            fi
        }
        now=$(date +%s); at() { echo $((now + $1))000000; }
        text() { echo $1 1; test $kind = redis || echo clock earlier 1 $(at 0) $(at 0); echo last $(at -1); shift; printf '%s\n' "$@" end; }

        """#.replacing(
            "TAG",
            with: "'" + String(decoding: RedisKeys(name: [0x78]).prefix.dropFirst(8).prefix(4), as: UTF8.self) + "'")

    @Test(arguments: stores) func theSamplesOpenWholeAndBecomeVersion2(store: String) async throws {
        let run = try await sh(
            on: store,
            prelude + """
                put < $ROOT/Tests/Samples/$kind-state-1; old < $ROOT/Tests/Samples/$kind-beside-1
                rules() { pace ctl --share x status | grep -o '^x: .* used' | cut -d : -f 2 | sort | xargs; }
                # The pace in bytes is forgotten a second after its use, which a busy machine may take to look again.
                rules; pace try x 1ms -q; echo $?; rules | sed 's| 960B/s||'; get | grep -E -o '^(pace-turns .|hold|(pace|limit)[a-z-]* [0-9]+ [0-9]+ )'
                ls store/x/beside/state 2> /dev/null
                """)
        let rules = "--limit 3/d --limit 30000units/d 30/m --burst 5"
        let lines =
            "pace-turns 2 hold pace 30 60000000 limit 3 86400000000 pace-bytes 960 1000000 limit-units 30000 86400000000"
        #expect((run.words, run.err) == ("\(rules) 960B/s 75 \(rules) \(lines)", ""))
    }

    @Test(arguments: stores, [true, false]) func racersTakeTheOldTurnsOverOnce(store: String, hasTurns: Bool)
        async throws
    {
        let run = try await sh(
            on: store,
            prelude + """
                \(hasTurns) && text pace-turns "limit 50 3600000000 1 $(at -1) $(at -1) 20" "waiter 4503599627370999 $(at -2)" | put
                text pace-beside "limit-units 100 3600000000 1 $(at -1) $(at -1) 60" | old
                for n in $(seq 20); do { pace try x --limit 100units/h --cost 10; echo $?; } & done | sort | uniq -c
                pace ctl --share x status | grep -o '[0-9]* of'
                """)
        #expect((run.words, run.err) == ("4 0 16 75 100 of" + (hasTurns ? " 24 of" : ""), ""))
    }

    @Test(arguments: stores) func theTurnsAndTheHoldOfAKeySurvive(store: String) async throws {
        let run = try await sh(
            on: store,
            prelude + """
                text pace-beside "limit 2 3600000000 1 $(at -1) $(at -1) 1" | old ka; text pace-beside "hold $(at 3000)" | old kb
                for key in a b a c; do echo $key | pace -pq --key . --key-limit 2/h --share x --wait-at-most 1m 2> /dev/null; done
                get | head -n 1
                """)
        #expect(run.words == "a c pace-turns 2")
    }
}
