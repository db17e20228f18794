import Testing

/// Shared slots in the real stores, and the command of `pace wait` and `pace try`.
@Suite struct SlotTests {
    /// `hold NAME N` takes a slot in the background, and keeps it until the file `NAME.go` exists.
    let prelude = """
        hold() { pace wait x --shared-jobs $2 -x sh -c 'echo $0 $PACE_SLOT >> starts; until [ -e $0.go ]; do sleep 0.02; done' $1 & }
        shows() { pace ctl --share x status --json | grep -qF "$1"; }
        waiters() { await "shows '\\"waiting_for_slot\\":$1'"; }

        """

    @Test(arguments: stores) func runsAndSingleCallsNeverHaveASlotTwice(store: String) async throws {
        let run = try await sh(
            on: store,
            """
            work='mkdir in.$PACE_SLOT && echo $PACE_SLOT && sleep 0.02 && rmdir in.$PACE_SLOT'
            for n in 1 2 3; do seq 15 | pace -p --share x --shared-jobs 3 -x sh -c "$work" >> used & done
            for n in $(seq 9); do pace wait x --shared-jobs 3 -x sh -c "$work" >> used & done
            wait; wc -l < used; sort -u used; pace ctl --share x status --json | grep -o '"slots.*slot":0'
            """)
        #expect((run.words, run.err) == (#"54 1 2 3 "slots":[],"waiting_for_slot":0"#, ""))
    }

    @Test(arguments: stores) func waitersGoInOrderAndOneWithASmallNumberBlocksNobody(store: String) async throws {
        let run = try await sh(
            on: store,
            prelude + """
                hold a 2; await has starts 1; hold b 2; await has starts 2
                hold small 1; waiters 1; hold c 2; waiters 2; hold d 2; waiters 3
                pace ctl --share x status | grep slot; pace ctl --share x reset
                pace try x --shared-jobs 2 -v -x echo no; echo $?; pace wait x --shared-jobs 2 --timeout 50ms -x echo no; echo $?
                touch b.go; await has starts 3; touch c.go; await has starts 4; touch a.go d.go small.go; wait; cat starts
                """)
        #expect(
            run.lines == [
                "x: 2 slots in use (1, 2), 3 waiting for a slot", "75", "75", "a 1", "b 2", "c 2", "d 2", "small 1",
            ])
        #expect(run.err == "pace: every slot is in use\n")
    }

    @Test(arguments: stores, ["KILL", "STOP"]) func aWaiterThatDoesNotComeLosesItsPlace(store: String, signal: String)
        async throws
    {
        let run = try await sh(
            on: store,
            prelude + """
                hold a 1; await has starts 1; hold absent 1; absent=$!; disown; waiters 1; hold b 1; waiters 2
                kill -\(signal) $absent; touch a.go b.go; wait; cat starts; kill -KILL $absent 2> /dev/null
                """)
        #expect(run.lines == ["a 1", "b 1"])
    }

    @Test(arguments: ["pace wait x", "pace --tick -n 1 --share x"])
    func aCommandThatOutlivesAKilledPaceKeepsItsSlotInADirectory(caller: String) async throws {
        let run = try await sh(
            on: "directory",
            prelude + """
                \(caller) --shared-jobs 1 -x sh -c 'touch began; until [ -e go ]; do sleep 0.02; done' & victim=$!; disown
                await test -e began; kill -KILL $victim; await gone $victim
                pace try x --shared-jobs 1 -x true; echo $?; touch go; pace wait x --shared-jobs 1 -x echo free
                pace wait x --shared-jobs 1 -x sh -c 'sleep 60 &'; pace try x --shared-jobs 1 -x echo free
                """)
        #expect(run.lines == ["75", "free", "free"])
    }

    @Test(needs("redis-server")) func aLeaseRunsOutAndNeedsOnlyTheListedPermissions() async throws {
        let run = try await sh(
            on: "redis",
            prelude + """
                cli acl setuser u on '>p' $(grep '^~pace' "$ROOT/man/pace-sharing.7") > /dev/null
                export PACE_STORE=redis://u:p@localhost:$port
                hold a 1; stopped=$!; await has starts 1; kill -STOP $stopped
                hold b 1; await has starts 2; kill -CONT $stopped; await test -s ../err
                touch a.go b.go; wait $stopped; echo $?; cat starts
                """)
        #expect(run.lines == ["0", "a 1", "b 1"])
        #expect(run.err.hasPrefix("pace: the lease on slot 1 of 'x' has run out") && run.err.count { $0 == "\n" } == 1)
    }

    @Test func theCommandHasTheStreamsAndTheStatus() async throws {
        let run = try await sh(#"echo in | pace wait x 0 -x sh -c 'cat; echo "$1 $PACE_SLOT" >&2; exit 7' sh {}"#)
        #expect(run == Outcome(out: "in\n", err: "{} \n", status: 7))
    }

    @Test func aMissingCommandTakesNoTurn() async throws {
        let run = try await sh(
            "pace try y 1h -x nowhere; echo $?; pace try y 1h -x echo once; pace try y 1h -x echo twice")
        #expect(run == Outcome(out: "127\nonce\n", err: "pace: nowhere: command not found\n", status: 75))
    }

    @Test func theCommandGetsTheSignals() async throws {
        let run = try await sh(
            """
            pace wait x --shared-jobs 1 -x sh -c 'trap "exit 9" USR1; touch ready; while :; do sleep 0.02; done' &
            await test -e ready; kill -USR1 $!; wait $!
            """)
        #expect(run.status == 9)
    }

    @Test func aKilledCommandShowsInTheStatus() async throws {
        #expect(try await sh("pace wait x 0 -x sh -c 'kill -KILL $$'; echo $?").words == "137")
    }

    @Test func aSlotNeedsACommand() async throws {
        let run = try await sh("pace wait x --shared-jobs 1")
        #expect(run.status == 2 && run.err.hasPrefix("pace: --shared-jobs needs -x"))
    }

    @Test(arguments: stores) func theOpenRequestsOfWorkersTakeSlots(store: String) async throws {
        let run = try await sh(
            on: store,
            prelude + """
                seq 5 | pace -p --share x --shared-jobs 2 --workers 1 -x sh -c 'until [ -e go ]; do sleep 0.02; done &
                    read -r a; read -r b; wait; { echo "$a"; echo "$b"; cat; } | jq -c --unbuffered "{seq, output: .record}"' > out &
                await "shows '\\"slots\\":[1,2],\\"waiting_for_slot\\":0'"; touch go; wait; sort out
                """)
        #expect((run.words, run.err) == ("1 2 3 4 5", ""))
    }
}
