import Testing

/// Following the logs of programs that rotate in ways of their own, among files that only look like rotations.
@Suite struct RotatorTests {
    let prelude = """
        once() { pace -p 0 -f --once --state s "$@"; echo /$?; }

        """

    @Test(needs("python3"), needs("svlogd"), arguments: ["svlogd", "python", "python-gzip"])
    func realProgramsGiveEachLineOnce(name: String) async throws {
        let run = try await sh(#"python3 "$ROOT/Tests/Soak/rotators.py" "$(command -v pace)" \#(name)"#)
        #expect((run.err, run.status, run.lines.count) == ("", 0, 2), "\(run.out)")
    }

    @Test(
        needs("logrotate"), needs("zstd"), needs("lz4"),
        arguments: [
            "olddir old\ncompress", "olddir old\ncompress\ndelaycompress", "olddir old\ncopytruncate",
            "compress\ncompresscmd /usr/bin/zstd\ncompressext .zstd", "compress\ncompresscmd /usr/bin/lz4",
            "compress\ncompresscmd /usr/bin/zstd\ncompressoptions --long=31",
        ], ["", "echo 0"])
    func anyFolderAndCompressorOfLogrotateWillDo(directives: String, first: String) async throws {
        let run = try await sh(
            prelude + """
                mkdir old; printf '%s\\n' "$PWD/log {" 'rotate 9' create '\(directives)' '}' > conf
                rotate() { for line; do echo $line >> log; sleep 0.02; logrotate -f -s status conf 2> /dev/null; done; }
                rotate before; \(first) > log; once log > /dev/null; rotate a b; echo c >> log; once log
                rotate d; once log; rotate e f g; once log; once log
                """)
        #expect((run.words, run.err) == ("a b c /0 d /0 e f g /0 /0", ""))
    }

    @Test func aSuffixThatNobodyKnowsIsLearned() async throws {
        let run = try await sh(
            prelude + """
                echo a > log; once log; echo b >> log; gzip < log > log.3.packed; rm log; sleep 0.02
                echo c | gzip > log.2.packed; sleep 0.02; echo d > log.1; echo e > log; once log
                """)
        #expect((run.words, run.err) == ("a /0 b c d e /0", ""))
    }

    @Test func garbageAfterGzipDataIsNoDamage() async throws {
        let run = try await sh(
            prelude
                + "echo a > log; once log; echo b >> log; { gzip < log; echo junk; } > log.1.gz; rm log; echo c > log; once log"
        )
        #expect((run.words, run.err) == ("a /0 b c /0", ""))
    }

    @Test func bytesOfAnUnknownCompressorAreNeverDelivered() async throws {
        let run = try await sh(
            prelude + #"echo a > log; once log; mv log log.2; printf '\1\2\3\n' > log.1.gz; echo c > log; once log"#)
        #expect(
            run.words == "a /0 c /1"
                && run.err.contains("log.1.gz cannot be unpacked: its first bytes are those of no known"))
    }

    @Test(arguments: ["app.log", "'*.log'", "*.log"]) func theCopiesOfPM2GiveEachLineOnce(operand: String) async throws
    {
        let run = try await sh(
            prelude + """
                rotate() { echo $1 >> app.log; cp app.log app__2027-01-01_00-00-0$1.log; : > app.log; sleep 0.02; }
                : > app.log; once \(operand); rotate 1; rotate 2; echo 3 >> app.log; once \(operand)
                rotate 4; rotate 5; once \(operand); once \(operand)
                """)
        #expect((run.words, run.err) == ("/0 1 2 3 /0 4 5 /0 /0", ""))
    }

    @Test(arguments: [3, 17_000_000]) func theHoleAtTheStartOfARotationIsSkipped(size: Int) async throws {
        let run = try await sh(
            prelude + """
                exec 9> log; yes | head -c \(size - size % 2) >&9; once --from-end log
                rotate() { cp log log.$1; : > log; gzip log.$1; sleep 0.02; }
                rotate 3; echo a >&9; rotate 2; echo b >&9; once log; echo c >&9; rotate 1; echo d >&9; once log
                """)
        #expect((run.words, run.err) == ("/0 a b /0 c d /0", ""))
    }

    @Test func aRotationThatIsCompressedLateIsNeitherRepeatedNorGivenUp() async throws {
        let run = try await sh(
            prelude + """
                name=0.log.20270101-00000; echo before > ${name}1; echo a > 0.log
                rotate() { sleep 0.02; gzip -c $name$(($1 - 1)) > $name$(($1 - 1)).gz; rm $name$(($1 - 1)); mv 0.log $name$1; echo $2 > 0.log; }
                job() { once 0.log -x sh -c 'test $1 != "$0" && echo $1' "$1" {} 2> /dev/null; }
                job a; rotate 2 b; job a; rotate 3 c; rotate 4 d; rotate 5 e; job a; rotate 6 f; job none; job none
                """)
        #expect((run.words, run.err) == ("/123 b /123 c d e /123 a f /0 /0", ""))
    }

    @Test(arguments: ["echo x > redis_6380", ":"]) func aLiveNeighbourIsLeftAlone(start: String) async throws {
        let run = try await sh(
            prelude + """
                \(start); echo a > redis; once redis; echo b >> redis; mv redis redis.1; echo c > redis
                echo other >> redis_6380; once redis
                """)
        #expect((run.words, run.err) == ("a /0 b c /0", ""))
    }

    @Test(arguments: ["a.log", "'a.log*'"], ["echo a", ":"])
    func draftsAndChecksumsAreLeftAlone(operand: String, first: String) async throws {
        let run = try await sh(
            prelude + """
                \(first) > a.log; once \(operand) > /dev/null; echo b >> a.log; mv a.log a.log.1; echo c > a.log
                gzip < a.log.1 > a.log.1.tmp; echo sum > a.log.1.gz.sha256; once \(operand)
                """)
        #expect((run.words, run.err) == ("b c /0", ""))
    }

    @Test(arguments: [":", "echo d > b.log", "gzip b.log.1"]) func aLogThatNoRunHasSeenIsReadFromItsRotation(
        then: String
    ) async throws {
        let run = try await sh(
            prelude + """
                echo a > a.log; echo before > c.log.1; once '*.log'; echo b > b.log; mv b.log b.log.1; \(then)
                once '*.log' | grep -v d; once '*.log'; once '*.log'
                """)
        #expect((run.words, run.err) == ("a /0 b /0 /0 /0", ""))
    }

    @Test func aLogThatTheShellCannotNameIsReadFromItsRotation() async throws {
        let run = try await sh(
            prelude + """
                echo a > app.log; : > web.log; once *.log; echo b >> app.log; mv app.log app.log.1; once *.log
                echo c > app.log; once *.log
                """)
        #expect((run.words, run.err) == ("a /0 b /0 c /0", ""))
    }

    /// The log is far longer than what pace and the pipe can hold, so pace is behind when the log is truncated.
    @Test func onlyALineBetweenTheCopyAndTheTruncationIsLost() async throws {
        let run = try await sh(
            """
            seq 200000 > log; mkfifo out; pace -p 0 -b 1 -f -n 200001 log > out & exec 9< out; read -r line <&9
            cp log log.1; echo between >> log; sleep 0.1; kill -STOP $!; await 'test "$(state $!)" = T'
            touch -r log time; : > log; gzip log.1; touch -r time log.1.gz; echo 200001 >> log; kill -CONT $!
            { echo $line; cat <&9; } | cmp - <(seq 200001); wait $!; echo $?
            """)
        // pace knows of the line only if it has looked at the log in time.
        let outcomes = [
            Outcome(out: "1\n", err: "pace: log: the file was truncated; lost at least 8 unread bytes\n"),
            Outcome(out: "0\n"),
        ]
        #expect(outcomes.contains(run))
    }

    @Test(arguments: [1, 999]) func aLineThatIsReadBetweenTheCopyAndTheTruncationRepeatsNothing(count: Int) async throws
    {
        let run = try await sh(
            """
            seq \(count) > log; pace -p 0 -f -n \(count + 2) log > out & await has out \(count)
            cp log log.1; echo \(count + 1) >> log; await has out \(count + 1); echo \(count + 2) > log; wait $!; echo $?; cat out
            """)
        #expect(run == Outcome(out: "0\n" + lines(1...count + 2)))
    }

    @Test func theLastRecordOfACompressedRotationIsTriedAgain() async throws {
        let run = try await sh(
            prelude + """
                : > log; once --record-start ^E log; printf 'E1\\nE2\\n x\\n' > log; mv log log.1; gzip log.1; sleep 0.02; echo E3 > log
                once --record-start ^E log -x sh -c '! grep -q E2' 2> /dev/null; once --record-start ^E log
                """)
        #expect((run.words, run.err) == ("/0 /123 E2 x /0", ""))
    }

    @Test func logsThatDifferInAPortAreReadSideBySide() async throws {
        let run = try await sh(
            "seq 900000 > app_8080.log; sleep 0.02; echo b > app_9090.log; pace -p 0 -f app_*.log -n 2000 | grep -c b")
        #expect(run.words == "1")
    }

    @Test func aFileThatIsOnlyNamedLikeARotationOfTheStateMatches() async throws {
        #expect(try await sh("echo a > app-20260301; pace -p 0 -f --once --state app 'app*'") == Outcome(out: "a\n"))
    }

    @Test(arguments: [
        ("3,4", "4 /0 /0", ""), ("x,y\\n3,4", "4 /0 /0", ""), ("y,z", "/1 /1", "differs"),
        ("3,4,5", "/1 /1", "differs"),
    ])
    func theFileAfterARotationNeedsNoHeader(text: String, expected: String, complaint: String) async throws {
        let run = try await sh(
            prelude + """
                job() { once --csv log -x echo {y}; }
                printf 'x,y\\n1,2\\n' > log; job; mv log log.1; printf '\(text)\\n' > log; job; job
                """)
        #expect(run.words == "2 /0 " + expected && (complaint.isEmpty ? run.err.isEmpty : run.err.contains(complaint)))
    }

    @Test(
        arguments: [
            ("", #"%0300000d\n"#), ("--record-start ^[a-z]", #"l\n%0150000d\n%0149997d\n"#),
            ("--csv", #""%0299998d"\n"#),
        ])
    func aRecordThatIsTooLongIsReportedOnceAndLeftOut(options: String, format: String) async throws {
        let run = try await sh(
            prelude + """
                job() { once --max-record 1K \(options) log | grep -vx h; }
                { printf 'h\\na\\n'; printf '\(format)' | head -c -1; } > log; job; printf '\\nb\\n' >> log; job; echo c >> log; job
                """)
        #expect(run.words == "a /0 b /1 c /0")
        #expect(
            run.err.hasPrefix("pace: log: the record of 300001 bytes at offset 4 is longer than 1 KiB, and is left out")
        )
    }

    /// The row ends within the first read, or long after it, or has its line end only after the limit.
    @Test(arguments: ["seq 600", "seq 200000", "printf '%0300000d\\nend' 0"])
    func aRowOfSeveralLinesThatIsTooLongIsNeitherTornNorLost(cell: String) async throws {
        let run = try await sh(
            prelude + """
                job() { once --csv "$@" log -x echo {x}; }
                { printf 'x,y\\na,1\\nb,"'; \(cell); printf '"\\nc,3\\n'; } > log; job --max-record 1K; job --max-record 1K; job
                """)
        #expect(run.words == "a /1 /1 b c /0")
        #expect(run.err.hasPrefix("pace: log: the row at offset 8 is longer than 1 KiB, and has a line end inside"))
    }

    @Test(arguments: [
        ("4,,\\n5,5,5", "4 5"), ("4,,", "4"), ("Title,,\\nx,y,z\\n5,5,5", "5"),
        ("Title,,\\nfrom,2024,\\nx,y,z\\n5,5,5", "5"),
    ])
    func aFirstRowWithOneCellFilledIsATitleOnlyAboveAHeader(text: String, expected: String) async throws {
        let run = try await sh(
            prelude + """
                job() { once -q --csv log -x echo {x}; }
                printf 'x,y,z\\n1,1,1\\n' > log; job; mv log log.1; printf '\(text)\\n' > log; job; job
                """)
        #expect((run.words, run.err) == ("1 /0 \(expected) /0 /0", ""))
    }

    @Test func recordsOfAMatchedDirectoryThatIsGoneAreReportedOnce() async throws {
        let run = try await sh(
            prelude + """
                mkdir -p pods/a; seq 3 > pods/a/0.log; once -q -n 1 'pods/*/*.log'
                mv pods away; once -q 'pods/*/*.log' 2> /dev/null; mv away pods
                rm -r pods/a; once -q 'pods/*/*.log'; once -q 'pods/*/*.log' 2> /dev/null
                """)
        #expect(run.words == "1 /0 /1 /1 /0")
        #expect(run.err.contains("2 records still to do cannot be sent and will not be tried again"))
    }

    @Test func paceRaisesItsOwnLimitOnDescriptors() async throws {
        let run = try await sh(
            """
            mkdir d; for n in $(seq 300); do echo $n > d/$n.log; done; ulimit -Sn 256
            pace -p 1ms -f --once --state s --batch 100 --batch-wait 1h 'd/*' -x sh -c 'echo $(wc -l) $(ulimit -n)'
            """)
        #expect(run == Outcome(out: String(repeating: "100 256\n", count: 3)))
    }

    @Test func aDoubtfulFileIsNamedOnce() async throws {
        let run = try await sh(
            prelude + """
                echo a > log; once log; mv log log.1; echo maybe > log-20270101; echo b > log; once log; once log
                """)
        #expect(
            run.words == "a /0 b /1 /0" && run.err.contains("log-20270101 may be a rotation of this log")
                && run.err.count { $0 == "\n" } == 1)
    }

    @Test func wildcardsMatchDirectoriesAsTheyComeAndGo() async throws {
        let run = try await sh(
            """
            add() { mkdir -p pods/$1/app; echo $1 >> pods/$1/app/0.log; }
            add a; mkdir -p pods/deep/er/app; echo no > pods/deep/er/app/0.log
            pace -p 0 -f --state s --fields 'pods/**/app/*.log' -x echo {} {@file} > out & await has out 1
            add b; await has out 2; mkdir pods/c; sleep 0.1; add c; await has out 3
            rm -r pods/a; await 'grep -q "^forget.*pods/a/" s || ! grep -q pods/a/ s'; kill $!; wait
            rm -r pods/b; mv pods/c pods/d; add d; pace -p 0 -f --once --state s 'pods/*/app/*.log' | cat out -; grep -c pods/b s
            """)
        #expect((run.words, run.err) == ("a pods/a/app/0.log b pods/b/app/0.log c pods/c/app/0.log d 0", ""))
    }

    @Test(onLinux("counts of context switches")) func wildcardsInDirectoriesCauseNoWakeUps() async throws {
        let run = try await sh(
            """
            mkdir -p p/a/app p/b; echo a > p/a/app/a.log; pace -p 0 -f 'p/*/app/*.log' > out & await has out 1
            switches() { cat /proc/$!/task/*/status | grep ^voluntary_ctxt; }
            await 'before=$(switches); sleep 0.8; test "$before" = "$(switches)"'; kill $!
            """)
        #expect(run == Outcome())
    }

    @Test(arguments: [
        (
            "--key-field @file --batch 9 --batch-wait 1h a b -x sh -c 'echo $PACE_FILE $PACE_KEY $(cat)'",
            "a a x 1 b b x 2"
        ),
        ("--batch 9 --batch-wait 1h a b -x sh -c 'echo ${PACE_FILE-none} $(cat)'", "none x 1 x 2"),
        ("--csv a b -x echo {x} {@file:url}", "1 a 2 b"), ("--csv c -x echo {@file}", "cell"),
    ])
    func theFileIsAField(options: String, expected: String) async throws {
        let run = try await sh(
            "printf 'x\\n1\\n' > a; printf 'x\\n2\\n' > b; printf '@file\\ncell\\n' > c; pace -p 0 \(options)")
        #expect((run.words, run.err) == (expected, ""))
    }
}
