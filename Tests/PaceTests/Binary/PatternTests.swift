import Testing

/// Following all the files that match a pattern, whether pace or the shell expands it.
@Suite struct PatternTests {
    let prelude = """
        once() { pace -p 0 -f --once --state s "$@"; echo /$?; }

        """
    /// Quoted, a pattern reaches pace as it is.
    static let quotes = ["'", ""]

    @Test func filesAreFollowedAsTheyComeAndLetGoWhenTheyAreDeleted() async throws {
        let run = try await sh(
            """
            pace -p 0 -f --state s 'logs/app-*.log' -n 4 -x sh -c 'echo "$1 $PACE_FILE"' sh {} > out 2> err &
            await has err 1; mkdir logs; echo no > logs/other.log; echo a > logs/app-1.log; await has out 1
            echo b > logs/app-2.log; await has out 2; echo c >> logs/app-1.log; rm logs/app-1.log; await has out 3
            await 'grep -q "^forget.*app-1" s || ! grep -q app-1 s'
            echo d > 'logs/app-*.log'; wait $!; echo $?; cat out
            """)
        #expect(run.words == "0 a logs/app-1.log b logs/app-2.log c logs/app-1.log d logs/app-*.log")
    }

    @Test(onLinux("counts of context switches")) func aPatternCausesNoWakeUps() async throws {
        let run = try await sh(
            """
            mkdir d; echo a > d/a.log; pace -p 0 -f 'd/*.log' > out & await has out 1
            switches() { cat /proc/$!/task/*/status | grep ^voluntary_ctxt; }
            await 'before=$(switches); sleep 0.8; test "$before" = "$(switches)"'; kill $!
            """)
        #expect(run == Outcome())
    }

    @Test func onlyFollowingTakesPatterns() async throws {
        let run = try await sh(
            """
            pace -p 0 '*.log'; echo $?
            mkdir '[d]'; echo a > '[d]/[ab]'; echo b > '[d]/b'; pace -p 0 -f --once '[d]/[ab]' '[d]/?'
            """)
        #expect(run.words == "1 a b" && run.err.contains("only -f takes patterns"))
    }

    @Test(arguments: quotes) func theOldestFileIsReadFirst(quote: String) async throws {
        let run = try await sh(
            """
            seq 60001 90000 > app-01.log; seq 30000 > app-31.log; seq 30001 60000 > app-15.log
            touch -t 202601310000 app-31.log; touch -t 202602150000 app-15.log
            pace -p 0 -f --once \(quote)app-*.log\(quote) | cmp - <(seq 90000)
            """)
        #expect(run == Outcome())
    }

    @Test func onATieTheFileThatWasBeingReadGoesFirst() async throws {
        let run = try await sh(
            prelude
                + "echo 1 > b.log; once '*.log'; echo 2 >> b.log; echo 3 > a.log; touch -r b.log a.log; once '*.log'")
        #expect((run.words, run.err) == ("1 /0 2 3 /0", ""))
    }

    @Test(
        needs("logrotate"), arguments: quotes,
        [
            "create", "nocreate", "copytruncate", "copy", "create\ncompress", "nocreate\ncompress",
            "create\ncompress\ndelaycompress", "copytruncate\ncompress\ndelaycompress",
        ])
    func aLogAndItsRotationsGiveEachLineOnce(quote: String, directives: String) async throws {
        let run = try await sh(
            """
            printf '%s\\n' "$PWD/app.log {" 'rotate 6' '\(directives)' '}' > conf; written=4
            rotate() { sleep 0.02; logrotate -f -s status conf; }
            add() { seq $((written + 1)) $((written + 2)) >> app.log; written=$((written + 2)); }
            once() { pace -p 0 -f --once --state s \(quote)app.log*\(quote) || echo failed; }
            echo never | gzip > app.log.3.gz; seq 2 > app.log.2; seq 3 4 > app.log.1; add; once
            add; rotate; add; once; once
            add; rotate; add; rotate; once; add; once
            for _ in 1 2 3 4 5 6; do add; rotate; once; done; once
            """)
        #expect(run == Outcome(out: lines(1...28)))
    }

