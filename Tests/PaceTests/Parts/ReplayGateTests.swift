import Testing

@testable import Pacing

@Suite struct ReplayGateTests {
    func gate() -> ReplayGate {
        var gate = ReplayGate()
        #expect(gate.letThrough(offset: .zero, isHurried: false, at: s(5)) == .through(at: s(5)))
        return gate
    }

    @Test(arguments: [(100, 7000), (101, 7101)]) func onlyAShortDelayIsMadeUp(delay: Int, nextDue: Int) {
        var gate = gate()
        _ = gate.letThrough(offset: s(1), isHurried: false, at: s(6) + ms(delay))
        #expect(gate.letThrough(offset: s(2), isHurried: false, at: ms(6500)) == .notBefore(ms(nextDue)))
    }

    @Test func laterRecordsFollowFromOneThatIsHurried() {
        var gate = gate()
        #expect(gate.letThrough(offset: s(60), isHurried: true, at: s(6)) == .through(at: s(6)))
        #expect(gate.letThrough(offset: s(62), isHurried: false, at: s(6)) == .notBefore(s(8)))
    }

    @Test func aChangeOfSpeedAppliesFromThePresent() {
        var gate = gate()
        gate.changeSpeed(doublings: 1, at: s(7))
        #expect(gate.letThrough(offset: s(10), isHurried: false, at: s(7)) == .notBefore(s(11)))
    }
}
