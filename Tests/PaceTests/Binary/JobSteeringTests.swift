import Testing

/// `pace ctl --state` beside a run that was started without --control.
@Suite struct JobSteeringTests {
    static let ctl = "ctl() { pace ctl --state \"${state:-s}\" \"$@\"; }\n"

    @Test(arguments: ["s", "$(printf 'd%.0s' $(seq 200))/s", "$(printf 'n%.0s' $(seq 200))"])
    func aJobIsSteeredHoweverLongItsPath(path: String) async throws {
        let run = try await sh(
            Self.ctl + """
                state=\(path); mkdir -p "$(dirname $state)"; seq 3 > in; pace -p 1h --state $state in > out & await has out 1
                mode $(find . -type s); ctl set 1ms; wait; cat out; find . -type s
                """)
        #expect(run == Outcome(out: "srw-------\n1\n2\n3\n"))
    }

    @Test(needs("jq")) func theStatusSaysFirstWhatAPersonWantsToKnow() async throws {
        let run = try await sh(
            Self.ctl + """
                seq 1000 1999 > in; pace -pq 20/s -j 2 --state s in -x echo {} > out & await has out 3
                ctl status > running; ctl status --json > figures; ctl pause; ctl status > paused; ctl status --json >> figures
                ctl stop; wait; ctl status --json >> figures; head -n 2 running; head -n 1 paused; grep -c 'next turn' paused
                jq -c '[.rate > 0, .time_left > 40, .pace, .jobs, .paused]' figures
                """)
        try #require(run.lines.count == 7)
        #expect(run.lines[0].contains(/^s: running; \d+ done \(\d+%\) at [\d.]+\/[sm], .+ left, until 20/))
        #expect(run.lines[1] == "s: pace 20/s, -j 2")
        #expect(run.lines[2].contains(/^s: running, paused; \d+ done [^,]*$/) && run.lines[3] == "0")
        #expect(
            run.lines[4...] == ["[true,true,20,2,false]", "[true,false,20,2,true]", "[false,false,null,null,false]"])
    }

    @Test func theAdviceOnMissedTurnsShowsTheCommand() async throws {
        let run = try await sh(
            Self.ctl + """
                seq 9 | pace -p 100/s --grace 0 --state s -x sleep 60 2> /dev/null &
                await 'ctl status | grep -q missed'; ctl status | grep -o "'pace.*"; kill $!
                """)
        #expect(run.out == "'pace ctl --state s jobs 2'\n")
    }

    @Test func aRiseWaitsForACommandThatWritesDirectly() async throws {
        let run = try await sh(
            Self.ctl + """
                step='printf "<$1"; touch began$1; until test -e go$1; do sleep 0.02; done; echo ">"'
                seq 3 | pace -p 0 --state s -x sh -c "$step" sh {} > out & await test -e began1
                ctl jobs 3; sleep 0.3; ls began*; touch go1; await test -e began2 -a -e began3
                touch go3; await has out 2; touch go2; wait; cat out
                """)
        #expect(run == Outcome(out: "began1\n<1>\n<3>\n<2>\n"))
    }

    @Test func withWorkersJobsIsTheNumberOfOpenRequests() async throws {
        let run = try await sh(
            Self.ctl + """
                seq 9 | pace -q 0 --grace 0 --workers 1 --state s -x sh -c 'cat > requests' 2> /dev/null &
                await has requests 1; ctl jobs 4; await has requests 4; sleep 0.2; wc -l < requests; kill $!
                """)
        #expect(run.out == "4\n")
    }

    @Test func clearHoldsReachesTheRun() async throws {
        let run = try await sh(
            Self.ctl + """
                step='test $PACE_ATTEMPT = 1 && { echo Retry-After: 3000 >&3; exit 75; }; echo done'
                echo a | pace -pq 0 --backoff --state s -x sh -c "$step" & await 'ctl status | grep -q "running, held for"'
                ctl clear-holds; wait; ctl status | grep -c held
                """)
        #expect(run.words == "done 0")
    }

    @Test func theStatusOfAStoppedRunComesFromTheFile() async throws {
        let run = try await sh(
            Self.ctl + """
                seq 2 | pace -p 1h --state s > out & await 'ctl status | grep -q "; 1 done"'
                kill -STOP $!; ctl status | head -n 2; kill -CONT $!; ctl stop; wait
                """)
        #expect(run.lines == ["s: running", "s: 1 done, 0 failed, 1 read and still to do"])
    }

    @Test func withoutASocketTheRunGoesOnAndCtlSaysWhy() async throws {
        let run = try await sh(
            Self.ctl + """
                mkdir .s.socket; seq 2 | pace -p 1h --state s > out 2> err & await has out 1
                ctl pause; echo $?; ctl status | head -n 1; cat err; kill $!
                """)
        #expect(run.lines == ["1", "s: running"] && run.err.contains("cannot be steered, because of .s.socket"))
    }

    @Test func onlyARunObeysAndADryRunMakesNoSocket() async throws {
        let run = try await sh(
            Self.ctl + """
                seq 1 | pace -p 0 --state s; ctl pause; echo $?; ctl clear-holds; echo $?
                mkfifo in; pace 0 --dry-run --state s in > /dev/null 2>&1 & { find . -type s >&2; seq 2; } > in; wait
                """)
        #expect(
            run.words == "1 1 0" && run.err == "pace: s: the job is not running, and pause is a command for a run\n")
    }
}
