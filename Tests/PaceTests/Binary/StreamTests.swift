import Testing

@testable import Pacing

@Suite struct StreamTests {
    @Test func pacesOnTheRealClock() async throws {
        let run = try await sh("seq 5 | pace 30ms -t elapsed")
        #expect(run.lines.map(\.last) == ["1", "2", "3", "4", "5"])
        #expect(run.gaps.allSatisfy { $0 >= 0.029999 } && run.err.isEmpty && run.status == 0)
    }

    @Test func eachRecordIsWrittenAtOnce() async throws {
        let run = try await sh("{ echo a; await has out 1; echo b; } | pace -p 1ms > out; cat out")
        #expect(run.words == "a b")
    }

    @Test func anyBytesPassUnchanged() async throws {
        let run = try await sh("{ echo; head -c 700000 /dev/urandom; } > in; cat in | pace -p 0 | cmp - in")
        #expect(run == Outcome())
    }

    @Test func filesAndFIFOsAreReadInOrder() async throws {
        let run = try await sh(
            """
            printf a > a; printf c > $'\\xe9'; : > empty; mkfifo b
            { await test -s out; printf b > b; } &
            pace -p 0 a empty b $'\\xe9' empty > out; cat out
            """)
        #expect(run == Outcome(out: "a\nb\nc"))
    }

    @Test func countLeavesASeekableInputAfterTheLastRecord() async throws {
        let run = try await sh("seq 5 > f; { read -r; pace -p 0 -n 2; echo -; cat; } < f; yes | pace -p 0 -n 1")
        #expect(run.words == "2 3 - 4 5 y")
    }

    @Test func aDropPolicyLosesNothingToAReaderThatKeepsUp() async throws {
        let run = try await sh("seq 200000 > f; pace -p 0 -b 1 -o drop-oldest f > out; cmp f out")
        #expect(run == Outcome())
    }

    @Test func aStalledReaderDoesNotHoldTheProducerBackUnderADropPolicy() async throws {
        let run = try await sh(
            "{ seq 900000; : > done; } | pace -p 0 -b 2 -o drop-oldest 2>&1 | { await test -e done; tail -n 3; }")
        #expect(run.lines.contains("900000") && run.out.contains("records in all"))
    }

    @Test func overflowExitsWith3() async throws {
        let run = try await sh("seq 100 | pace -p 200ms -b 1 -o fail")
        #expect((run.words, run.status) == ("1 2", 3))
    }

