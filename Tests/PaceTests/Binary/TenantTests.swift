import Testing

/// Back-off against a real server, and holds, keys and units on both stores.
@Suite struct TenantTests {
    @Test(needs("curl"), needs("python3"), arguments: [("retry-after", 4, 12), ("remaining", 1, 0)])
    func curlAgainstAServerWithAQuota(style: String, jobs: Int, mostRefused: Int) async throws {
        let run = try await sh(
            """
            python3 "$ROOT/Tests/Servers/quota.py" \(style) > log & await has log 1
            seq 60 | pace -pq 100/s -j \(jobs) --backoff -x curl -fs -D /dev/fd/3 --url "http://127.0.0.1:$(head -n 1 log)/{}" || exit
            sed -n 's|^200 /||p' log | sort -n | cmp - <(seq 60) && grep -c ^429 log
            """)
        #expect(run.err == "" && Int(run.words) ?? .max <= mostRefused)
    }

    @Test func commandsKnowTheirAttemptAndKey() async throws {
        let run = try await sh(
            #"printf 'a\0b 1\n' | PACE_ATTEMPT=9 pace -pq 0 --key-field 1 --backoff --retry-delay 1ms -x sh -c 'env | grep ^PACE_[AK] | sort; test $PACE_ATTEMPT = 2 || exit 75'"#
        )
        #expect((run.words, run.status) == ("PACE_ATTEMPT=1 PACE_KEY=a PACE_ATTEMPT=2 PACE_KEY=a", 0))
    }

    @Test func onlyTheNamedFailuresAreRetried() async throws {
        let run = try await sh(
            "printf '7\\n8\\nslow\\n' | pace -p 0 --retry 1 --retry-delay 0 --retry-on 7,timeout --timeout 1s -x sh -c 'echo $1; test $1 = slow && sleep 60; exit $1' sh {}"
        )
        #expect((run.words, run.status) == ("7 7 8 slow slow", 123))
    }

    @Test func aFloodOnDescriptor3HarmsNothing() async throws {
        let run = try await sh(
            "seq 2 | pace -p 0 --backoff --timeout 1s -x sh -c 'test $1 = 1 && cat /dev/urandom >&3; echo $1' sh {}")
        #expect(run == Outcome(out: "2\n", err: "pace: record 1 failed: sh timed out after 1s\n", status: 123))
    }

    @Test(arguments: ["cat in | pace -p 0 --undelivered u", "pace -p 0 in --undelivered u"])
    func aLongHoldEndsAFiniteJob(start: String) async throws {
        let run = try await sh(
            "seq 9000 > in; \(start) --backoff -x sh -c 'test $1 = 1 && exit 1; echo Retry-After: 9000 >&3; exit 75' sh {}; echo $?; cmp u in"
        )
        #expect(run.out == "75\n" && run.err.contains(/held for 2h30m, .*; run pace again at \d+-\d+-\d+ \d\d:/))
    }

    @Test func theStateKeepsAHold() async throws {
        let run = try await sh(
            "seq 2 > in; for _ in 1 2; do pace -p 0 in --state s --backoff --stats -x sh -c 'echo ran; echo Retry-After: 9000 >&3; exit 75'; echo $?; done"
        )
        #expect(run.words == "ran 75 75" && run.err.contains("; throttled 1") && run.err.contains(", held for 2h"))
    }

