import Testing

/// Following under --state, through what happens while pace is not running.
@Suite struct RotationTests {
    let prelude = """
        once() { pace -p 0 -f --once --state s "$@"; echo /; }

        """

    @Test(arguments: [
        ("echo b >> log", "b"),
        ("echo b >> log; mv log log.1; echo c > log", "b c"),
        ("echo b >> log; cp log log.1; echo c > log", "b c"),
        ("echo b >> log; mv log elsewhere; echo c > log", "b c"),
        ("echo b >> log; mv log log.3; echo c > log.2; echo d > log.1; echo e > log; echo no > log.bak", "b c d e"),
        ("echo b >> log; mv log log-20260101; echo c > log-20260102", "b c"),
        ("mv log log.1; echo a > log", "a"),
        ("cp log new; echo b >> new; mv new log", "b"),
    ])
    func theRestIsFoundAndThenTheLaterFiles(change: String, expected: String) async throws {
        let run = try await sh(prelude + "echo old > log.9; echo a > log; once log; \(change); once log; once log")
        #expect((run.words, run.err) == ("a / \(expected) / /", ""))
    }

    func logrotate(_ directives: String...) -> String {
        prelude + """
            mkdir old; printf '%s\\n' "$PWD/$log {" 'rotate 9' '\(directives.joined(separator: "\n"))' '}' > conf
            # With dateext, logrotate refuses a second rotation within the second.
            rotate() { grep -q dateext conf && sleep 1; logrotate -f -s status conf; }

            """
    }

    static let namings = [
        ("app.log", ""), ("app.log", "addextension .log"), ("app.log", "addextension .old"),
        ("app", "addextension .log"),
        ("app.log", "extension .log"), ("app.log", "dateext\ndateformat -%s"),
        ("app.log", "dateext\ndateformat -%s\nextension .log"), ("app.log", "dateext\ndateformat %s"),
        ("app.log", "dateext\ndateformat .%Yw%V-%s"),
    ]

    @Test(needs("logrotate"), arguments: namings, ["create", "copytruncate"])
    func theRealLogrotateLosesAndRepeatsNothing(naming: (log: String, directives: String), method: String) async throws
    {
        let run = try await sh(
            "log=\(naming.log); " + logrotate(method, naming.directives) + """
                add() { echo $1 >> $log; }
                add a; once $log
                add b; rotate; add c; once $log
                add d; rotate; add e; rotate; once $log
                add f; rotate; add g; once $log; once $log
                """)
        #expect((run.words, run.err) == ("a / b c / d e / f g / /", ""))
    }

    @Test(needs("logrotate"), arguments: ["create", "copytruncate"], ["", "extension .log"])
    func aFileThatWasReadBeforeItWasCompressedIsNoLoss(method: String, naming: String) async throws {
        let run = try await sh(
            "log=app.log; " + logrotate(method, naming, "compress", "delaycompress") + """
                add() { echo $1 >> $log; }
                add a; once $log
                add b; rotate; once $log
                add c; rotate; add d; once $log
                rotate; add ee; rotate; add f; once $log
                """)
        #expect((run.words, run.err) == ("a / b / c d / ee f /", ""))
    }

    @Test(needs("logrotate"), arguments: [("create", "a"), ("copytruncate", "a"), ("create", "")])
    func aRestFarFromTheLogIsReportedAsAPossibleLoss(method: String, first: String) async throws {
        let run = try await sh(
            "log=log; " + logrotate(method, "olddir old/er") + """
                mkdir old/er; printf '\(first.isEmpty ? "" : "a\\n")' > log; once log > /dev/null
                echo b >> log; rotate; echo c >> log; pace -pq 0 -f --once --state s log; echo $?; once log
                """)
        #expect(run.words == "c 1 /" && run.err.contains("is gone") && run.err.count { $0 == "\n" } == 1)
    }

    @Test(arguments: ["db.log", "web-2.log"]) func aFileThatOnlyBeginsAlikeIsNamedAndLeft(name: String) async throws {
        let run = try await sh(
            prelude + """
                echo start > web.log; printf 'start\\ndb1\\ndb2\\n' > \(name); once web.log
                rm web.log; echo new > web.log; once web.log
                """)
        #expect(run.words == "start / new /" && run.err.contains("\(name) begins like the missing file"))
    }

    @Test(arguments: [
        ("mv app.log app.log.1", "b c"), ("mv app.log app.2.log; echo x > app.1.log", "b x c"),
        ("cp app.log app.saved; : > app.log", "b c"),
    ])
    func aNumberInsideTheNameCountsOnlyUnderTheSchemeOfTheRest(rotation: String, expected: String) async throws {
        let run = try await sh(
            prelude + """
                echo a > app.log; once app.log; echo b >> app.log; \(rotation)
                echo no | tee app-2.log > app_8080.log; echo c > app.log; once app.log
                """)
        #expect((run.words, run.err) == ("a / \(expected) /", ""))
    }

