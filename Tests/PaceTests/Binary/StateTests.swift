import Foundation
import Testing

@testable import Resuming

@Suite struct StateTests {
    /// `job` fails for the records that are named in the file `bad`, and prints the others with their numbers.
    let prelude = """
        seq 6 > in; touch bad; printf '#!/bin/sh\\n! grep -qx "$1" bad && echo "$PACE_SEQ:$1"\\n' > job; chmod +x job

        """

    @Test func eachRunTakesTheNextRecordsAndThenWhatIsAppended() async throws {
        let run = try await sh(
            """
            printf '1\\n2\\n3' > in
            for _ in 1 2 3; do pace -p 0 -n 2 --state s in; echo " /$?"; done
            printf '\\r\\n4\\n' >> in; cp in copy; echo 5 > more
            pace 0 --json --state s copy more | cut -d , -f 1
            """)
        #expect((run.words, run.err) == (#"1 2 /0 3 /0 /0 {"seq":4 {"seq":5"#, ""))
    }

    @Test func aFailureStaysOwedAndCountsTowardNeitherTheCountNorAHalt() async throws {
        let run = try await sh(
            prelude + """
                echo 2 > bad
                for _ in 1 2; do pace -p 0 -n 2 --halt --state s in -x ./job {}; echo /$?; done
                : > bad; pace -p 0 --state s in -x ./job {}; echo /$?
                """)
        #expect(run.words == "1:1 /123 3:3 4:4 /123 2:2 5:5 6:6 /0")
    }

    @Test func theFileOfUndeliveredRecordsSettlesFailuresAndGetsNoUnsentOnes() async throws {
        let run = try await sh(
            prelude + """
                echo 2 > bad
                for _ in 1 2; do pace -p 0 -n 3 --state s --undelivered u in -x ./job {}; done; cat u
                """)
        #expect(run.words == "1:1 3:3 4:4 5:5 6:6 2")
    }

