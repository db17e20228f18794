import Testing

/// The records from a pipe that have to wait when a run with --state ends.
@Suite struct PipeKeepingTests {
    /// `feed` leaves its pipe open, as a live feed does.
    let prelude = """
        feed() { mkfifo pipe; { "$@"; touch fed; exec sleep 99; } > pipe & }
        status() { pace ctl --state s status | sed -n 's/^s: //; /done,/p'; }

        """

    @Test(arguments: ["TERM", "KILL"], ["> out", "> out -x echo {}", "--output out"])
    func theNextRunDeliversThemFirstWithTheirPositions(signal: String, output: String) async throws {
        let run = try await sh(
            prelude + """
                feed seq 50000; pace -pq 1h -f --state s \(output) < pipe &
                await 'test "$(status)" = "1 done, 0 failed, 49999 read and still to do"'; await has out 1
                await '! ls .s.results.*' > /dev/null
                kill -\(signal) $!; wait $! 2> /dev/null; mode .s.records.* | uniq
                seq 50001 50003 | pace 0 -f --state s --json \(output.hasPrefix("--output") ? "--output rest" : "> rest")
                sed 's/{"seq":\\([0-9]*\\),.*"record":"\\1"}/\\1/' rest | cat out - | cmp - <(seq 50003); status; ls -A | grep records
                """)
        #expect((run.words, run.err) == ("-rw------- 50003 done, 0 failed, 0 read and still to do", ""))
    }

    @Test func aSignalKeepsWhatThePipeHoldsAndNothingGoesToUndelivered() async throws {
        let run = try await sh(
            prelude + """
                feed seq 2; pace -p 1h -b 0 -f --state s --undelivered u pipe > out 2> err & await has out 1
                await 'status | grep -q " 1 read"'; seq 3 5000 > pipe; kill $!; wait $!; cat u err
                pace 0 -f --state s --json | grep -c '"file":"pipe"'
                """)
        #expect(run.out == "pace: interrupted; 4999 records unsent; the same command goes on from there\n4999\n")
    }

    @Test func aRecordThatTheFullPipeHasCutIsCompleted() async throws {
        let run = try await sh(
            """
            yes 123456 | pace -p 0 -b 1 -n 1 -f --state s; pace -p 0 -f --state s | uniq
            printf 'a\\nhalf' | { mkfifo q; exec 9<> q; cat >&9; pace -p 0 -n 1 -f --state t q; }; pace -p 0 -f --state t
            """)
        #expect(run.words == "123456 123456 a half")
        #expect(
            run.err == "pace: q: the last record that is kept beside t is incomplete, because its end had not come\n")
    }

    @Test func aCommandThatKillsPaceLosesNothing() async throws {
        let run = try await sh(
            """
            (seq 3 | pace 0 -f --state s -x sh -c 'kill -9 $PPID') 2> /dev/null; pace -p 0 -f --state s
            """)
        #expect((run.words, run.err) == ("1 2 3", ""))
    }

    @Test func onlyRecordsThatAreNotDoneTakeRoom() async throws {
        let run = try await sh(
            """
            seq -f 'record %g' 30 | pace -q 0 -f --state s -x test {} != 'record 7' 2> /dev/null
            grep -aho 'record [0-9]*' .s.records.*; pace -p 0 -f --state s; ls -A
            """)
        #expect((run.words, run.err) == ("record 7 record 7 s", ""))
    }

    @Test func theRoomIsGivenBackDuringTheRun() async throws {
        let run = try await sh(
            prelude + """
                feed seq 400000; pace -p 1h -f --state s --control ctl < pipe > out & await test -e fed
                await ls .s.records.2 > /dev/null; pace ctl ctl set 0 > /dev/null; await has out 400000
                await '! ls .s.records.*' > /dev/null; kill $!; seq 400000 | cmp - out
                """)
        #expect(run == Outcome())
    }

    /// On a busy machine a run does sometimes wait, so it gets several tries.
    @Test(arguments: [("seq 22", ""), ("seq 21 22", "-f")])
    func aStreamCanGoOnInEitherWay(input: String, option: String) async throws {
        let run = try await sh(
            prelude + """
                feed seq 20; pace -p 1h --burst 5 --state s < pipe > out & await has out 5; kill $!; wait $!
                seq 21 40 | pace -p 0 --state s; \(input) | pace -p 0 \(option) --state s >> out
                seq 22 | cmp - out; ls -A | grep records
                """)
        let messages = run.err.split(separator: "\n")
        #expect(run.out == "" && messages.count == 2)
        #expect(
            messages.allSatisfy { $0.contains("if the pipe repeats its data") && $0.contains("add -f, which skips") })
    }

    @Test func theHeaderOfATableIsKeptWithItsRows() async throws {
        let run = try await sh(
            """
            printf 'id,note\\n1,a\\n2,"two\\nlines"\\n' | pace 0 -n 1 --csv --state s -x echo {note}
            pace 0 -f --csv --state s -x echo {id} {note}
            """)
        #expect((run.words, run.err) == ("a 2 two lines", ""))
    }

    @Test func recordsOfFilesAndPipesComeBackInOrder() async throws {
        let run = try await sh(
            """
            mkfifo q; exec 9<> q; : > log; pace 0 -f --state s q log -x sh -c 'echo >> tried; false' 2> /dev/null &
            for n in 1 2 3 4 5 6; do if ((n % 2)); then echo $n >&9; else echo $n >> log; fi; await has tried $n; done
            kill $!; wait; pace -p 0 -f --once --state s log
            """)
        #expect((run.words, run.err) == ("1 2 3 4 5 6", ""))
    }

    @Test(arguments: [
        "seq 5 | pace -p 0 -n 2 -f --state s; rm .s.records.*", "seq 5 > log; pace -p 0 -n 2 -f --state s log; rm log",
    ])
    func recordsThatAreGivenUpCountAsLost(start: String) async throws {
        let run = try await sh(
            prelude + """
                \(start); for _ in 1 2; do : | pace -p 0 -f --state s 2>> err; echo $?; done
                status; pace ctl --state s status --json | grep -o '"done.*"pending":0'; wc -l < err
                """)
        #expect(
            run.words
                == #"1 2 1 0 2 done, 0 failed, 3 lost, 0 read and still to do "done":2,"failed":0,"lost":3,"pending":0 1"#
        )
    }

    @Test func aRemovedStateTakesItsRecordsAlong() async throws {
        let run = try await sh(
            "seq 5 | pace -p 0 -n 1 -f --state s; rm s; echo a | pace -p 0 -f --state s; ls -A")
        #expect((run.words, run.err) == ("1 a s", ""))
    }

    @Test func recordsThatCannotBeKeptEndTheRunAndGoToUndelivered() async throws {
        let run = try await sh(
            """
            seq 5000 | (limit_files 32; pace -p 1h -f --state s --undelivered u); echo $?; seq 2 5000 | cmp - u
            """)
        #expect(run.words == "1 1" && run.err.contains("the records that wait cannot be kept in .: File too large"))
    }

    /// The first limit leaves room for the state alone, and the second for neither.
    @Test(arguments: [(32, "100us"), (2, "1ms")])
    func recordsThatCannotBeKeptAreDeliveredBeforeTheRunEnds(kibibytes: Int, pace: String) async throws {
        let run = try await sh(
            """
            seq -f %0100g 600 > in; mkfifo q; exec 9<> q; cat in >&9
            (limit_files \(kibibytes); pace -p \(pace) -f --state s q; echo $? >&2) | cmp - in
            """)
        #expect(run.out == "" && run.err.hasSuffix("\n1\n") && run.err.contains("File too large"))
    }
}