    @Test(arguments: [
        ("cp log log.1; echo a > log", "a"), ("cp log log.2; cp log log.1; printf 'a\\nb\\n' > log", "a a b"),
        ("cp log log.bak; echo b >> log", "b"),
    ])
    func aFreshCopyShowsThatTheLogIsNew(change: String, expected: String) async throws {
        let run = try await sh(prelude + "echo a > log; once log; \(change); once log; once log")
        #expect((run.words, run.err) == ("a / \(expected) / /", ""))
    }

    @Test(arguments: [
        "cp log log.old; echo b >> log; echo c >> log", "echo b >> log; cp log log.1; echo c >> log",
        "cp log log.old; echo b >> log; mv log log.1; echo c > log",
        "echo b >> log; cp log log.old; mv log log.1; echo c > log",
        "cp log log.old; echo b >> log; cp log log.1; echo c > log",
        "printf b >> log; cp log log.old; echo >> log; cp log log.1; echo c > log",
    ])
    func aBackupRepeatsNothing(change: String) async throws {
        let run = try await sh(prelude + "seq 1000 > log; once log > /dev/null; \(change); once log; once log")
        #expect((run.words, run.err) == ("b c / /", ""))
    }

    @Test(arguments: [("b", "b c"), ("a", "a a a c")])
    func aShortLogIsTheSameIfItsCopyHoldsSomethingNew(line: String, expected: String) async throws {
        let run = try await sh(
            prelude + "echo a > log; once log; echo \(line) >> log; cp log log.1; echo c >> log; once log")
        #expect((run.words, run.err) == ("a / \(expected) /", ""))
    }

    @Test func aBackupOfALogThatWasNotBegunRepeatsNothing() async throws {
        let run = try await sh(
            prelude + ": > log; once log; seq 900 >> log; cp log log.1; seq 901 999 >> log; once log")
        #expect(run == Outcome(out: "/\n" + lines(1...999) + "/\n"))
    }

    @Test(arguments: [
        "once --state d/s d/in", "mv d e; cd e; once in", "cp -r d e; rm -r d; cd e; once in",
        "ln -s d e; once -n 1 --state d/s e/in | grep -v /; cd d; once in",
    ])
    func aJobGoesOnFromAnotherDirectory(second: String) async throws {
        let run = try await sh(prelude + "mkdir d; seq 6 > d/in; (cd d; once -n 3 in); \(second)")
        #expect((run.words, run.err) == ("1 2 3 / 4 5 6 /", ""))
    }

