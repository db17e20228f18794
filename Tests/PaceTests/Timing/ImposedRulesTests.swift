import Testing
import Timing
import Units

@Suite struct ImposedRulesTests {
    let backoff = Backoff(firstDelay: s(1), mayGiveUp: true)
    let anyRecord = Claim(.least, since: .zero)

    func refusal(_ change: (inout AttemptReport) -> Void = { _ in }) -> AttemptReport {
        var attempt = AttemptReport(.refusal(reason: "429"), began: .zero, position: 1)
        change(&attempt)
        return attempt
    }

    @Test func onlyAnAttemptThatBeganAfterAHoldDoublesTheNext() {
        var schedule = Schedule(Rules(), seed: 0)
        let success = AttemptReport(.success, began: s(3), position: 1)
        let attempts = [
            (refusal(), 0), (refusal { $0.beganAfterLatestHold = false }, 0), (refusal(), 1), (success, 3),
            (refusal(), 3),
        ]
        let lengths = attempts.map { schedule.note($0, under: backoff, at: s($1))?.length }
        #expect(lengths == [s(1), s(1), s(2), nil, s(1)])
        #expect(schedule.earliest(for: anyRecord) == s(4))
    }

    @Test func aServerThatRefusesForGoodIsNeverAskedAgainInThisRun() {
        var schedule = Schedule(Rules(), seed: 0)
        _ = schedule.note(
            refusal { ($0.isLastChance, $0.refusalsSinceSuccess) = (true, 10) }, under: backoff, at: .zero)
        _ = schedule.note(refusal { ($0.refusalsSinceSuccess, $0.namedWait) = (3, s(7)) }, under: backoff, at: s(1))
        #expect(schedule.earliest(for: anyRecord) == .never)
        var next = Schedule(Rules(), seed: 0)
        next.resume(from: schedule.history, isSamePace: true, at: .zero)
        #expect(next.earliest(for: anyRecord) == s(8))
    }

    @Test func whatAStoreSaidIsForgottenAndAServersHoldIsNot() {
        var schedule = Schedule(Rules(), seed: 0)
        _ = schedule.note(refusal { $0.namedWait = s(60) }, under: backoff, at: .zero)
        schedule.note(ImposedRules.StoreDenial(nextTurn: s(900), heldUntil: s(900)))
        #expect(schedule.earliest(for: anyRecord) == s(900))
        schedule.note(nil)
        #expect(schedule.earliest(for: anyRecord) == s(60))
    }
}
