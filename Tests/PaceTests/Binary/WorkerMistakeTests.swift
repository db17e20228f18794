import Testing

/// Workers with the mistakes and habits of real programs.
@Suite(needs("python3"), needs("jq")) struct WorkerMistakeTests {
    @Test func aMisnamedResultStopsTheRunAndStaysUnsent() async throws {
        let run = try await sh(
            """
            job=(pace 0 --workers 1 --state s --output out -x jq -c --unbuffered)
            seq 3 | "${job[@]}" '{seq, id, result: "paid for"}'; echo /$?; cat out
            seq 3 | "${job[@]}" '{seq, output: .record, model: "m"}'; cat out
            """)
        #expect(run.words == "/1 1 2 3")
        #expect(run.err.contains(#"record 1: the worker's answer has 'result' and no "output""#))
    }

    @Test func unknownMembersBringOneNoticeIfNoResultIsCollected() async throws {
        let run = try await sh("seq 3 | pace 0 --workers 1 -x jq -c --unbuffered '{seq, done: true}'")
        #expect(run.status == 0 && run.err.split(separator: "\n").map { $0.contains("'done'") } == [true])
    }

    @Test(arguments: [1, 50]) func aFailureAfterASuccessStopsTheRun(records: Int) async throws {
        let run = try await sh(
            worker("say(level='info')\nif t['seq'] == 1: time.sleep(0.1); say(http_status=500)")
                + "seq \(records) | pace 0 --workers 1 -x ./w")
        #expect(run.status == 1)
        #expect(run.err.split(separator: "\n").count { $0.contains("record 1 has counted as a success") } == 1)
    }

    @Test func aRequestIsOneLineForEveryRuntime() async throws {
        let run = try await sh(
            worker("say(output=[len(line.splitlines()), t['record'] == 'a\\u2028b\\u2029c\\x85d\\u2027\\u0105'])")
                + #"printf 'a\xe2\x80\xa8b\xe2\x80\xa9c\xc2\x85d\xe2\x80\xa7\xc4\x85\n' | PYTHONUTF8=1 pace -p 0 --workers 1 -x ./w"#
        )
        #expect(run == Outcome(out: "[1, true]\n"))
    }

    /// The second request is sent well before the first times out, and is answered well after that.
    @Test func aHungRequestDoesNotFailTheOthers() async throws {
        let run = try await sh(
            worker(
                """
                if t["seq"] == 1: first = time.time()
                if t["seq"] == 2: time.sleep(max(first + 4.3 - time.time(), 0))
                if t["seq"] > 1: say(output=[t["seq"], t["attempt"]])
                """) + "seq 2 | pace -p 3s --workers 1 -j 20 --timeout 4s -x ./w")
        #expect((run.out, run.status) == ("[2, 1]\n", 123))
        #expect(run.err == "pace: record 1 failed: ./w timed out after 4s\n")
    }

    @Test func anAnswerWhileTheWorkerIsEndedCountsInTheStatusToo() async throws {
        let run = try await sh(
            worker(
                "signal.signal(signal.SIGTERM, lambda *_: (say(output='late'), time.sleep(0.3), os._exit(3))); time.sleep(100)"
            ) + "echo a | pace -p 0 --workers 1 --timeout 3s -x ./w")
        #expect(run == Outcome(out: "late\n"))
    }

    @Test(arguments: ["--state s", "--share x"], stores)
    func aRequestThatWasNeverReadCostsNoTurn(memory: String, store: String) async throws {
        let run = try await sh(
            on: store,
            noon + """
                seq 12 > in; once='read -r line; jq -c "{seq, output: .record}" <<< "$line"; sleep 0.05'
                for _ in 1 2; do pace -pq --limit 10/d@local --limit 21B/h --wait-at-most 1s \(memory) in \
                    --workers 1 -x bash -c "$once" 2> /dev/null; echo /$?; done
                """)
        #expect(run.words == "1 2 3 4 5 6 7 8 9 10 /75 /75")
    }

    @Test func aWorkerThatClosesItsInputIsReplaced() async throws {
        let run = try await sh(
            worker("os.close(0); say(output=t['record'])\nif t['seq'] == 2: os._exit(0)\ntime.sleep(1000)")
                + "seq 2 | pace -p 0 --workers 1 -x ./w")
        #expect((run.words, run.status) == ("1 2", 0))
        #expect(run.err.contains("closed its standard input"))
    }

    @Test func nothingIsLeftInTheGroupOfAWorker() async throws {
        let run = try await sh(
            """
            echo a | pace 0 --workers 1 -x sh -c 'sleep 1000 > /dev/null 2>&1 & echo $! > pid; exec jq -c --unbuffered {seq}'
            gone $(cat pid)
            """)
        #expect(run == Outcome(out: ""))
    }
}
