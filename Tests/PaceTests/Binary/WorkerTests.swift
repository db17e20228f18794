import Testing

/// Shell that saves a Python worker as `w`. The body sees the request as `t`, and answers with `say(...)`.
func worker(_ body: String, before: String = "", after: String = "") -> String {
    """
    cat > w <<'END'
    #!/usr/bin/env python3
    import json, os, signal, sys, time
    def say(**members): print(json.dumps({"seq": t["seq"], **members}), flush=True)
    def note(name, text=""): open(name, "a").write(f"{text}\\n")
    def wait_for(name):
        while not os.path.exists(name): time.sleep(0.01)
    slot = os.environ["PACE_SLOT"]
    \(before)
    for line in sys.stdin:
        t = json.loads(line)
        \(body.replacing("\n", with: "\n    "))
    \(after)
    END
    chmod +x w

    """
}

@Suite(needs("python3"), needs("jq")) struct WorkerConversationTests {
    @Test func theWorkersOfTheManualAnswerEachRecord() async throws {
        let run = try await sh(
            worker(#"say(output=t["record"].upper())"#) + """
                printf 'a\\nb\\n' | pace -p 0 --workers 1 -x ./w
                printf 'c\\nd\\n' | pace 0 -k --workers 2 -x jq -c --unbuffered '{seq, output: (.record | ascii_upcase)}'
                echo e | pace -t elapsed 0 --workers 1 -x ./w | sed 's/^[0-9.]* /stamped-/'
                """)
        #expect(run == Outcome(out: "A\nB\nC\nD\nstamped-E\n"))
    }

    @Test func aRequestHasTheRowAndTheIdThatACommandWouldGet() async throws {
        let run = try await sh(
            """
            printf 'id,note\\n7,"a ""b"", c"\\n' > t.csv
            pace 0 -pq --state s --csv t.csv -x sh -c 'echo $PACE_ID > id; exit 1' 2> /dev/null
            pace 0 -pq --state s --csv t.csv --key-field id --workers 1 -x jq -c --unbuffered '{seq, output: .}' > out
            jq -c --arg id "$(cat id)" '[.seq, .id == $id, .attempt, .key, .row]' out
            pace 0 --csv t.csv --batch 5 --workers 1 -x jq -c --unbuffered '{seq, output: .rows}'
            """)
        let row = #"{"id":"7","note":"a \"b\", c"}"#
        #expect(run == Outcome(out: "[1,true,1,\"7\",\(row)]\n[\(row)]\n"))
    }

    @Test func straysAndEchoesGoToStandardErrorAndShiftNothing() async throws {
        let run = try await sh(
            worker("print(line.strip()); print('{\"seq\":99}'); say(output=t['record'])", before: "print('ready')")
                + "seq 2 | pace 0 --tag --workers 1 -x ./w")
        #expect((run.out, run.status) == ("1\t1\n2\t2\n", 0))
        let strays = run.err.split(separator: "\n").map { $0.prefix(9) }
        #expect(strays == ["ready", #"{"seq":1,"#, #"{"seq":99"#, #"{"seq":2,"#, #"{"seq":99"#])
    }

    @Test func answersLeadToRetriesHoldsAndFailures() async throws {
        let run = try await sh(
            worker(
                """
                first, r = t["attempt"] == 1, t["record"]
                if r == "flaky" and first: say(error="not now")
                elif r == "soon" and first: say(retry_after=0.2)
                elif r == "busy" and first: say(http_status=429, headers={"Retry-After": "0.1"})
                elif r == "absent": say(http_status=404, error="no such user")
                elif r == "typo": say(status="1")
                else: say(output={"r": r})
                """)
                    + """
                    printf '%s\\n' flaky soon busy absent typo |
                        pace 0 -q -k --json --retry 1 --retry-delay 1ms --workers 1 -x ./w 2> err > out
                    echo $?; jq -c '[.attempts, .output, .error]' out
                    """)
        #expect(
            run.lines == [
                "123", #"[2,"{\"r\": \"flaky\"}",null]"#, #"[2,"{\"r\": \"soon\"}",null]"#,
                #"[2,"{\"r\": \"busy\"}",null]"#, #"[1,"","the server answered 404: no such user"]"#,
                #"[2,"","\"status\" in the worker's answer must be an exit status from 0 to 255 (that of a response is \"http_status\"), not '\"1\"'"]"#,
            ])
    }

    @Test func aTrueCostGivesUnitsBack() async throws {
        let run = try await sh(
            "seq 5 | pace -p --limit 100units/1h --cost 90 --wait-at-most 1s --workers 1 "
                + "-x jq -c --unbuffered '{seq, cost: 2, output: .record}'")
        #expect(run == Outcome(out: "1\n2\n3\n4\n5\n"))
    }

    @Test func oneWorkerMayAnswerManyRequestsInAnyOrder() async throws {
        let run = try await sh(
            worker(
                "held.append(t)\nif len(held) == 4:\n    for t in held[::-1]: say(output=t['record'])\n    held = []",
                before: "held = []")
                + "seq 4 | pace -p 0 --workers 1 -j 4 -x ./w; seq 8 | pace 0 -k --workers 2 -j 8 -x ./w")
        #expect((run.words, run.err) == ("4 3 2 1 1 2 3 4 5 6 7 8", ""))
    }

    @Test func longRequestsAndAnswersArriveWholeUpToTheLimit() async throws {
        let run = try await sh(
            worker("say(output=t['record'] * 2)") + """
                { head -c 300000 /dev/zero | tr '\\0' a; echo; head -c 600000 /dev/zero | tr '\\0' b; echo; echo c; } |
                    pace -p 0 --max-record 1M --workers 1 -x ./w | awk '{ print length }'
                """)
        #expect(run.words == "600000 2")
        #expect(run.err.contains("record 2") && run.err.contains("longer than --max-record"))
    }

    @Test func aDryRunPrintsTheRequestsAndStartsNothing() async throws {
        let run = try await sh(
            """
            seq 2 | pace 1m --dry-run --state s --workers 2 -x touch started 2> /dev/null | sed 's/"id":"[0-9a-f]*",//'
            seq 1 | pace 1m --dry-run --json --workers 2 -x touch started 2> /dev/null | jq -r .request.record; ls
            """)
        #expect(
            run.lines == [
                #"0.000000 {"seq":1,"attempt":1,"record":"1"}"#, #"60.000000 {"seq":2,"attempt":1,"record":"2"}"#, "1",
            ])
    }

    @Test(arguments: [
        ("-x cat {}", "leave {} out"), ("-I % -x cat %", "--replace"), ("--fields -x cat", "--fields"),
        ("-j 1 -x cat", "--jobs 1 would leave"), ("", "without --exec"),
    ])
    func whatCannotWorkIsRefused(options: String, message: String) async throws {
        let run = try await sh("pace 0 --workers 2 \(options)")
        #expect(run.status == 2 && run.err.contains(message))
    }
}

@Suite(needs("python3")) struct WorkerLifeTests {
    @Test func noRequestGoesBeforeAWorkerReadsSoThePaceHoldsFromTheFirst() async throws {
        let run = try await sh(
            worker("say()", before: "time.sleep(0.5); note('reading', time.time())") + """
                seq 4 | pace 100ms --json --workers 4 -x ./w > out
                python3 -c 'import json, datetime
                times = [datetime.datetime.fromisoformat(json.loads(l)["released"]).timestamp() for l in open("out")]
                print(len(times), min(times) > min(map(float, open("reading"))) - 0.01)'
                """)
        #expect(run == Outcome(out: "4 True\n"))
    }

    @Test func aWorkerThatDiesFailsWhatItHasReadAndItsSuccessorKeepsTheSlot() async throws {
        let run = try await sh(
            worker("if t['seq'] in (2, 3): os._exit(7 * (t['seq'] - 2))\nsay(output=slot)")
                + "seq 4 | pace 0 --json --workers 1 -x ./w 2> err | grep -o '\"status.*' | sed 's/\"duration[^,]*,//'")
        #expect(
            run.lines == [
                #""status":0,"attempts":1,"output":"1"}"#,
                #""status":1,"attempts":1,"output":"","error":"./w exited without an answer"}"#,
                #""status":7,"attempts":1,"output":"","error":"./w exited with 7"}"#,
                #""status":0,"attempts":1,"output":"1"}"#,
            ])
    }

    @Test func anUnreadRequestGoesToAnotherWorkerAndUsesUpNoRetry() async throws {
        let run = try await sh(
            #"""
            seq 9 | pace 0 -k --workers 2 -j 6 -x bash -c 'read -r line || exit 0; seq=${line#*:}; attempt=${line#*attempt\":}
                echo "{\"seq\":${seq%%,*},\"output\":\"${seq%%,*}.${attempt%%,*}\"}"'
            """#)
        #expect((run.words, run.err, run.status) == ("1.1 2.1 3.1 4.1 5.1 6.1 7.1 8.1 9.1", "", 0))
    }

    @Test(arguments: ["python3 -c ')'", "true", "head -c 1", "sleep 100"])
    func threeFalseStartsEndTheRunAndFailNoRecord(command: String) async throws {
        let run = try await sh(
            "seq 3 | pace 0 --timeout 300ms --undelivered rest --workers 1 -x \(command); echo $?; cat rest")
        #expect(run.words == "1 1 2 3")
        #expect(
            run.err.contains("3 workers in a row have ended before reading a request") && !run.err.contains("failed"))
    }

    @Test func aSlotThatNeverStartsLeavesTheJobToTheOthers() async throws {
        let run = try await sh(
            worker("say(output=t['seq'])", before: "if slot == '2': sys.exit(4)\ntime.sleep(1)")
                + "seq 6 | pace -p 0 --workers 2 -x ./w")
        #expect((run.words, run.status) == ("1 2 3 4 5 6", 0) && run.err.hasPrefix("pace: worker 2: ./w exited with 4"))
    }

    @Test func aRecordThatKillsItsWorkerDoesNotFailItsNeighboursForGood() async throws {
        let run = try await sh(
            worker("if t['seq'] == 1: time.sleep(0.3)\nif t['seq'] == 2: os._exit(9)\nsay(output=t['seq'])")
                + "seq 4 | pace 0 -k --workers 1 -j 4 --retry 3 --retry-delay 1ms -x ./w")
        #expect((run.words, run.status) == ("1 3 4", 123))
    }

    @Test func aWorkerThatIsStillStartingAtTheEndIsNoFailure() async throws {
        let run = try await sh(
            worker("say()", before: "if slot == '2': time.sleep(100)") + "echo | pace 0 --workers 2 -x ./w")
        #expect(run == Outcome())
    }

    @Test func aTimeoutBeforeTheFirstAnswerBringsTheAdviceToFlush() async throws {
        let run = try await sh("seq 2 | pace 0 --timeout 1s --workers 1 -x sh -c 'cat > /dev/null'")
        #expect(run.status == 123 && run.err.matches(of: /flush=True/).count == 1)
    }

    @Test func aTimeoutEndsTheWorkerAndTheRunGoesOn() async throws {
        let run = try await sh(
            worker("if t['seq'] == 2: note('stuck', os.getpid()); time.sleep(100)\nsay(output=t['seq'])")
                + "seq 3 | pace -p 0 --timeout 3s --workers 1 -x ./w; echo $?; gone $(cat stuck)")
        #expect((run.words, run.status) == ("1 3 123", 0))
        #expect(run.err.contains("record 2") && run.err.contains("./w timed out after 3s"))
    }

    @Test func aWorkerThatClosesItsOutputIsReplaced() async throws {
        let run = try await sh(
            worker("if t['seq'] == 1: os.close(1); time.sleep(100)\nsay(output=t['seq'])")
                + "seq 2 | pace -p 0 --workers 1 -x ./w")
        #expect((run.out, run.status) == ("2\n", 123))
        #expect(run.err.contains("./w closed its standard output"))
    }

    @Test func atTheEndWorkersGetTimeToFinishAndABadExitIsReported() async throws {
        let run = try await sh(
            worker("say()", after: "time.sleep(float(sys.argv[1])); note('committed'); sys.exit(int(sys.argv[2]))")
                + """
                echo | pace 0 --workers 1 -x ./w 0.3 0; echo $?; rm committed
                echo | pace 0 --workers 1 -x ./w 0 5; echo $?
                echo | pace 0 --grace 200ms --workers 1 -x ./w 100 0; echo $?
                """)
        #expect(run.words == "0 123 123")
        #expect(
            run.err == "pace: worker 1: ./w exited with 5\n"
                + "pace: worker 1: ./w had not exited 200ms after the end of its input\n")
    }

    @Test func workersThatNeverGotARequestEndQuietly() async throws {
        let run = try await sh(
            worker("say()", before: "if slot == '2': wait_for('done')\nnote('up')", after: "note('done')") + """
                { await has up 2; sleep 0.2; echo; } | pace 0 --workers 3 -x ./w; echo $?
                pace 0 --workers 3 -x ./w; echo $?
                """)
        #expect(run == Outcome(out: "0\n0\n"))
    }

    @Test func afterASignalOpenRequestsGetTheirGraceOrStayUnsent() async throws {
        let run = try await sh(
            worker("note('busy'); wait_for('go'); say(output=t['seq'])", after: "note('closed')") + """
                seq 5 > in
                pace -p 0 --undelivered rest --workers 1 -j 2 in -x ./w 2> err & await has busy 1
                kill $!; wait $!; echo $? $(sort rest); rm busy
                pace -p 0 --state s --workers 1 in -x ./w 2> err & await has busy 1
                kill $!; await grep -q waiting err; touch go; wait $!; echo $?; rm closed
                pace -p 0 --state s --workers 1 in -x ./w
                """)
        #expect(run == Outcome(out: "143 1 2 3 4 5\n1\n143\n2\n3\n4\n5\n"))
    }

    @Test func afterAKillOfPaceTheWorkersSeeTheEndOfTheirInput() async throws {
        let run = try await sh(
            worker("say(); note('served', slot)", after: "note('closed', slot)") + """
                pace 10ms --tick --workers 2 -x ./w & await 'grep -q 1 served && grep -q 2 served'
                kill -STOP $!; sleep 0.3; kill -9 $!; await has closed 2; sort closed
                """)
        #expect(run.out == "1\n2\n")
    }

    @Test func aSecondSignalDoesNotWaitForAWorkerThatLingers() async throws {
        let run = try await sh(
            worker("say()", after: "note('lingering', os.getpid()); time.sleep(1000)") + """
                echo | pace 0 --grace 1h --workers 1 -x ./w & await has lingering 1; kill $!; wait $!; echo $?
                gone $(cat lingering)
                """)
        #expect(run == Outcome(out: "143\n"))
    }

    @Test(onLinux("/proc"), arguments: ["yes", #"sh -c 'printf "{\"a\":\""; exec cat /dev/zero'"#, "cat /dev/zero"])
    func aFloodingWorkerNeitherBlocksPaceNorMakesItGrow(command: String) async throws {
        let run = try await sh(
            """
            size() { awk '/VmHWM/ { print $2 }' /proc/$1/status; }
            taken() { test "$(awk '/rchar/ { print $2 }' /proc/$1/io)" -gt $2; }
            echo | pace 0 --max-record 1M --grace 100ms --workers 1 -x \(command) 2> /dev/null & p=$!
            await taken $p 5000000; before=$(size $p); await taken $p 25000000
            echo $(($(size $p) - before < 10000)); kill $p; wait $p; echo $?
            """)
        #expect(run.words == "1 143")
    }

    @Test func tenSecondsOfSilenceAreExplained() async throws {
        let run = try await sh(
            worker("print(json.dumps({'seq': t['seq']}))") + """
                pace 0 --tick --grace 0 --workers 1 -x sleep 100 2> deaf & a=$!
                pace 0 --tick --grace 0 --workers 1 -x ./w 2> mute & b=$!
                await has deaf 1; await has mute 1; cat deaf mute; kill $a $b; wait
                """)
        #expect(run.lines.count == 2)
        #expect(run.out.contains("sleep has not begun to read") && run.out.contains("flush=True"))
    }
}