    @Test func badInputsAreNamedAndTheOthersStillPaced() async throws {
        let run = try await sh("echo a > a; mkdir d; pace -pq 0 missing d a")
        #expect(
            run
                == Outcome(
                    out: "a\n", err: "pace: missing: No such file or directory\npace: d: Is a directory\n", status: 1))
    }

    @Test(arguments: [
        ("limit_files 1; seq 9999 | pace 0 > f", "standard output: File too large"),
        ("echo a | pace 0 >&-", "standard output: Bad"),
        ("pace 0 <&-", "standard input: Bad"), ("echo a > f; pace 0 f >> f", "f is also the output"),
        ("pace 1s /dev/zero", "/dev/zero: record 1 is longer than 16 MiB; raise --max-record"),
        ("trap '' PIPE; pace 0 < <(yes) > >(true)", "Broken pipe"),
        ("printf %02000d 0 > f; limit_files 1; pace 0 --csv f > out", "File too large"),
        ("pace --help >&-", "standard output: Bad"),
    ])
    func failuresExitWith1(script: String, message: String) async throws {
        let run = try await sh(script)
        #expect(run.err.contains(message) && run.status == 1, "\(run)")
    }

    @Test func whatCameBeforeALongRecordIsReleased() async throws {
        let run = try await sh("printf 'a\\nb\\ntoo long\\nc\\n' | pace -p 10ms --max-record 4")
        #expect((run.words, run.status, run.err.contains("record 3 ")) == ("a b", 1, true))
    }

    @Test(needs("perl")) func nonBlockingDescriptorsWork() async throws {
        let run = try await sh(
            """
            { sleep 0.1; seq 100000; } | { perl -MFcntl -e 'fcntl $_, F_SETFL, O_NONBLOCK for STDIN, STDOUT'; pace -p 0; } |
                { sleep 0.3; tail -n 1; }
            """)
        #expect(run == Outcome(out: "100000\n"))
    }

    @Test(onLinux("/proc")) func inheritedDescriptorsKeepTheirMode() async throws {
        let run = try await sh(
            """
            mkfifo in out; exec 3<> in 4<> out; flags() { grep -h flags /proc/$$/fdinfo/{3,4}; }
            flags > before; pace 0 <&3 >&4 & echo a >&3; read -r <&4; flags | cmp - before
            """)
        #expect(run == Outcome())
    }

    @Test(arguments: [("INT", 130), ("TERM", 143), ("HUP", 129)]) func signalsEndItWithAReport(
        name: String, status: Int
    ) async throws {
        let run = try await sh(
            "set -m; seq 9 > f; pace 1h f > out 2> err & await has out 1; kill -\(name) $!; wait $!; echo $?; cat err")
        #expect(run.out == "\(status)\npace: interrupted; 8 records unsent\n")
    }

    @Test func aSignalEndsItWhileAWriteIsBlocked() async throws {
        let run = try await sh(
            """
            seq 900000 > f; mkfifo out; exec 3<> out; pace -p 0 f >&3 2>&3 & read -r <&3
            await 'test $(state $!) = S'; kill $!; wait $!; echo $?
            """)
        #expect(run.words == "143")
    }

    @Test func anIgnoredSignalStaysIgnored() async throws {
        let run = try await sh(
            "mkfifo in; trap '' HUP; pace -p 0 in > out & exec 3> in; kill -HUP $!; echo a >&3; exec 3>&-; wait $!; echo $?; cat out"
        )
        #expect(run.words == "0 a")
    }

    @Test(arguments: ["mkfifo idle; pace 1s idle | true", "pace 1h <(seq 9) | head -1 > /dev/null"])
    func leavesWithItsReader(script: String) async throws {
        #expect(try await sh(script + "; echo ${PIPESTATUS[0]}") == Outcome(out: "141\n"))
    }

    @Test(onLinux("/proc")) func boundedMemoryOnALongInput() async throws {
        let run = try await sh(
            """
            mkfifo in; pace -q 1h -o drop-oldest in > /dev/null & exec 3> in
            peak() { seq $1 >&3; awk '/VmHWM/ { print $2 }' /proc/$!/status; }
            early=$(peak 500000); echo $(( $(peak 3000000) - early ))
            """)
        #expect(try #require(Int(run.words)) < 10000)
    }

    @Test func stampsHonourTheZone() async throws {
        let run = try await sh(
            "echo | TZ=XXX-5:45 pace 0 | cut -c24-; echo | TZ=AAA3BBB,0/0,J365/25 pace 0 -t '%z %:z %Z'")
        #expect(run.words == "+05:45 -0200 -02:00 BBB")
    }

    @Test(onLinux("a date(1) with widths to compare with")) func stampsHaveWidthsAndCases() async throws {
        let run = try await sh(
            "f='%6Y|%_6Y|%^a|%#b|%#Z|%12B|%^12A|%012a|%5e|%4j'; diff <(echo | pace 0 -t \"$f\") <(date +\"$f \")")
        #expect(run == Outcome())
    }

    @Test func aStampOfAnyLengthIsWritten() async throws {
        #expect(try await sh("echo | pace 0 -t %999Y%999m%999d | wc -c").words == "2999")
    }

    @Test(needs("script"), onLinux("script -c")) func theDemoIsColouredOnlyOnATerminal() async throws {
        let run = try await sh(
            """
            script -qec 'pace demo 0' /dev/null > tty & NO_COLOR=1 script -qec 'pace demo 0' /dev/null > plain &
            pace demo 0 > pipe; wait; grep -c $'\\e' tty plain pipe; grep -c finished pipe
            """)
        #expect(run.words == "tty:16 plain:0 pipe:0 2")
    }
}
