import Testing

/// Results of real commands, in real files.
@Suite struct ResultFileTests {
    @Test func theOutputOfParallelCommandsIsNeverMixed() async throws {
        let run = try await sh(
            """
            seq 12 | pace 0 -j 6 -k --buffer-bytes 64K -x sh -c 'yes $1 | head -n 200000' sh {} | uniq -c | tr -s ' \\n' ' '
            """)
        #expect(run.words == (1...12).map { "200000 \($0)" }.joined(separator: " "))
    }

    /// The kill leaves a result that the next run writes again before it reads any record.
    @Test func aRepairBeyondTheLimitOnFilesIsAnErrorAndNoSignal() async throws {
        let run = try await sh(
            """
            seq 20000 > out; seq 2 > in; pace -q 1h --state s --output out in -x echo result &
            await grep -q result out; kill -9 $!; wait $! 2> /dev/null
            (limit_files 40; pace 0 --state s --output out in -x echo x; echo $?)
            """)
        #expect(run.out == "1\n" && run.err.contains("out: File too large"))
    }

    @Test(needs("python3"), arguments: [(",", #"\n"#), (";", #"\r\n"#), (#"\t"#, #"\r"#)])
    func aTaggedTableIsReadBackByPython(separator: String, lineEnd: String) async throws {
        let run = try await sh(
            #"""
            printf 'id,Output,note\n1,a,"x\ny"\n2\n3,b,c\n4,,\n5,d,e' | sed 's/,/\#(separator)/g' |
                perl -pe 's/(?<!x)\n/\#(lineEnd)/' > in.csv
            answer='case $1 in 1) printf "q\"; ,\t\nz\r\n";; 2) echo =SUM;; 3) echo -5;; 5) yes \" | head -n 40000;; esac'
            for _ in 1 2; do pace 0 -j 3 -k --tag --output out.csv --csv in.csv -x sh -c "$answer" sh {id}; done
            python3 - <<'END'
            import csv
            rows = list(csv.reader(open("out.csv", newline=""), delimiter="\#(separator)"))
            assert rows[0] == ["id", "Output", "note", "output2"], rows[0]
            assert rows[1:] == 2 * [["1", "a", "x\ny", 'q"; ,\t\nz'], ["2", "", "", "'=SUM"], ["3", "b", "c", "-5"],
                ["4", "", "", ""], ["5", "d", "e", '"\n' * 39999 + '"']], rows[1:5]
            assert open("out.csv", newline="").read().endswith('"\#(lineEnd)')
            END
            """#)
        #expect(run.status == 0 && run.err.matches(of: /apostrophe before 1 result.*--json/).count == 2, "\(run.err)")
    }

    @Test(needs("python3")) func jsonHasTheWholeOutputAndFailuresStayOutOfTheFile() async throws {
        let run = try await sh(
            #"""
            answer='case $1 in 1) yes é€\" | head -n 50000;; 2) echo why; exit 3;; 3) head -c 100000 /dev/zero; printf "\303";; esac'
            seq 3 | pace 0 -j 3 -k --json --output out -x sh -c "$answer" sh {} > failed; echo $?
            python3 - <<'END'
            import base64, json
            (one, three), (two,) = (list(map(json.loads, open(name))) for name in ("out", "failed"))
            assert one["output"] == 'é€"\n' * 50000 and "output_cut" not in one
            assert base64.b64decode(three["output_base64"]) == bytes(100000) + b"\xc3"
            assert (two["seq"], two["status"], two["output"], two["error"]) == (2, 3, "why\n", "sh exited with 3")
            END
            """#)
        #expect(run == Outcome(out: "123\n", err: "why\npace: record 2 failed: sh exited with 3\n"))
    }

    @Test(arguments: ["", "--state state"]) func withoutACommandEachRecordIsItsOwnResult(state: String) async throws {
        let run = try await sh(
            """
            printf 'id\\n1\\n2' > in; pace 0 --csv -n 1 \(state) --output out in; printf other >> out
            pace 0 --csv \(state) --output out in; seq 3 | pace -p 1h --drop --mark-drops --output marks; cat out marks
            """)
        #expect(run == Outcome(out: "id\n1\nother\n\(state.isEmpty ? "1\n" : "")2\n1\n[2 dropped]\n"))
    }

    @Test(arguments: ["--output in", "--output x --undelivered x", "--output x --state x", "--output x --stats-file x"])
    func theFileMayHaveNoOtherRole(options: String) async throws {
        let run = try await sh("echo a > in; pace 0 \(options) in; echo $?; cat in")
        #expect(run.words == "1 a" && run.err.contains("is also"))
    }

    @Test func aResultThatCannotBeStoredLeavesItsRecordUnsent() async throws {
        let run = try await sh(
            "echo a | TMPDIR=/nowhere pace 0 -k --undelivered rest -x head -c 2M /dev/zero; echo $?; cat rest")
        #expect(run.words == "1 a" && run.err.contains("cannot be kept in /nowhere"))
    }

    /// Starts a job whose record 3 hangs until the file `go` exists, and kills it when all the others have finished.
    func killedJob(_ options: String) -> String {
        """
        seq 50 > in; step='test $1 = 3 && until test -e go; do sleep 0.05; done; echo $1 >> ran; echo $1'
        job() { pace 0 -j 2 -k --state state "$@" in -x sh -c "$step" sh {}; }
        pace 0 -j 2 -k --state state \(options) in -x sh -c "$step" sh {} > printed &
        await 'grep -aq "^result [0-9]* 3 50 " state && { has out 2 || has printed 2; }'
        { kill -9 $!; wait $!; } 2> /dev/null; touch go; await has ran 50; : > ran

        """
    }

    @Test(arguments: ["--output out", ""]) func aKillRepeatsOnlyTheCommandThatWasRunning(output: String) async throws {
        let run = try await sh(
            killedJob(output) + """
                mode .state.results.*; job \(output) >> printed; cat ran; cat out printed 2> /dev/null | cmp - in; ls -A | grep -c results
                """)
        #expect(run.words == "-rw------- 3 0")
    }

    @Test func waitingResultsAreNotForgottenByARunThatCollectsNone() async throws {
        let run = try await sh(killedJob("--output out") + "pace 0 --state state in -x echo {}; echo $?")
        #expect(run.words == "1" && run.err.contains("same -k, --tag and --output"))
    }

    @Test func aJobCanBeMovedWithItsWaitingResults() async throws {
        let run = try await sh(
            killedJob("--output out")
                + "mkdir new; mv in go out state .state.* new; cd new; job --output out; cmp out in")
        #expect(run == Outcome())
    }

    /// Leaves the file with 1000 whole lines, and the state with all the lines of `in` due.
    static let fullDisk = """
        seq 10001 11000 > out; cp out before; seq 20001 20500 > in
        job() { pace 0 -k --state state --output "${1:-out}" in -x echo {}; }
        yes filler | head -c 993000 >> before; echo >> before; cp before out
        (limit_files 977; job; echo $?) 2> full

        """

    @Test func aFullDiskLosesNothing() async throws {
        let run = try await sh(
            Self.fullDisk + "grep -c 'output: out' full; tail -c 1 out | wc -l; job; cat before in | cmp - out")
        #expect(run == Outcome(out: "1\n1\n1\n"))
    }

    @Test func halfAResultIsCutOffInThePreviousFile() async throws {
        let run = try await sh(Self.fullDisk + "printf 20 >> out; job new; cat before in | cmp - <(cat out new)")
        #expect(run == Outcome(out: "1\n"))
    }

    @Test(arguments: [("echo mine >> out", "truncate -s"), ("echo 10001 > out", "saved again in another form")])
    func aFileThatSomebodyElseHasChangedIsLeftAlone(change: String, advice: String) async throws {
        let run = try await sh(
            Self.fullDisk
                + "\(change); sum=$(cat out state .state.* | cksum); job; echo $?; test \"$sum\" = \"$(cat out state .state.* | cksum)\""
        )
        #expect(run.words == "1 1" && run.status == 0 && run.err.contains(advice))
    }

    @Test(arguments: ["rm out", ": > out"]) func aFileThatIsGoneBringsANoticeAndANewHeader(change: String) async throws
    {
        let run = try await sh(
            """
            printf 'id\\n1\\n2\\n' > in; job() { pace 0 -n 1 --tag --csv --state state --output out in -x echo {id}; }
            job; \(change); job; cat out
            """)
        #expect(run.out == "id,output\n2,2\n" && run.err.contains("results of earlier runs are not in it"))
    }

    @Test func aStoredStateWithWaitingResultsStillOpens() async throws {
        let run = try await sh(
            """
            cp "$ROOT/Tests/Samples/job-state-2-results" state; cp "$ROOT/Tests/Samples/job-state-2-results.spool" .state.results.0
            printf 'old 1\\nold' > out; seq 5 | pace 0 -k --state state --output out -x echo new {}; cat out
            """)
        #expect(run == Outcome(out: "old 1\nold 2\nnew 3\nold 4\nold 5\n"))
    }

    @Test(needs("python3"), needs("strace")) func killsAndPowerCutsLeaveEachResultOnce() async throws {
        let run = try await sh(#"python3 -B "$ROOT/Tests/Soak/results.py" "$(command -v pace)" 1 4"#)
        #expect(run.status == 0 && run.lines.count == 4, "\(run)")
    }

    @Test func aRunThatBeginsByWritingALargeKeptResultStillReadsItsInput() async throws {
        let run = try await sh(
            """
            job() { pace -q 0 -k --state state in -x sh -c 'head -c $1 /dev/zero' sh {}; }
            echo 8000000 > in; job | head -c 1 > /dev/null; echo 5 >> in; job | wc -c
            """)
        #expect(run == Outcome(out: "8000007\n"))
    }

    @Test(arguments: [
        (#"id,name,output\n"#, true), (#"\357\273\277"id","name","output"\r\n0,a,b\r\n"#, true),
        (#"id,name,output,,\n"#, true), (#"id,name\n"#, false), (#"name,id,output\n"#, false),
        (#"id;name;output\n"#, false),
    ])
    func nothingIsSentIfTheFileHasOtherColumns(content: String, isAccepted: Bool) async throws {
        let run = try await sh(
            """
            printf '\(content)' > out; cp out before; : > sent
            printf 'id,name\\r\\n1,Ann\\r\\n' | pace 0 --csv --tag --state s --output out -x sh -c 'echo >> sent; echo x'
            echo $? $(wc -l < sent); tail -c +$(($(wc -c < before) + 1)) out
            """)
        let lineEnd = content.hasSuffix(#"\r\n"#) ? "\r\n" : "\n"
        #expect(run.out == (isAccepted ? "0 1\n1,Ann,x" + lineEnd : "1 0\n"))
        #expect(run.err.contains("out: its header differs from 'id,name,output'") == !isAccepted)
    }

    @Test(arguments: [
        ("--json", "--json"), ("--tag", "-p --tag"), ("-t %T --timestamp-at both", "-t '%T' --timestamp-at both"),
    ])
    func keptResultsAreNotMixedWithAnotherForm(options: String, spelled: String) async throws {
        let run = try await sh(
            """
            seq 2 > in; echo 'test $1 = 2 -o -e go || exec sleep 99; echo $1' > call
            pace 0 -j 2 -k --grace 0 --state s --output out \(options) in -x sh call {} 2> err &
            await grep -q ^result s; kill $!; wait; touch go; pace 0 -k --state s --output out in -x sh call {}; echo $?
            pace 0 -k --state s --output out \(options) in -x sh call {}; wc -l < out
            """)
        #expect(run.words == "1 2" && run.err.hasSuffix("and this run has -p; finish the job with \(spelled)\n"))
    }

    @Test(arguments: ["--output .s.results.0", "--output ./.s.new", "--undelivered .s.records.7"])
    func noOptionMayNameAHiddenFileOfTheState(option: String) async throws {
        let run = try await sh("echo a | pace 0 --state s \(option)")
        #expect(run.out == "" && run.status == 1 && run.err.contains("is one of the hidden files of --state"))
    }

    @Test func aBatchDoesNotReachAcrossAResultThatIsKept() async throws {
        let run = try await sh(
            """
            printf '1\\n2222222\\n3\\n4\\n5\\n' > in; echo 'tee -a started | { test -e go || grep 2 || exec sleep 99; cat; }' > call
            options='0 -j 2 --batch-bytes 8 -k --state s --output out in -x sh call'
            pace --grace 0 $options & await 'grep -q 3 started && grep -q ^result s'; { kill -9 $!; wait $!; } 2> /dev/null
            touch go; pace $options; cat out
            """)
        #expect((run.words, run.err) == ("1 2222222 3 4 5", ""))
    }
}