    @Test(needs("logrotate"), arguments: ["create", "copytruncate", "copy", "create\ncompress\ndelaycompress"])
    func rotationsDuringARunGiveEachLineOnce(directives: String) async throws {
        let run = try await sh(
            """
            printf '%s\\n' "$PWD/app.log {" 'rotate 3' '\(directives)' '}' > conf
            seq 2 > app.log.1; seq 3 4 > app.log; pace -p 0 -f --state s 'app.log*' > out & await has out 4
            for n in 5 6 7 8 9 10; do logrotate -f -s status conf; echo $n >> app.log; await has out $n; done
            kill $!; wait; pace -p 0 -f --once --state s 'app.log*' >> out; cat out
            """)
        #expect(run == Outcome(out: lines(1...10)))
    }

    @Test func twoDaysMayBeginAlike() async throws {
        let run = try await sh(
            prelude + """
                seq 500 > app-30.log; once 'app-*' | wc -l; cp app-30.log app-31.log; echo x >> app-31.log
                rm app-30.log; once 'app-*' | wc -l; grep -c app-30 s
                """)
        #expect((run.words, run.err) == ("501 502 0", ""))
    }

    @Test(arguments: quotes) func aFileWithSeveralNamesIsReadOnce(quote: String) async throws {
        let run = try await sh(
            prelude + """
                all() { once \(quote)*.log\(quote) | sort -r; }
                echo a > one.log; ln -s one.log current.log; all
                echo b >> one.log; echo c > two.log; ln -sf two.log current.log; all
                echo d >> one.log; mv one.log done.log; all; all
                """)
        #expect((run.words, run.err) == ("a /0 c b /0 d /0 /0", ""))
    }

    @Test func aFileThatIsRenamedDuringARunGoesOnUnderItsNewName() async throws {
        let run = try await sh(
            """
            echo a > now.log; pace -p 0 -f --state s '*.log' -n 4 > out & await has out 1
            echo b >> now.log; mv now.log done.log; echo c > now.log; await has out 3; echo d >> done.log; wait $!
            pace -p 0 -f --once --state s '*.log' | cat out -
            """)
        #expect((run.words, run.err) == ("a b c d", ""))
    }

    @Test func aLogThatIsOnlyNamedLikeARotationIsFollowed() async throws {
        let run = try await sh(
            """
            echo a > web; echo b > web.2; pace -p 0 -f --state s 'web*' -n 5 > out & await has out 2
            echo c >> web.2; await has out 3; echo d > web.3; await has out 4; echo e >> web.3; wait $!
            echo f >> web.2; pace -p 0 -f --once --state s web* | sort - out
            """)
        #expect((run.words, run.err) == ("a b c d e f", ""))
    }

    @Test func ownFilesNeverMatch() async throws {
        let run = try await sh(
            """
            echo a > log; echo old > results.1
            for _ in 1 2; do
                pace -p 0 -f --once --state s --output results --undelivered rest --stats-file stats '*' '.*' > out 2> err
            done
            cat results
            """)
        #expect(run == Outcome(out: "a\n"))
    }

    @Test func aFileThatIsDeletedBeforeItsEndWasReadIsALoss() async throws {
        let run = try await sh(
            prelude + "seq 99999 > a.log; once -n 1 '*.log'; rm a.log; once '*.log'; once '*.log'")
        #expect(run.words == "1 /0 /1 /0" && run.err.contains("a.log: the file that the last run was reading is gone"))
    }

