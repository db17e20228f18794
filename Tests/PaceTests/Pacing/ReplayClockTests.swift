import Testing

@testable import Pacing

@Suite struct ReplayClockTests {
    func clock() -> ReplayClock {
        var clock = ReplayClock()
        #expect(clock.letThrough(offset: .zero, isHurried: false, at: s(5)) == .through(at: s(5)))
        return clock
    }

    @Test(arguments: [(100, 7000), (101, 7101)]) func onlyAShortDelayIsMadeUp(delay: Int, nextDue: Int) {
        var clock = clock()
        _ = clock.letThrough(offset: s(1), isHurried: false, at: s(6) + ms(delay))
        #expect(clock.letThrough(offset: s(2), isHurried: false, at: ms(6500)) == .notBefore(ms(nextDue)))
    }

    @Test func laterRecordsFollowFromOneThatIsHurried() {
        var clock = clock()
        #expect(clock.letThrough(offset: s(60), isHurried: true, at: s(6)) == .through(at: s(6)))
        #expect(clock.letThrough(offset: s(62), isHurried: false, at: s(6)) == .notBefore(s(8)))
    }

    @Test func aChangeOfSpeedAppliesFromThePresent() {
        var clock = clock()
        clock.changeSpeed(doublings: 1, at: s(7))
        #expect(clock.letThrough(offset: s(10), isHurried: false, at: s(7)) == .notBefore(s(11)))
    }
}
