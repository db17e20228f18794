import Testing

/// What `pace ctl --state` and the messages of a run tell about a job.
@Suite struct InspectionTests {
    static let failingJob = #"""
        printf '%s\n' ok $'gone\tcell' slow ok > in
        step='case $1 in gone*) echo HTTP/1.1 404 No >&3; exit 22;; slow) test -e mended || sleep 60;; esac'
        job() { pace -p 0 -j 4 --backoff --timeout 1s --state s "$@" in -x sh -c "$step" sh {}; }

        """#

    @Test(arguments: ["", "-k"]) func failuresAreListedWithTheirReasons(options: String) async throws {
        let run = try await sh(
            Self.failingJob + """
                job \(options); pace ctl --state s failed; mode s
                touch mended; job \(options); pace ctl --state s failed --json; job -q --undelivered rest; pace ctl --state s failed
                """)
        #expect(
            run.lines == [
                "2\t1\texit 22, HTTP 404\tgone\\tcell", "3\t1\ttimed out\tslow", "-rw-------",
                #"{"seq":2,"tries":2,"reason":"exit 22, HTTP 404","record":"gone\tcell"}"#,
                "2\t3\texit 22, HTTP 404\tgone\\tcell\tset aside",
            ])
        #expect(
            run.err.matches(of: /next run will try \d failed records? again.*ctl --state s failed.*--undelivered/).count
                == 2)
    }

    @Test func onlyTheFirstThousandFailuresHaveDetailsAndTheirTextIsCut() async throws {
        let run = try await sh(
            """
            { printf 'x%.0s' $(seq 199); echo é; seq 1001; } > in; pace 0 --fields --state s in -x echo {2} 2> err
            pace ctl --state s failed | sed -n '1s/x\\{199\\}$/X/p; 1000,$p'
            """)
        #expect(run.lines == ["1\t1\tit has no field 2\tX", "1000\t1\tit has no field 2\t999", "1001", "1002"])
    }

    @Test func theStatusOfAJobThatRunsIsKilledAndFinishes() async throws {
        let run = try await sh(
            """
            seq 101 110 > in; status() { pace ctl --state s status --json | cut -d, -f 1-7,12,18 | sed 's/\\.[0-9]*//g; s/:35[0-9][0-9]}*$/:hour/'; }
            pace -p --limit 4/h --state s in > out & await 'pace ctl --state s status | grep -q " 4 done"'; status
            pace ctl --state s clear-holds 2> err; echo $?; { kill -9 $!; wait $!; } 2> /dev/null; pace ctl --state s status | head -n 3
            pace -p 0 --state s in > out; status
            """)
        #expect(
            run.lines == [
                #"{"running":true,"done":4,"failed":0,"lost":0,"pending":6,"input_size":40,"input_left":24,"held":0,"next_turn":hour"#,
                "0", "s: not running", "s: 4 done, 0 failed, 6 read and still to do",
                "s: 60.0% of the input was left: 24 of 40 bytes",
                #"{"running":false,"done":10,"failed":0,"lost":0,"pending":0,"input_size":40,"input_left":0,"held":0,"next_turn":0"#,
            ])
    }

    @Test func theNextTurnWaitsForATimetableThatIsOff() async throws {
        let run = try await sh(
            """
            hour() { printf %02d:00 $(( (10#$(date +%H) + $1) % 24 )); }
            seq 3 > in; pace -pq --at $(hour 0)=off --at $(hour 5)=1s --state s in &
            await 'pace ctl --state s status 2> /dev/null | grep -q "next turn in [345]h"'; echo $?
            { kill -9 $!; wait $!; } 2> /dev/null; pace -p 0 --state s in; cp s before
            seq 4 6 | pace -pq --at $(hour 0)=off --at $(hour 5)=1s --state s; cmp s before
            """)
        #expect(run.words == "0 1 2 3" && run.err.contains("the input differs"))
    }

    @Test func aMistakenHoldCanBeLiftedAndTheLimitStillCounts() async throws {
        let run = try await sh(
            """
            seq 5 > in; step='test $1 = 3 -a ! -e mended && { echo Retry-After: 3000 >&3; exit 75; }; echo $1'
            start() { pace -p --limit 4/h --backoff --state s in -x sh -c "$step" sh {} > out 2> err & }
            stop() { { kill -9 $!; wait $!; } 2> /dev/null; }
            start; await grep -q ^hold s; stop; pace ctl --state s status | grep -c 'held for .*: record 3: sh exited with 75'
            start; await grep -q clear-holds err; stop; grep -c 'earlier run (record 3.*clear-holds' err
            touch -r s time mended; pace ctl --state s clear-holds; test s -nt time; echo $?
            pace --limit 4/h --state s --dry-run in 2> err | cut -c 1-2
            """)
        #expect(run.words == "1 1 1 0. 35 35")
    }

    @Test func askingNeverKeepsARunFromStarting() async throws {
        let run = try await sh(
            """
            pace -p 0 --tick -n 1 --state s > out
            until test -e done; do pace ctl --state s status > /dev/null || echo broken; done &
            for _ in $(seq 40); do pace -p 0 --tick -n 1 --state s >> out || echo refused; done; touch done; wait; tail -n 1 out
            """)
        #expect(run == Outcome(out: "41\n"))
    }

    @Test(arguments: ["status", "failed", "clear-holds"]) func whatIsNoStateIsAnError(command: String) async throws {
        let run = try await sh(
            "echo text > other; mkfifo fifo; for f in missing other fifo; do pace ctl --state $f \(command); echo $?; done; ls; cat other"
        )
        #expect(run.words == "1 1 1 fifo other text")
    }

    @Test func aStateOfTheFirstVersionListsPositionsOnly() async throws {
        let run = try await sh(
            #"cp "$ROOT/Tests/Samples/job-state-1-stream" s; pace ctl --state s failed; grep ^failed s"#)
        #expect(run.lines.count == 2 && run.lines[1] == "failed \(run.lines[0]) 1")
    }

    @Test(arguments: [
        (100_000, "--state s", "unsent, and the rest of the input was not read; the same command goes on from there"),
        (100_000, "", "unsent, and the rest of the input was not read"), (3000, "", "2999 records unsent"),
    ])
    func anInterruptionSaysWhatIsLeft(count: Int, state: String, ending: String) async throws {
        let run = try await sh(
            "seq \(count) > in; pace -p 1h \(state) in > out & await has out 1; kill $!; wait $! 2> /dev/null")
        #expect(run.err.hasSuffix(ending + "\n"), "\(run.err)")
    }

    @Test(needs("script"), onLinux("this form of script")) func theEstimateCountsTheRecords() async throws {
        let run = try await sh(
            """
            { seq 20000; yes "$(printf '%0200d\\n\\n' 0)" | head -n 16800; } > in
            script -qec 'stty cols 200; echo $$ > id; exec pace -pP 1s in -x true {}' /dev/null > out &
            await grep -aq 'ETA.10h13m' out; kill $(cat id)
            """)
        #expect(run.out == "")
    }

    @Test(arguments: ["", "mv log log.1; : > log", "cp log log.1; : > log", "cp log log.old"])
    func theStatusOfAFollowedFileCountsItsUnreadBytes(rotation: String) async throws {
        let run = try await sh(
            """
            unread() { pace ctl --state s status | grep -o '[0-9]* bytes of the followed input still unread'; }
            seq 100 > log; pace -p 0 -f --once --state s log > /dev/null; unread
            echo 12345 >> log; \(rotation)
            echo 123 >> log; unread; pace ctl --state s status --json | grep -o '"input_unread":[0-9]*'
            """)
        #expect(run.lines.map { $0.filter(\.isNumber) } == ["0", "10", "10"])
    }
}