    @Test func aThousandFilesNeedAsManyDescriptors() async throws {
        let run = try await sh(
            prelude + """
                mkdir d; for n in $(seq 1000); do echo $n > d/$n.log; done
                (ulimit -n 256; once 'd/*'); ulimit -n 1100; once 'd/*' | sort -u | wc -l; once 'd/*'
                """)
        #expect(run.words == "/1 1001 /0")
        #expect(
            run.err
                == "pace: 1000 files are to be followed, but only 256 may be open at once; raise ulimit -n to 1100\n")
    }

    @Test(arguments: quotes) func fromEndSkipsOnlyWhatWasThereWhenTheJobBegan(quote: String) async throws {
        let run = try await sh(
            prelude + """
                echo old > app-30.log; once --from-end \(quote)app-*.log\(quote)
                echo ALERT > app-31.log; once --from-end \(quote)app-*.log\(quote)
                """)
        #expect((run.words, run.err) == ("/0 ALERT /0", ""))
    }

    @Test(needs("xz"), arguments: ["'app-*.log'", "app-*.log", "'app-*'", "app-*"], ["gzip", "xz"])
    func theEndOfACompressedDayIsRead(pattern: String, compress: String) async throws {
        let run = try await sh(
            prelude + """
                echo never | gzip > app-28.log.gz; echo a > app-29.log; echo b > app-30.log; once \(pattern)
                echo ALERT >> app-29.log; \(compress) app-29.log; sleep 0.02; echo c >> app-30.log
                once \(pattern); once \(pattern); grep -c app-29 s
                """)
        // The day is forgotten, but not at once if the shell has listed the names. `ShellExpansionTests` has that case.
        #expect((run.words.dropLast(2), run.err) == ("a b /0 ALERT c /0 /0", ""))
        if pattern.hasPrefix("'") { #expect(run.words.hasSuffix(" 0")) }
    }

    @Test(arguments: ["'app-*.log'", "app-*"]) func aDayThatNoRunHasSeenIsReadOnce(pattern: String) async throws {
        let run = try await sh(
            prelude + """
                echo a > app-29.log; once \(pattern); echo b > app-30.log; gzip app-30.log; sleep 0.02
                echo c > app-31.log; once \(pattern); once \(pattern)
                """)
        #expect((run.words, run.err) == ("a /0 b c /0 /0", ""))
    }

    @Test func aRememberedFileThatIsStillThereIsLeftAlone() async throws {
        let run = try await sh(
            prelude + "echo a > one; echo b > two; once one two; echo c >> one; gzip -k one; once two; once one")
        #expect((run.words, run.err) == ("a b /0 /0 c /0", ""))
    }

    @Test(arguments: ["rm", "gzip"]) func aTableWhoseDayIsGoneEnds(removal: String) async throws {
        let run = try await sh(
            prelude + "printf 'a\\n1\\n' > d-01; once --csv 'd-??'; \(removal) d-01; once --csv 'd-??' -x echo {a}")
        #expect((run.words, run.err) == ("a 1 /0 /0", ""))
    }

    @Test(arguments: [1, 50]) func aDayWithOtherColumnsIsReportedAndNeverDelivered(rows: Int) async throws {
        let run = try await sh(
            prelude + """
                printf 'a,b\\n1,2\\n' > d-01; { echo b,a; seq -f %g,0 \(rows); } > d-02
                for _ in 1 2; do once --csv 'd-*' -x echo {a}; echo 8,9 >> d-02; done
                sed -i 1s/.*/a,b/ d-02; once -n 1 --csv 'd-*' -x echo {a} 2> /dev/null | head -n 1
                """)
        #expect(run.words == "1 /1 /1 1" && run.err.matches(of: /d-02: its header differs/).count == 2)
    }

    @Test func anUnfinishedLineThatIsDeletedIsALoss() async throws {
        let run = try await sh(prelude + "printf '1\\n2' > a.log; once '*.log'; rm a.log; once '*.log'")
        #expect(run.words == "1 /0 /1")
    }

    /// strace stops pace just after pace has listed the directory.
    @Test(needs("strace")) func aLogThatComesBackJustAfterTheSearchIsNotRepeated() async throws {
        let run = try await sh(
            prelude + """
                mkdir d; seq 2 > d/log; once 'd/log*'; echo 3 >> d/log; mv d/log d/log.1
                strace -D -o calls -P "$(pwd -P)/d" -e inject=getdents64:signal=STOP:when=2 \\
                    pace -p 0 -f --once --state s 'd/log*' &
                await grep -q stopped calls; echo 4 > d/log; kill -CONT $!; wait $!; once 'd/log*'
                """)
        #expect((run.words, run.err) == ("1 2 /0 3 4 /0", ""))
    }
}
