import Testing

/// Following a log whose rotations are compressed.
@Suite(needs("xz"), needs("zstd"), needs("bzip2"), needs("lz4")) struct CompressionTests {
    let prelude = """
        once() { pace -p 0 -f --once --state s "$@"; echo /$?; }
        # Puts a script in the place of gzip. The script finds the real one in $gzip.
        fake() { mkdir -p bin; printf '#!/bin/sh\\ngzip=%s\\n%s\\n' "$(command -v gzip)" "$1" > bin/gzip; chmod +x bin/gzip; }

        """

    static let settings = [
        "create", "copytruncate", "copy", "create\ndateext\ndateformat -%s", "create\ncompress",
        "create\ncompress\ndelaycompress", "copytruncate\ncompress", "copytruncate\ncompress\ndelaycompress",
        "copy\ncompress", "create\ncompress\ncompresscmd /usr/bin/xz\ncompressext .xz",
        "create\ncompress\ncompresscmd /usr/bin/zstd\ncompressext .zst\ndateext\ndateformat -%s",
    ]

    /// Each run finds new lines before, between and after the rotations.
    @Test(needs("logrotate"), arguments: settings, [2, 300])
    func theRealLogrotateLosesAndRepeatsNothing(directives: String, linesAtOnce: Int) async throws {
        let run = try await sh(
            """
            printf '%s\\n' "$PWD/log {" 'rotate 9' '\(directives)' '}' > conf; written=0
            rotate() { grep -q dateext conf && sleep 1; logrotate -f -s status conf; }
            add() { seq $((written + 1)) $((written + \(linesAtOnce))) >> log; written=$((written + \(linesAtOnce))); }
            once() { pace -p 0 -f --once --state s log || echo failed; }
            add; once
            add; rotate; add; once
            add; rotate; add; rotate; add; once
            add; rotate; once; once; add; once
            """)
        #expect(run == Outcome(out: lines(1...8 * linesAtOnce)))
    }

    @Test(arguments: ["gzip", "xz", "zstd -q --rm", "bzip2", "lz4 -qm --rm"])
    func everyFormatIsReadAndOwedRecordsAreFoundInIt(compress: String) async throws {
        let run = try await sh(
            prelude + """
                seq 3 > log; once -n 1 log; echo 4 >> log; mv log log.2; echo 5 > log.1; echo 6 > log
                \(compress) log.2; \(compress) log.1; once -n 1 log; once -n 3 log; once log; once log; ls -A | wc -l
                """)
        #expect((run.words, run.err) == ("1 /0 2 /0 3 4 5 /0 6 /0 /0 4", ""))
    }

    @Test func onlyFilesThatCanHoldNewLinesAreUnpacked() async throws {
        let run = try await sh(
            prelude + """
                for n in $(seq 3 40); do echo old | gzip > log.$n.gz; touch -t 202001010000 log.$n.gz; done
                fake 'test "$1" != -dc || echo unpacked >> calls; exec $gzip "$@"'; PATH=$PWD/bin:$PATH; : > calls
                echo a > log; once log; echo b >> log; once log
                mv log log.2; gzip log.2; echo c > log; once log; wc -l < calls
                echo d >> log; mv log log.1; gzip log.1; : > log; once log; once log; wc -l < calls
                """)
        #expect((run.words, run.err) == ("a /0 b /0 c /0 0 d /0 /0 1", ""))
    }

    @Test func aRotationThatIsBeingCompressedIsReadOnce() async throws {
        let run = try await sh(
            prelude + """
                echo a > log; once log; echo b >> log; mv log log.2; echo c > log.1; echo d > log
                gzip -c log.1 | head -c 12 > log.1.gz; once log; gzip -f log.1 log.2; once log; echo e >> log; once log
                """)
        #expect((run.words, run.err) == ("a /0 b c d /0 /0 e /0", ""))
    }

    @Test func aNewLogThatRepeatsTheCompressedOneIsRead() async throws {
        let run = try await sh(
            prelude + "seq 500 > log; once log; mv log log.1; xz log.1; seq 500 > log; once log")
        #expect(run == Outcome(out: String(repeating: lines(1...500) + "/0\n", count: 2)))
    }

    @Test(
        arguments: [
            ("mkdir bin; ln -s $(command -v pace) bin; PATH=bin once log", "", "the program gzip cannot be run"),
            ("truncate -s 40 $file; once log", "cat sound > $file", "it seems to be damaged (gzip: stdin: unexpected"),
            ("truncate -s 40 $file; once log", "mv sound $file", "it seems to be damaged"),
            ("truncate -s 40 $file; touch -r sound $file; once log", "mv sound $file", "it seems to be damaged"),
        ], [2, 1])
    func whatCannotBeUnpackedWaitsForALaterRun(trouble: (harm: String, repair: String, cause: String), number: Int)
        async throws
    {
        let run = try await sh(
            prelude + """
                echo 0 > log; once log; seq 100 >> log; mv log log.2; seq 101 200 > log.1; echo new > log
                file=log.\(number).gz; gzip log.\(number); cp $file sound; \(trouble.harm)
                \(trouble.repair)
                once log; once log
                """)
        let (unharmed, harmed) = number == 2 ? (101...200, 1...100) : (1...100, 101...200)
        #expect(run.out == "0\n/0\n" + lines(unharmed) + "new\n/1\n" + lines(harmed) + "/0\n/0\n")
        #expect(run.err.hasPrefix("pace: log: log.\(number).gz cannot be unpacked: \(trouble.cause)"))
        #expect(run.err.hasSuffix("removing log.\(number).gz gives its lines up\n"))
    }

    @Test func aFullDiskGivesNothingUp() async throws {
        let run = try await sh(
            prelude + """
                echo 0 > log; once log; seq 50000 >> log; mv log log.1; gzip log.1; echo new > log
                (limit_files 64; once log); once log | wc -l
                """)
        #expect(run.words == "0 /0 new /1 50001" && run.err.contains("cannot be stored in .: File too large"))
    }

    @Test func removingADamagedFileGivesItsLinesUp() async throws {
        let run = try await sh(
            prelude + """
                echo a > log; once log; echo b >> log; mv log log.1; gzip log.1; truncate -s 20 log.1.gz; echo c > log
                once log; mv log.1.gz log.2.gz; mv log log.1; gzip log.1; echo d > log; once log
                rm log.2.gz; once log; once log
                """)
        #expect(run.words == "a /0 c /1 d /1 /1 /0")
        #expect(run.err.hasSuffix("pace: log: log.2.gz has been removed, so its lines are given up\n"))
    }

    @Test func aSignalEndsARunThatIsUnpackingAndNothingIsLeftBehind() async throws {
        let run = try await sh(
            prelude + """
                echo a > log; once log; echo b >> log; mv log log.1; gzip log.1; echo c > log
                fake 'echo $$ > pid; while echo endless; do sleep 0.02; done'
                PATH=$PWD/bin:$PATH pace -p 0 -f --state s log & await test -s pid
                kill $!; wait $!; echo $?; await gone $(cat pid); ls -A; once log
                """)
        #expect((run.words, run.err) == ("a /0 143 bin log log.1.gz pid s b c /0", ""))
    }

    @Test(arguments: ["mv log log.1", "cp log log.1; : > log"])
    func aRunThatWasStoppedFindsWhatWasCompressedMeanwhile(rotate: String) async throws {
        let run = try await sh(
            """
            echo 1 > log; pace -p 0 -f -n 5 log > out & await has out 1; kill -STOP $!; await 'test "$(state $!)" = T'
            for n in 2 3 4; do echo $n >> log; \(rotate); gzip log.1; mv log.1.gz log.$((5 - n)).x.gz; sleep 0.02; done
            echo 5 >> log; kill -CONT $!; wait $!; echo $?; cat out
            """)
        #expect((run.words, run.err) == ("0 1 2 3 4 5", ""))
    }

    /// The run ends while it reads the plain copy, and logrotate gives the compressed copy the time of the log.
    @Test(arguments: ["seq 2 9 >> log", "seq 2 9 >> log; cp log log.2; seq 10 19 > log"])
    func aCopyIsFoundAgainAlthoughItsCompressedFormIsOlder(history: String) async throws {
        let run = try await sh(
            prelude + """
                echo 1 > log; once log > out; \(history); touch -r log time; sleep 0.02; cp log log.1; : > log
                once -n 1 log >> out; xz log.1; touch -r time log.1.xz; once log >> out; grep -v /0 out
                """)
        #expect(run == Outcome(out: lines(1...(history.contains("19") ? 19 : 9))))
    }

    @Test func anOlderRotationOfTheSameTimeAndSizeIsNotTheLog() async throws {
        let run = try await sh(
            prelude + """
                echo 1 > log; echo 0 | gzip > log.2.gz; touch -r log log.2.gz; once log
                echo 2 >> log; mv log log.1; gzip log.1; echo 3 > log; once log; pace -p 0 -f log.1.gz; echo $?
                """)
        #expect(
            run.words == "1 /0 2 3 /0 1" && run.err.hasPrefix("pace: log.1.gz is compressed, and so is not followed"))
    }

    @Test func aCopyThatStillLiesBesideItsFinishedArchiveIsReadOnce() async throws {
        let run = try await sh(
            prelude + """
                echo 1 > log; once log; echo 2 >> log; touch -r log time; sleep 0.02; cp log log.1; : > log
                gzip -k log.1; touch -r time log.1.gz; once log log.9.gz; rm log.1; once log
                """)
        #expect((run.words, run.err) == ("1 /0 2 /0 /0", ""))
    }
}
