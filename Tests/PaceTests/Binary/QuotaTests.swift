import Testing

/// Calendars, --wait-at-most and true costs, with real files, stores and commands.
@Suite struct QuotaTests {
    /// A zone in which it is about noon, so that no day ends during a test.
    let noon = #"export TZ=NOON$(($(date -u +%-H) - 12)); day=$(date -d tomorrow +%F);"# + "\n"

    @Test func aJobThatHasUsedItsQuotaSaysWhenToComeBack() async throws {
        let run = try await sh(
            noon + """
                seq 5 > in; for _ in 1 2; do pace -p --limit 3/d@local --wait-at-most 1h --state s in 2>> err; echo /$?; done
                grep -c "3/d@local is used up, and is reset in 1[12]h.*; run pace again at $day 00:00:00" err
                pace ctl --state s status | grep -c "3 of 3 used; the quota is reset in .*, at $day 00:00:00"
                pace -p --limit 4/d@local --wait-at-most 1h --state s --dry-run in 2> /dev/null; echo /$?
                """)
        #expect(run.words == "1 2 3 /75 /75 2 1 4 /75")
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
                # pace prints its summary only after it has stored the turn of the running command.
                crash='kill -USR1 $PPID; until test -s err; do sleep 0.02; done; exec kill -9 $PPID'
                { "${job[@]}" "echo \\$1; test \\$1 = 3 && { $crash; }; echo Pace-Cost: 5 >&3" sh {} 2> err; } 2> /dev/null
                "${job[@]}" 'echo $1; echo Pace-Cost: 6 >&3' sh {} 2> /dev/null; echo /$?
                """)
        #expect(run.words == "1 2 3 3 4 /75")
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