    @Test(arguments: ["sed 's/5/x/' in", "sort -r in", "head -n 4 in", "true"])
    func anotherInputIsRefusedBeforeAnythingGoes(edit: String) async throws {
        let run = try await sh(
            prelude + """
                echo 2 > bad; pace -p 0 --state s in -x ./job {} > /dev/null 2>&1; : > bad; cp s before
                \(edit) > other; pace -p 0 --state s other; echo $?; pace -p 0 --state s < other; echo $?; cmp s before
                """)
        #expect(
            run.words == "1 1" && run.err.contains("differs from the one recorded in s, "))
    }

    @Test func whatFollowsTheLastSettledRecordMayBeMended() async throws {
        let run = try await sh(
            prelude
                + "echo 6 > bad; pace -p 0 --state s in -x ./job {} > /dev/null; { seq 5; echo six; } | pace -p 0 --state s"
        )
        #expect(run.words == "six")
    }

    @Test func anOwedRecordOfAPipeGoesOnceTheInputUpToItHasMatched() async throws {
        let run = try await sh(
            prelude + """
                printf '2\\n4\\n' > bad; cat in | pace -p 0 --state s -x ./job {} > /dev/null 2>&1
                { seq 2; await test -s out; printf 'x\\n4\\n5\\n6\\n'; } | pace -p 0 --state s > out; echo $?; cat out
                seq 7 | pace -p 0 --state s
                """)
        #expect(run.words == "1 2 4 7")
    }

    @Test(
        arguments: [
            ("-0", #"a\0b\0c\0"#, "a0b0/c0"), ("--record-size 2", "aabbc", "aabb/c"),
            ("--record-start ^[a-z]", #"a\n1\nb\nc\n2\n"#, "a.1.b./c.2."),
            ("--csv", #"h\n"a\n1"\nb\nc\n"#, #"h."a.1".b./h.c."#),
            ("-q", #"\377\376a\0\n\0\75\330\0\336\n\0c\0\n\0"#, "a.😀./c."),
        ], ["", "-f --once"])
    func everyFramingResumes(row: (options: String, bytes: String, expected: String), mode: String) async throws {
        let run = try await sh(
            """
            printf '\(row.bytes)' > in
            { pace -p 0 \(row.options) \(mode) -n 2 --state s in; printf /; pace -p 0 \(row.options) \(mode) --state s in; } | tr '\\0\\n' 0.
            """)
        // Half a block waits for its rest.
        #expect(run == Outcome(out: row.bytes == "aabbc" && !mode.isEmpty ? "aabb/" : row.expected))
    }

    @Test func aLimitOutlastsRunsAndAKill() async throws {
        let run = try await sh(
            """
            seq 5 > in; pace -p --limit 2/d -n 1 --state s in
            pace -p --limit 2/d --state s in -x sh -c 'echo $1; echo $$ > pid; exec sleep 60' sh {} & await test -s pid
            await 'test $(grep -c ^turn s) -ge 2'; kill -9 $! $(cat pid); wait $! 2> /dev/null
            pace -p --limit 2/d --state s in --control c & await "pace ctl c status | grep -q 'waiting 4'"; pace ctl c stop; wait $!; echo $?
            """)
        #expect(run.words == "1 2 0")
    }

    @Test func aSecondRunIsTurnedAwayAlsoAfterTheFileHasBeenRewritten() async throws {
        let run = try await sh(
            """
            pace -p 1ms --tick --state s > out & await test -s s; first=$(ls -i s)
            await 'test "$(ls -i s)" != "$first"'; pace -p 0 --tick -n 1 --state s; echo $?
            kill -9 $!; wait $! 2> /dev/null; next=$(pace -p 0 --tick -n 1 --state s)
            test $next -ge $(tail -n 1 out) -a $next -le $(($(tail -n 1 out) + 1)) && echo on; test $(wc -c < s) -lt 300 && ls -A
            """)
        #expect(run.words == "75 on out s" && run.err.contains("in use by another run"))
    }

    @Test(arguments: [
        ("echo hello > s", "", "damaged, or is not a state file"), ("echo pace-state 5 > s", "", "newer pace"),
        ("pace 0 --state t in > /dev/null; sed s/reached.6/reached\\ 5/ t > s", "", "damaged"),
        ("pace 0 --state s in > /dev/null", "-f", "a job without --follow"), (": > s", "s", "also an input"),
        (": > s", "--undelivered s", "the file of --undelivered"),
        (": > s", "--stats-file s", "the file of --stats-file"),
    ])
    func aFileThatCannotServeIsLeftAlone(setUp: String, options: String, message: String) async throws {
        let run = try await sh(
            "seq 6 > in; \(setUp); cp s before; pace 0 --state s in \(options); echo $?; cmp s before")
        #expect(run.out == "1\n" && run.err.contains(message))
    }

    @Test func aFileCutAtAnyLengthIsAnEarlierStateOrAnError() async throws {
        let run = try await sh(
            prelude + """
                echo 3 > bad; { cat in; await 'grep -q "^reached 6" s'; cp s whole; } | pace -p 1ms --state s -x ./job {} > /dev/null
                cat whole
                """)
        let bytes = Array(run.out.utf8)
        let reached = (1...bytes.count).map {
            (try? StateText(parsing: Array(bytes.prefix($0))))?.progress?.reached ?? -1
        }
        #expect(reached == reached.sorted() && Set(reached).isSuperset(of: [-1, 0, 1, 2, 4, 5, 6]))
        #expect(try StateText(parsing: bytes + [0, 0, 0x41, 0x0A]).progress?.owed.ranges == [3..<4])
    }

    @Test(arguments: [("stream", ""), ("followed", "-f --once")])
    func theStoredSamplesOpenAndAreConverted(kind: String, options: String) async throws {
        let run = try await sh(
            """
            cp "$ROOT"/Tests/Samples/job-state-1-\(kind) s; seq 7 > in
            pace -p 0 \(options) --state s in; head -n 1 s; pace -p 0 \(options) --state s in
            """)
        #expect((run.words, run.err) == ("2 5 6 7 pace-state 4", ""))
    }

    @Test func aStateThatCannotBeWrittenEndsTheRun() async throws {
        let run = try await sh(
            "seq 5000 > in; (limit_files 4; pace -p 10us --state s in) | wc -l > n; pace -p 0 --state s in | wc -l >> n; cat n"
        )
        let counts = run.lines.compactMap { Int($0.trimmingCharacters(in: .whitespaces)) }
        #expect(
            run.err.contains("--state: s: File too large") && counts[0] < 100
                && (5000...5001).contains(counts[0] + counts[1]))
    }

    @Test func aSignalLetsCommandsFinishAndOnesThatItKillsAreUnsent() async throws {
        let run = try await sh(
            """
            seq 3 > in
            pace -p 0 -j 2 --state s in -x sh -c 'echo $$ > pid$1; until test -e go; do sleep 0.02; done; echo $1' sh {} 2> err &
            await test -s pid1 -a -s pid2; kill $!; await grep -q waiting err
            kill $(cat pid1); touch go; wait $!; echo $?; pace -p 0 --state s in; cat err >&2
            """)
        #expect(run.words == "2 143 1 3" && run.err.contains("interrupted; 2 records unsent;"))
    }

    @Test func aBlockThatACrashCutShortIsRemovedBeforeMoreIsWritten() async throws {
        let run = try await sh(
            """
            seq 3 > in; pace -p 0 -n 1 --state s in; printf 'reached 9' >> s
            pace -p 0 --state s in -x sh -c 'test $1 = 3 && kill -9 $PPID; true' sh {}; pace -p 0 --state s in
            """)
        #expect(run.words == "1 3")
    }

    @Test func anotherHeaderIsAnotherInput() async throws {
        let run = try await sh(
            "for header in a,b b,a; do printf '%s\\n' $header 1,2 | pace 0 --csv --state s > /dev/null; echo $?; done")
        #expect(run.words == "0 1")
    }

    @Test func aTurnThatIsCarriedOverNeverMovesEarlier() async throws {
        let run = try await sh(
            """
            echo a > in
            for key in b c d e f; do pace -p 1h --key . --state s in > /dev/null; grep '^turn =a ' s | cut -d ' ' -f 3; echo $key >> in; done
            """)
        let times = run.lines.compactMap { Int($0) }
        #expect(times.count == 5 && times == times.sorted())
    }

    @Test(arguments: ["--batch 3 --lockstep", "--lockstep"])
    func aWriteThatIsCutShortStillUsesItsTurn(options: String) async throws {
        let run = try await sh(
            """
            printf '%s\\n' aa bb cc dd > in
            pace -p --limit 1/h \(options) --state s in | { read -n 1 letter; echo $letter; }
            pace -p --limit 1/h \(options) --state s in --control c &
            await "pace ctl c status | grep -q 'waiting 4'"; pace ctl c stop; wait $!
            """)
        #expect(run.words == "a")
    }

    @Test func aRunRightAfterAKillIsNotTurnedAway() async throws {
        let run = try await sh(
            """
            for _ in $(seq 25); do
                rm -f s; pace -p 0 -j 8 --tick --state s -x true & await test -s s
                kill -9 $!; wait $!; pace -p 0 --tick -n 0 --state s; echo $?
            done 2> /dev/null | sort -u
            """)
        #expect(run.words == "0")
    }

    @Test(needs("strace")) func theDirectoryIsSyncedAfterTheLastRename() async throws {
        let run = try await sh(
            """
            mkdir d; seq 3 > in; strace -fy -o calls -e trace=fsync,/rename pace -p 0 --state d/s in > /dev/null
            grep -E 'fsync|rename' calls | tail -n 2 | grep -oE 'rename|fsync.*/d>' | cut -c 1-5
            """)
        #expect(run.words == "renam fsync")
    }

    @Test(arguments: [0, 1], ["", "-x echo {}", "-f --once"])
    func nothingGoesWhileTheStateCannotBeWritten(kibibytes: Int, options: String) async throws {
        let run = try await sh(
            """
            seq 3 > in
            for _ in 1 2; do (limit_files \(kibibytes); pace -p 0 --state s in \(options) 2> /dev/null; echo /$?) | cat; done
            pace -p 0 --state s in \(options)
            """)
        #expect((run.words, run.err) == ("/1 /1 1 2 3", ""))
    }

    @Test(arguments: [
        "pace-st", "pace-state 1\\\\n", "pace-state 1\\\\ninput =str",
        "pace-state 1\\\\ninput =stream\\\\nreached 1 7\\\\nen",
    ])
    func aFirstWriteThatWasCutShortIsAFreshStart(text: String) async throws {
        let run = try await sh("seq 2 > in; printf \"\(text)\" > s; pace -p 0 --state s in; pace -p 0 --state s in")
        #expect(run == Outcome(out: "1\n2\n"))
    }

    @Test func aFinishedJobThatLostItsLastLineIsNoFreshStart() async throws {
        let run = try await sh("seq 9 > in; pace 0 --state t in > /dev/null; sed '$d' t > s; pace 0 --state s in")
        #expect(run.status == 1 && run.out.isEmpty && run.err.contains("damaged"))
    }

    @Test(arguments: [("2", "2:2 3:3"), ("two", "2:two")])
    func aFailedRecordThatWasEditedCountsAsNew(line: String, expected: String) async throws {
        let run = try await sh(
            prelude + """
                echo 2 > bad; pace -p 0 --halt --state s in -x ./job {} > /dev/null 2>&1; : > bad
                printf '%s\\n' 1 \(line) 3 4 > in; pace -p 0 -n 1 --state s in -x ./job {}
                """)
        #expect((run.words, run.err) == (expected, ""))
    }

    @Test func bothMessagesSayWhereToPutAnInputThatWasMissing() async throws {
        let run = try await sh(
            """
            echo 1 > a; echo 3 > c; pace -p 0 --state s a b c; echo /$?
            echo 2 > b; pace -p 0 --state s a b c; echo /$?; pace -p 0 --state s a c b; echo /$?
            """)
        #expect(run.words == "1 3 /1 /1 2 /0")
        #expect(
            run.err.split(separator: "\n").map { $0.hasSuffix("put b at the end of the command line") } == [true, true])
    }

    /// The job has read 1 to 3 from a pipe and 4 to 6 from a log, and has done only the first record.
    @Test func theStoredSampleOfVersionThreeOpens() async throws {
        let run = try await sh(
            """
            cp "$ROOT/Tests/Samples/job-state-3-followed" s; cp "$ROOT/Tests/Samples/job-state-3-followed.records" .s.records.1
            seq 4 7 > in; pace -p 0 -f --once --state s in
            """)
        #expect((run.words, run.err) == ("2 3 4 5 6 7", ""))
    }

    /// The job has seen one rotation, and has delivered 6 of the lines 6 to 8 in the new file.
    @Test func theStoredSampleOfVersionFourOpens() async throws {
        let run = try await sh(
            """
            cp "$ROOT/Tests/Samples/job-state-4-followed" s; seq 5 > in.1; seq 6 9 > in
            pace -p 0 -f --once --state s in
            """)
        #expect((run.words, run.err) == ("7 8 9", ""))
    }

    @Test func theStoredSampleOfVersionTwoOpens() async throws {
        let run = try await sh(
            """
            cp "$ROOT/Tests/Samples/job-state-2-stream" s; seq 8 > in; echo x > gone
            pace -p 0 --state s gone in; pace -p 0 -n 1 --state s in
            """)
        #expect(run.words == "2 6 7" && run.err.contains("put gone at the end"))
    }

    /// Rows 1 and 2 are refused for ever, with a hold that pace has to guess.
    @Test(arguments: ["-k", "--json"]) func twoBadRowsStopAJobOnlyOnce(form: String) async throws {
        let run = try await sh(
            """
            seq 3 > in; echo 'test $1 = 3 || { echo "no credit for $1"; exit 75; }' > call
            job() { pace -q 0 --backoff --retry-delay 10us --state s \(form) in -x sh call {} > out; echo $?; }
            job 2> err; tail -n 2 err; pace ctl --state s status | grep -c 'held\\|turn in'; job 2> err
            pace ctl --state s status | grep done
            """)
        #expect(run.lines.count == 6 && run.lines[2].hasPrefix("pace: stopping, because one record after another"))
        #expect(run.words.hasPrefix("75 no credit for 2 pace:"))
        #expect(run.words.hasSuffix(" 0 123 s: 1 done, 2 failed, 0 read and still to do"))
    }

    @Test func everyStateIsPrivateAndTheFileOfStatisticsKeepsItsMode() async throws {
        let run = try await sh(
            """
            umask 022; : > old; : > stats; chmod 640 stats; echo other > wrong
            for state in new old wrong; do echo token | pace -p 1h --key '.*' --state $state --stats-file stats; done 2> err
            mode new old stats wrong
            """)
        #expect(run.words == "token token -rw------- -rw------- -rw-r----- -rw-r--r--")
    }
}