    @Test(arguments: stores) func aHoldReachesLaterProcessesUntilItIsReset(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            refuse() { pace -pq 1ms --share x --backoff "$@" -x sh -c 'echo Retry-After: 9000 >&3; exit 75' 2> /dev/null; }
            echo a | refuse --key .; printf 'a\\nb\\n' | pace -p 1ms --key . --share x 2> /dev/null; echo $?; pace try x 1ms; echo $?
            echo a | refuse; pace try x 1ms; echo $?; pace ctl --share x status | grep -c 'held for 2h'
            pace wait x 1ms 2> err & await test -s err; pace ctl --share x reset; wait $!; echo $?; cat err >&2
            """)
        #expect(run.words == "b 75 0 75 2 0" && run.err.contains("'x' is held for 2h"))
    }

    @Test(arguments: stores) func theSameAlertGoesOnceAcrossRunsAndTheLimitIsOverAll(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            alert() { printf '%s\\n' "$@" | pace -pq 1h --key '.*' --limit 4/h -b 0 -o drop-newest --share '{x'; echo /; }
            alert a b a; alert a A b; alert 'a b/..' c; pace ctl --share '{x' status | grep -v 'key '
            """)
        #expect(
            run.words.contains(
                /^a b \/ A \/ a b\/\.\. \/ \{x: --limit 4\/h: 4 of 4 used \{x: next turn in \w+ \{x: 4 active keys$/))
    }

    /// A racer on a busy machine hands back a turn that it is too late for, so a key may go less often than it could.
    @Test(arguments: stores) func racersNeverExceedTheSharedKeysAndUnits(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            for n in $(seq 12); do seq 20 | pace -pq --key '.*' --key-limit 2/h --limit 99/h -b 0 -o drop-newest --share k & done | sort | uniq -c | sort -n | awk 'END { print NR, $1 }'
            for n in $(seq 12); do seq 20 | pace -pq --key '.*' --key-limit 2/h --limit 25/h -b 0 -o drop-newest --share all & done | awk 'END { print (NR > 12 && NR <= 25) ? "bound" : NR }'
            for n in $(seq 12); do { pace try u --limit 100units/h --limit 50/h --cost 30; echo $?; } & done | sort | uniq -c
            pace try u --limit 100units/h --cost 10; echo $?; pace ctl --share u status --json | grep -o '"used":[0-9]*'
            """)
        #expect((run.words, run.err) == (#"20 2 bound 3 0 9 75 0 "used":100 "used":4"#, ""))
    }

    @Test(arguments: stores) func aByteRateIsShared(store: String) async throws {
        let run = try await sh(
            on: store, "for _ in 1 2; do printf '%099d\\n' 1 2 3 | pace -t epoch 1kB/s --share x & done | sort")
        // Apart, the two would release in pairs. A turn may be used up to 50 ms late.
        #expect(run.gaps.count == 5 && zip(run.gaps, run.gaps.dropFirst()).allSatisfy { $0 + $1 >= 0.14 })
    }

    @Test(arguments: stores) func aStoreKeepsOnlyLiveKeys(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            count() { if test $kind = redis; then cli dbsize; else ls store/x/beside/keys | wc -l; fi; }
            seq 200 | pace -p 200ms --key '.*' --share x > /dev/null
            await 'echo a | pace -p 1ms --key . --share x > /dev/null; test $(count) -le 2'
            """)
        #expect(run == Outcome())
    }

    @Test(
        needs("curl"), needs("python3"),
        arguments: [
            ("429,200 200", "--batch 2", "", "0 429 200 200 200"), ("404 200", "--batch 2", "", "123 404 200"),
            ("307", "", "", "123 307"), ("307", "", "-L", "0 307 200"), ("308 200", "--batch 2", "", "123 308 200"),
            ("308 200", "--batch 2", "-L", "0 308 200 200"),
        ])
    func aSuccessOfTheRealCurlIsOne(paths: String, options: String, curl: String, expected: String) async throws {
        let run = try await sh(
            """
            python3 "$ROOT/Tests/Servers/scripted.py" > log & await has log 1
            printf "http://127.0.0.1:$(cat log)/%s\\n" \(paths) > urls
            pace -p 0 urls \(options) --backoff --retry-delay 1ms -x curl -gs \(curl) -D /dev/fd/3 {}; echo $?
            tail -n +2 log | cut -c 1-3
            """)
        #expect(run.words == expected && run.err.contains("curl -L") == expected.hasPrefix("123 30"))
    }

    @Test(
        arguments: ["1units/d", "1units/366d"],
        ["", "--burst 5", "--jitter 50%", "--state s", "--share x", "--key . --state s", "--batch 300 -P"])
    func theLargestCostAtTheSlowestPaceOnlyMakesTheNextRecordWait(pace: String, options: String) async throws {
        let run = try await sh(
            """
            yes 1000000000000 | head -n 301 > in; pace -pq \(pace) --cost-field 1 \(options) in --control c > out &
            await has out 1; pace ctl c status > /dev/null; pace ctl c stop; wait $!; echo $?; uniq out
            test $(wc -l < out) -lt 301
            """)
        #expect((run.words, run.status) == ("0 1000000000000", 0), "\(run.err)")
    }

    @Test(arguments: [
        ("refuse --key .", "--key ."), ("refuse --key .", "--key . --state s"), ("refuse --state s", "--state s"),
        ("pace try x 1h", ""),
    ])
    func aResetWakesAProcessThatWaits(cause: String, options: String) async throws {
        let run = try await sh(
            """
            echo a > in
            refuse() { pace -pq 1h --share x --backoff "$@" in -x sh -c 'echo Retry-After: 9000 >&3; exit 75' 2> /dev/null; }
            \(cause); { cat in; await test -s out; } | pace -pq 1h --share x \(options) --control c > out &
            await "pace ctl c status | grep -q 'waiting 1'"; sleep 0.2; cat out; echo reset
            pace ctl --share x reset; wait $!; cat out; ! grep -s ^hold s
            """)
        #expect((run.words, run.status) == ("reset a", 0))
    }
}
