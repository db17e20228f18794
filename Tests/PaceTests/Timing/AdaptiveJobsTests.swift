import Testing
import Units

@testable import Timing

@Suite struct AdaptiveJobsTests {
    /// Plays waves of attempts that begin together.
    struct Bench {
        var rule = AdaptiveJobs()
        var now = Time.zero
        private var serial = 0

        /// The refusals come first, and then the other attempts are accepted.
        @discardableResult
        mutating func wave(accepted: Int, refused: Int, position: Int? = nil) -> AdaptiveJobs.Finding? {
            let (first, count, began) = (serial + 1, accepted + refused, now)
            serial += count
            for open in 1...count { rule.noteOpen(open, at: now) }
            now += s(1)
            var finding: AdaptiveJobs.Finding?
            for index in 0..<count {
                var attempt = AttemptReport(.success, began: began, position: position ?? first + index)
                (attempt.serial, attempt.lastSerial, attempt.othersOpen) = (first + index, serial, count - index - 1)
                if index < refused {
                    finding = rule.noteRefusal(of: attempt, hold: s(1), at: now)
                } else {
                    rule.noteAcceptance(of: attempt, at: now)
                }
                rule.noteOpen(attempt.othersOpen, at: now)
            }
            return finding
        }
    }

    func benchAtFour() -> Bench {
        var bench = Bench()
        for _ in 1...2 { bench.wave(accepted: 4, refused: 4) }
        return bench
    }

    @Test func twoWavesAtThePeakSetTheNumber() {
        var bench = Bench()
        #expect(bench.wave(accepted: 4, refused: 4) == .nothing && bench.rule.number == nil)
        #expect(bench.wave(accepted: 4, refused: 4) == .tooMany && bench.rule.number == 4)
    }

    @Test func refusalsBelowThePeakOrOfEveryAttemptShowNothing() {
        var bench = Bench()
        for accepted in [4, 0, 4, 4, 0, 0] {
            bench.wave(accepted: 8, refused: 0)
            #expect(bench.wave(accepted: accepted, refused: 8 - accepted) == .nothing)
        }
        #expect(bench.rule.number == nil)
    }

    @Test func aWaveThatGetsFurtherThanTheLastLowersNothing() {
        var bench = Bench()
        for accepted in [20, 40] { bench.wave(accepted: accepted, refused: 10) }
        #expect(bench.rule.number == nil)
    }

    @Test func oneRecordAloneIsNoEvidence() {
        var bench = Bench()
        bench.wave(accepted: 4, refused: 1, position: 7)
        #expect(bench.wave(accepted: 4, refused: 1, position: 7) == .othersGetThrough && bench.rule.number == nil)
    }

    @Test func aFullNumberOpensAfterSomeHoldsOrWhenAnAttemptEnds() {
        var bench = benchAtFour()
        bench.rule.noteOpen(4, at: s(2))
        #expect(bench.rule.opening == s(5))
        bench.rule.noteOpen(3, at: s(4))
        #expect(bench.rule.opening == s(4))
    }

    @Test func risesGrowUntilARefusalTakesOneBack() {
        var bench = benchAtFour()
        for expected in [5, 7, 11] {
            bench.wave(accepted: expected, refused: 0)
            #expect(bench.rule.number == expected)
        }
        #expect(bench.wave(accepted: 13, refused: 6) == .riseUndone && bench.rule.number == 13)
        #expect(bench.wave(accepted: 0, refused: 14) == .riseUndone && bench.rule.number == 13)
    }
}
