import Testing

/// A zone in which it is about noon, so that no day ends during a test.
let noon = #"export TZ=NOON$(($(date -u +%-H) - 12)); day=$(date -d tomorrow +%F);"# + "\n"

/// Calendars, --wait-at-most and true costs, with real files, stores and commands.
@Suite struct QuotaTests {
    @Test func aJobThatHasUsedItsQuotaSaysWhenToComeBack() async throws {
        let run = try await sh(
            noon + """
                seq 5 > in; for _ in 1 2; do pace -p --limit 3/d@local --wait-at-most 1h --state s in 2>> err; echo /$?; done | xargs
                grep -c "3/d@local is used up, and is reset in 1[12]h.*; run pace again at $day 00:00:00" err
                pace ctl --state s status | grep -c "3 of 3 used; the quota is reset in .*, at $day 00:00:00"
                { pace -p --limit 4/d@local --wait-at-most 1h --state s --dry-run in 2> /dev/null; echo /$?; } | xargs
                """)
        try #require(run.lines.count == 4)
        #expect(run.lines[0] == "1 2 3 /75 /75", "the quota lasts for both runs")
        #expect(run.lines[1] == "2", "each run says when to come back")
        #expect(run.lines[2] == "1", "the status shows the quota")
        #expect(run.lines[3] == "4 /75", "a higher limit goes on from the same count")
    }

    @Test func aLiveInputIsLeftAndItsUnsentRecordsAreKept() async throws {
        let run = try await sh(
            "mkfifo q; exec 9<> q; seq 3 >&9; pace -pq 1h --wait-at-most 0 --undelivered u q 9>&-; echo /$?; cat u")
        #expect(run.words == "1 /75 2 3")
    }

    @Test func theZoneOfALimitChangesNeitherStampsNorCommands() async throws {
        let run = try await sh(
            """
            echo a | TZ=Asia/Tokyo pace -t %z --limit 9/d@America/Los_Angeles -x sh -c 'echo $TZ'
            TZ=Nowhere/Land pace --limit 9/d@local; echo $?
            """)
        #expect(run.words == "+0900 Asia/Tokyo 2" && run.err.contains("TZ is 'Nowhere/Land'"))
    }

    @Test func ticksAreNeverBeforeTheirSecond() async throws {
        let run = try await sh("pace -t epoch --tick --limit 1/s@UTC -n 3 | cut -d . -f 1 | uniq | wc -l")
        #expect(run.words == "3")
    }

    @Test(arguments: stores) func aSharedCalendarBindsEveryUserAndIsReset(store: String) async throws {
        let run = try await sh(
            on: store,
            noon + """
                for n in $(seq 12); do { pace try x --limit 5/d@local; echo $?; } & done | sort | uniq -c
                TZ=UTC pace try x 1ms -q; echo $?; pace ctl --share x status | grep -c '5/d@NOON.*: 5 of 5 used, reset in 1[12]h'
                for _ in 1 2 3; do pace wait y --limit 1/s@UTC; date +%s; done | sed -n '1p; $p' | uniq | wc -l
                """)
        #expect((run.words, run.err) == ("5 0 7 75 75 1 2", ""))
    }

