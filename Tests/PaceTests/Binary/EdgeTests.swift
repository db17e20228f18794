import Testing

@testable import Pacing

/// Signals, stalls and full disks.
@Suite struct EdgeTests {
    @Test func aSignalIsHeardBetweenQuickCommands() async throws {
        let run = try await sh(
            """
            seq 100000 > n
            pace -p 0 -j 16 n --stats-file s -x echo {} > out 2> err &
            await has out 50
            kill $!; seen=$(wc -l < out); wait $!; echo $?
            test $(($(wc -l < out) - seen)) -lt 1000 && echo prompt
            """)
        #expect(run.words == "143 prompt")
    }

    @Test(arguments: ["QUIT", "USR2", "ALRM", "XCPU"]) func otherSignalsEndItAsTermDoes(name: String) async throws {
        let run = try await sh(
            """
            set -m; ulimit -c 0; seq 3 > n
            pace -p 1h n --control c --undelivered u > out &
            await has out 1
            kill -\(name) $!; wait $! 2> /dev/null; kill -l $?
            cat u; test -e c || echo removed
            """)
        #expect(run.words == "\(name) 2 3 removed")
        #expect(run.err.contains("interrupted; 2 records unsent, kept in u"))
    }

    @Test func aStalledFileOfUndeliveredRecordsHoldsOnlyTheInputBack() async throws {
        let run = try await sh(
            """
            seq 999999 > n; mkfifo u; exec 9<> u
            pace -p 20ms -b 5 -o drop-newest n --undelivered u --stats-file s > out &
            await has out 6
            kill $!; wait $!; echo $?
            grep -q '"read":1000000' s || echo held
            """)
        #expect(run.words == "143 held")
        #expect(run.err.contains(/--undelivered: u: it is not being read; \d+ records could not be saved/))
    }

    @Test func aSlowFileOfUndeliveredRecordsGetsThemAll() async throws {
        let run = try await sh(
            "seq 99999 | pace -pq 1h -b 0 -o drop-newest --undelivered >(sleep 0.3; wc -l > n); await test -s n; cat n")
        #expect(run.words == "1 99998")
    }

    @Test func aFullDiskLeavesNoHalfRecord() async throws {
        let run = try await sh(
            "seq -w 100000 > n; (limit_files 1; pace -p 0 -n 0 n --undelivered u); echo $?; tail -n 1 u; wc -c < u")
        #expect(run.words == "1 000146 1022")
    }

    @Test func aCommandThatEndedInTimeHasNotTimedOut() async throws {
        let run = try await sh(
            """
            echo a | pace -p 0 --timeout 1s -x sh -c 'kill -STOP $PPID; touch ended' &
            await test -e ended
            sleep 1.1; kill -CONT $!; wait $!
            """)
        #expect(run == Outcome())
    }

    @Test(arguments: ["-p", "-p -j 2"]) func aStalledReaderIsNotHeldAgainstACommand(options: String) async throws {
        let run = try await sh("echo a | pace \(options) 0 --timeout 1s -x seq 99999 | { sleep 1.5; wc -l; }")
        #expect((run.words, run.err) == ("99999", ""))
    }

    @Test func outputThatASignalLosesIsNamed() async throws {
        let run = try await sh(
            """
            seq 100 > n; mkfifo out; exec 9<> out
            pace -p 0 -j 4 --undelivered u --control c n -x printf '%10000s\\n' {} > out &
            await 'pace ctl c status | grep -Eq "released ([6-9]|1.)"'; sleep 0.3
            kill $!; wait $!
            echo end >&9 & sed '/^end/q' <&9 | grep -v end | cat - u | tr -d ' '
            """)
        let lost = try #require(run.err.firstMatch(of: /output for records? ([\d, ]+) was lost/)).1.split(
            separator: ", ")
        #expect((run.lines.map { Int($0) } + lost.map { Int($0) }).sorted { $0 ?? 0 < $1 ?? 0 } == Array(1...100))
    }

    @Test(needs("python3"), arguments: [0, 1 << 20], [99, 30001])
    func aSignalNeverCutsARecordThatFitsThePipe(pipeSize: Int, length: Int) async throws {
        let run = try await sh(
            """
            python3 - <<'END'
            import fcntl, os, select, subprocess, time
            open("big", "w").write(("x" * \(length) + "\\n") * (4000000 // \(length)))
            reader, writer = os.pipe()
            if \(pipeSize) and hasattr(fcntl, "F_SETPIPE_SZ"): fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, \(pipeSize))
            pace = subprocess.Popen(["pace", "-pq", "0", "big"], stdout=writer)
            os.close(writer)
            select.select([reader], [], []); time.sleep(0.3)
            pace.terminate(); pace.wait()
            print(len(os.fdopen(reader).read()) % \(length + 1))
            END
            """)
        #expect(run == Outcome(out: "0\n"))
    }

    @Test(arguments: [("/bin/sh\\r", "ends in CRLF"), ("/no/such", "its interpreter '/no/such' is missing")])
    func aBadInterpreterIsNamed(line: String, cause: String) async throws {
        let run = try await sh("printf '#!\(line)\\n' > s; chmod +x s; echo a | pace 0 -x ./s")
        #expect(run.status == 127 && run.err.contains(cause))
    }

    @Test(arguments: 4...24) func runningOutOfDescriptorsIsAnErrorAndNoTrap(limit: Int) async throws {
        let run = try await sh("seq 2 > n; ulimit -n \(limit); pace -p 1ms -f -n 2 n --control c")
        #expect(
            run.words == "1 2" || run.status == 1 && run.err.contains("raise ulimit -n") || run.status == 127, "\(run)")
    }

    @Test(onLinux("leases"), needs("python3")) func aFileUnderALeaseOpens() async throws {
        let run = try await sh(
            """
            echo a > f
            python3 -c 'import fcntl, signal
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
            file = open("f", "a"); fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK); open("leased", "w")
            signal.sigwait([signal.SIGIO])' &
            await test -e leased
            pace -p 0 f
            """)
        #expect(run == Outcome(out: "a\n"))
    }

    @Test(arguments: ["-L 0", "-L 10M", "-qL10m --share x --store store"])
    func aCopyIsExactWhateverItsBytes(options: String) async throws {
        let run = try await sh(
            """
            { printf '\\xff\\xfea\\0\\r\\0'; head -c 700000 /dev/urandom; } > in
            pace \(options) in - in < in | cmp - <(cat in in in)
            """)
        #expect(run == Outcome())
    }

    @Test func aCopyPassesOnAShortReadWithoutWaitingForMore() async throws {
        let run = try await sh("{ printf ab; await test -s out; printf c; } | pace -L 1M > out; cat out")
        #expect(run == Outcome(out: "abc"))
    }

    @Test(arguments: [("-q 1MB/s", 1), ("0 -t utc", 1), ("-p 0", 0), ("0 -0 -t utc", 0), ("0 --json", 0), ("-L 1M", 0)])
    func stampsInBinaryDataBringAWarningThatNamesTheWayToCopy(options: String, warnings: Int) async throws {
        let run = try await sh("printf 'a\\0b\\nc\\0\\n' | pace \(options) > out")
        #expect(run.status == 0 && run.err.matches(of: /NUL.*use -L/).count == warnings)
    }

    @Test(arguments: [("1MB/s", true), ("1s", false)])
    func anOverlongRecordUnderAByteRateNamesTheWayToCopy(pace: String, namesIt: Bool) async throws {
        let run = try await sh("head -c 2000 /dev/zero | pace -p \(pace) --max-record 1K")
        #expect(run.status == 1 && run.err.contains("use -L") == namesIt)
    }
}