    /// Root may read every file, so `other` gives that right up.
    @Test(
        needs("setpriv"),
        arguments: [
            ("chmod 0 d/in", "chmod 644 d/in"), ("mv d/in d/in.1; chmod 0 d/in.1; touch d/in", "chmod 644 d/in.1"),
            ("chmod 0 d", "chmod 755 d"), ("mv d away", "mv away d"),
        ])
    func whatCannotBeReadForAMomentStaysOwed(harm: String, repair: String) async throws {
        let run = try await sh(
            prelude + """
                other() { if test $(id -u) = 0; then setpriv --bounding-set=-dac_override,-dac_read_search "$@"; else "$@"; fi; }
                mkdir d; seq 5 > d/in; once -n 3 d/in; echo 6 >> d/in; cp s before; \(harm)
                other pace -p 0 -f --once --state s d/in; echo $?; cmp s before; \(repair); once d/in
                """)
        #expect(
            run.words == "1 2 3 / 1 4 5 6 /"
                && run.err.contains("2 records still to do cannot be sent until a later run"))
    }

    @Test func aShortageOfDescriptorsGivesNothingUp() async throws {
        let run = try await sh(
            prelude + """
                seq 6 > in; once -n 3 in
                for most in $(seq 8 60); do (ulimit -n $most; pace -p 0 -f --once --state s in 2> /dev/null); done
                """)
        #expect(run.words == "1 2 3 / 4 5 6")
    }

    @Test func aDirectoryThatComesLaterIsGoneOnWith() async throws {
        let run = try await sh(
            prelude + """
                mkdir d; echo a > d/log; once d/log; echo b >> d/log; mv d away
                pace -p 0 -f -n 1 --state s d/log 2> err & await grep -q waiting err; mv away d; wait $!
                """)
        #expect(run.words == "a / b")
    }

    @Test func whatIsGoneIsSaidOnce() async throws {
        let run = try await sh(
            prelude + """
                printf 'a\\nb\\n' > log; once -n 1 log
                await 'echo x >> log; test log -nt s'; rm log; echo c > log
                for _ in 1 2; do pace -pq 0 -f --once --state s log; echo $?; done
                """)
        #expect(run.words == "a / c 1 0")
        #expect(run.err.split(separator: "\n").count == 2 && run.err.contains("1 record still to do cannot be sent"))
        #expect(run.err.contains("the file that the last run was reading is gone"))
    }

    @Test func owedRecordsKeepTheirNumbersAcrossFilesAndRotations() async throws {
        let run = try await sh(
            prelude + """
                printf 'a\\nb\\n' > one; printf 'c\\nd\\n' > two
                once one two -x sh -c 'test $1 != b -a $1 != c' sh {} 2> /dev/null
                mv one one.1; echo e > one
                once ./two ./one -x sh -c 'echo $PACE_SEQ$1$PACE_FILE' sh {}
                """)
        #expect((run.words, run.err) == ("/ 2b./one 3c./two 5e./one /", ""))
    }

    @Test func halfALineWaitsAndFromEndIsOnlyForAnUnknownFile() async throws {
        let run = try await sh(
            prelude
                + "printf 'a\\nb' > log; once --from-end log; once --from-end log; printf 'c\\nd' >> log; once --from-end log"
        )
        #expect((run.words, run.err) == ("/ / bc /", ""))
    }

    @Test func theHeaderOutlastsItsFile() async throws {
        let run = try await sh(
            prelude
                + "printf 'x;y\\n1;2\\n' > log; once --csv log; cp log log.1; echo '3;4' > log; once --csv log -x echo {y}"
        )
        #expect((run.words, run.err) == ("x;y 1;2 / 4 /", ""))
    }

    @Test func aPossibleLossExitsOneOnceAndIsReportedEvenUnderQuiet() async throws {
        let run = try await sh(
            "for line in a b b; do echo $line > log; pace -pq 0 -f --once --state s log; echo $?; done")
        #expect(run.words == "a 0 b 1 0" && run.err.contains("the file that the last run was reading is gone"))
    }

    /// The log is far longer than what pace and the pipe can hold, so pace is behind when the log is truncated.
    @Test(
        arguments: ["--once", "--once --state s", "-n 200003"],
        [
            "cp log log.1; : > log; seq 200001 200003 >> log", "cp log saved; seq 200001 200003 > log",
            "cp log log.2; echo 200001 > log; cp log log.1; seq 200002 200003 > log",
        ])
    func theRestOfATruncatedLogIsReadFromItsCopy(options: String, rotation: String) async throws {
        let run = try await sh(
            """
            seq 200000 > log; mkfifo out; pace -p 0 -b 1 -f \(options) log > out & exec 9< out; read -r line <&9
            kill -STOP $!; await 'test "$(state $!)" = T'; \(rotation); kill -CONT $!
            { echo $line; cat <&9; } > all; wait $! && seq 200003 | cmp - all
            """)
        #expect(run == Outcome())
    }

    @Test func aLogThatIsFilledCopiedAndEmptiedUnseenIsFoundInItsCopy() async throws {
        let run = try await sh(
            """
            echo a > log; pace -p 0 -f -n 3 log > out & await has out 1
            cp log log.2; : > log; sleep 0.1; kill -STOP $!; await 'test "$(state $!)" = T'
            echo b >> log; cp log log.1; echo c > log; kill -CONT $!; wait $!; echo $?; cat out
            """)
        #expect((run.words, run.err) == ("0 a b c", ""))
    }

    /// The older file is far longer than what pace and the pipe can hold, so the log has to wait for the reader.
    @Test func aTruncationOfAFileThatWaitsIsReportedEvenIfTheFileHasGrownAgain() async throws {
        let run = try await sh(
            prelude + """
                echo 0 > log; once log > /dev/null; seq 999999 >> log; mv log log.1; echo lost > log
                pace -p 0 -b 1 -f --once --state s log | { read -r _; echo next > log; tail -n 2; }
                """)
        #expect(run.words == "999999 next")
        #expect(run.err == "pace: log: the file was truncated; lost at least 5 unread bytes\n")
    }

    @Test(needs("python3"), needs("strace")) func aRotationWhileARunResumesLosesNothing() async throws {
        let run = try await sh(
            """
            # ThreadSanitizer would sleep for a second at the end of each of some two hundred runs.
            export TSAN_OPTIONS="$TSAN_OPTIONS atexit_sleep_ms=0"
            python3 "$ROOT/Tests/Soak/rotations.py" "$(command -v pace)" 11
            """)
        #expect((run.err, run.status, run.lines.count) == ("", 0, 1))
    }

    @Test func aFileThatWasNotBegunIsReadInTheOrderOfWriting() async throws {
        let run = try await sh(
            prelude
                + ": > log; once log; echo a > log; cp log log.2; echo b > log; mv log log.1; echo c > log; once log")
        #expect((run.words, run.err) == ("/ a b c /", ""))
    }

    @Test func anEmptyRotationDoesNotBringOlderOnesBack() async throws {
        let run = try await sh(
            prelude + """
                : > log; once log
                for n in $(seq 7); do sleep 0.02; mv log log-2026010$n; seq $n $n > log; once -n 1 log; done; once log
                """)
        #expect((run.words, run.err) == ("/ 1 / 2 / 3 / 4 / 5 / 6 / 7 / /", ""))
    }

    @Test func aMistypedColumnGivesNoRecordUp() async throws {
        let run = try await sh(
            prelude + """
                printf 'id\\n1\\n2\\n' > log; once -n 1 --csv log; once --csv log -x echo {di}; once --csv log -x echo {id}
                """)
        #expect(run.words == "id 1 / / 2 /" && run.err.count { $0 == "\n" } == 1)
    }
}
