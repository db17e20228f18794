import Testing

@testable import Platform

@Suite struct SignalEchoTests {
    @Test func theSameSignalWithinAQuarterOfASecondIsOne() {
        var echoes = SignalEchoes()
        let signals: [(Signal, Int)] = [
            (.terminate, 0), (.terminate, 249), (.interrupt, 249), (.terminate, 250), (.user1, 251), (.user1, 251),
        ]
        #expect(signals.map { echoes.isNew($0, at: ms($1)) } == [true, false, true, true, true, true])
    }

    @Test func aCommandGetsItsGraceUnderTimeout() async throws {
        let run = try await sh(
            """
            seq 2 > in; timeout 1000 pace -p 0 --state s in -x sh -c 'touch begun; sleep 1; echo finished' &
            await test -e begun; kill $!; wait
            """)
        #expect(run.out == "finished\n")
    }
}
