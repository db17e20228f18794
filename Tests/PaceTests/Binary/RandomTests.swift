import Testing

@testable import Pacing

@Suite struct RandomTests {
    @Test(needs("python3"), needs("jq")) func randomOptionsSourcesAndEndingsKeepTheGuarantees() async throws {
        let run = try await sh(#"python3 "$ROOT/Tests/Soak/trials.py" "$(command -v pace)" 1 60"#)
        #expect(run == Outcome(out: "60 of 60 trials kept the guarantees\n"))
    }

    @Test(needs("python3")) func aJobThatIsKilledAgainAndAgainLosesNothing() async throws {
        let run = try await sh(#"python3 "$ROOT/Tests/Soak/crashes.py" "$(command -v pace)" 1 20"#)
        #expect((run.err, run.status, run.lines.count) == ("", 0, 2))
    }

    @Test(needs("python3"), arguments: stores) func killedProcessesNeverExceedOrLoseASlot(store: String) async throws {
        let run = try await sh(on: store, #"python3 "$ROOT/Tests/Soak/slots.py" "$(command -v pace)" 1 8 $PACE_STORE"#)
        #expect((run.err, run.status, run.out.contains("all slots are free")) == ("", 0, true))
    }

    @Test(needs("python3")) func rowsReachADatabaseAlthoughPaceAndItsWorkersAreKilled() async throws {
        let run = try await sh(#"python3 "$ROOT/Tests/Soak/workers.py" "$(command -v pace)" 1 600"#)
        #expect((run.err, run.status, run.out.contains("none lost")) == ("", 0, true))
    }

    @Test(needs("python3"), needs("logrotate"), needs("xz"), needs("zstd"))
    func aLogWithARandomHistoryGivesEachLineOnce() async throws {
        let run = try await sh(#"python3 "$ROOT/Tests/Soak/logs.py" "$(command -v pace)" 1 20"#)
        #expect(run == Outcome(out: "20 of 20 histories gave each line once\n"))
    }
}