    @Test(arguments: stores) func aStoredEndThatIsYearsAwayBlocksOnlyThePresentPeriod(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            put < $ROOT/Tests/Samples/$kind-state-2; pace wait x --limit 1/s@UTC --timeout 1m; echo $?
            get | grep -c '^calendar.* 4102444801000000 '
            """)
        #expect((run.words, run.err) == ("0 0", ""))
    }

    @Test(arguments: [
        "--limit 100units/h", "--limit 100units/d@local", "--key ^ --key-limit 100units/h", "100units/h --burst 100",
    ])
    func aCorrectionOutlivesAKillAndAnEstimateStandsWithoutOne(rule: String) async throws {
        let run = try await sh(
            noon + """
                seq 9 > in; job=(pace -pq \(rule) --cost 40 --backoff --wait-at-most 1s --state s in -x sh -c)
                { "${job[@]}" "echo \\$1; test \\$1 = 3 && exec kill -9 \\$PPID; echo Pace-Cost: 5 >&3" sh {}; } 2> /dev/null
                "${job[@]}" 'echo $1; echo Pace-Cost: 6 >&3' sh {} 2> /dev/null; echo /$?
                """)
        #expect(run.words == "1 2 3 3 4 /75")
    }

    @Test(arguments: ["--limit 5/d@local", "--limit 5/d", "--key ^ --key-limit 5/d@local", "1/d --burst 5"])
    func aKillAtEveryRequestCannotExceedAQuota(rule: String) async throws {
        let run = try await sh(
            noon + """
                seq 99 > in
                for _ in $(seq 12); do
                    pace \(rule) --wait-at-most 1s --state s in --workers 1 -x sh -c 'read -r _ && echo >> sent && kill -9 $PPID'
                done 2> /dev/null
                wc -l < sent
                """)
        #expect(run.words == "5")
    }

    @Test(arguments: stores, ["--limit", "--key ^ --key-limit"])
    func aBatchShrinksToWhatTheStoreHasLeft(store: String, option: String) async throws {
        let run = try await sh(
            on: store,
            noon
                + "seq 12 | pace -p \(option) 11units/d@local --cost 1 --batch 4 --wait-at-most 1s --share n -x echo {}"
        )
        #expect((run.out, run.status) == ("1 2 3 4\n5 6 7 8\n9 10 11\n", 75))
    }

    @Test func aDryRunIsNotBoundByTheTurnsOfAnotherName() async throws {
        let run = try await sh(
            """
            seq 9 > in; job=(pace -pq --limit 2/d --wait-at-most 1s --state s in); export PACE_STORE=store
            "${job[@]}" --share a; echo /; "${job[@]}" --share b --dry-run; echo /; "${job[@]}" --dry-run
            """)
        #expect(run.words == "1 2 / 3 4 /")
    }

    @Test func aRunThatReleasesNothingRenewsItsLimit() async throws {
        let run = try await sh(
            """
            seq 9 > in; job=(pace -p --limit 2/d --wait-at-most 1s --state s in)
            "${job[@]}"; pace -p 0 -n 1 --state s in; grep ^limit s | tail -n 1 | wc -w
            "${job[@]}"; grep ^limit s | tail -n 1 | wc -w
            """)
        #expect(run.words == "1 2 3 6 5")
    }

    @Test func theWaitForRoomForAKeyIsOneThatEndsARun() async throws {
        let run = try await sh(
            noon + "seq 9000 | pace -p --key '.*' --key-limit 5/d@local --buffer-bytes 1M --wait-at-most 1s > out")
        #expect(
            run.status == 75 && run.err.contains("raise --buffer-bytes") && run.err.contains("no room for another key"))
    }

    @Test(arguments: [("'.*'", "pace: --limit"), ("^ --limit 9/h", "pace: --key-limit")])
    func theLimitThatIsUsedUpIsBlamed(key: String, blame: String) async throws {
        let overall = key.contains("limit") ? "" : "--limit 2/h"
        let run = try await sh("seq 3 | pace -p --key \(key) \(overall) --key-limit 2/h --wait-at-most 1s")
        #expect(run.err.hasPrefix(blame) && run.err.contains("will start the count and the input anew"))
    }

    @Test(arguments: stores) func aCorrectionReachesTheStore(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            seq 3 | pace --json --limit 100units/h --cost 60 --share x --backoff --stats -x sh -c 'echo Pace-Cost: $1 >&3' sh {} 2> err |
                grep -o '"units":[0-9]*'
            grep -o 'units [0-9]*' err; pace ctl --share x status | grep -o '[0-9]* of 100'
            """)
        #expect(run.words == #""units":1 "units":2 "units":3 units 6 6 of 100"#)
    }
}
