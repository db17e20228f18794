import Testing
import Units

@testable import Pacing
@testable import Records
@testable import Timing

private func draft(_ position: Int, in lane: LaneID) -> Draft {
    let claim = Claim(.least, since: .zero)
    return Draft(
        start: .zero, claim: claim, allowedSince: .zero, manner: .paced, isOneTurn: true,
        isBatch: false, room: .nothing,
        shares: .init(Draft.Share(lane: lane, claim: claim, room: .nothing, cost: .least)),
        parcels: [record("x", at: position)])
}

@Suite struct ErrandsTests {
    final class Bench {
        let lanes = Lanes(rules: Rules(), hasKeys: false, readiness: Readiness(), errandsPerKey: nil, seed: 0)
        var errands: Errands
        var load = Load()
        var fates: [Fate] = []

        init(retries: Int) {
            var rules = CommandRules()
            rules.retries = retries
            errands = Errands(rules, slots: .max)
            apply(errands.start(Errand(number: 1, of: draft(1, in: lanes.sole!), notes: Notes()), under: nil).1)
        }

        var hasFreeSlot: Bool { errands.hasFreeSlot }

        func apply(_ effect: Errands.Effect) {
            load += effect.load
            fates += effect.settlements.map(\.fate)
        }

        func end(_ result: AttemptResult, at now: Time) {
            apply(
                errands.take(
                    .attempted(result, wait: nil), of: errands.runningErrand(1)!, after: nil, isInGrace: false, at: now)
            )
        }

        /// Starts the next attempt, and returns the time from which it was allowed.
        func retry() -> Time? {
            let next = errands.nextRetry(among: lanes, loosened: [], in: Moment(now: .zero))
            if case .retry(let errand) = next?.kind { apply(errands.retry(errand, at: .zero, under: nil).1) }
            return next?.due
        }
    }

    let failure = AttemptResult.failed(reason: "no", mayRetry: true, wasKilled: false)

    @Test func aFailedErrandKeepsItsSlotAndWaitsTwiceAsLongEachTime() {
        let bench = Bench(retries: 2)
        bench.end(failure, at: s(10))
        #expect(!bench.hasFreeSlot && bench.load.errands == 1 && bench.load.running == 0)
        #expect(bench.retry() == s(11))
        bench.end(failure, at: s(20))
        #expect(bench.retry() == s(22))
        bench.end(failure, at: s(30))
        #expect(bench.load.errands == 0)
        #expect(bench.fates == [.failed(.init("no", status: .commandFailed))])
    }

    @Test func aThrottledErrandGivesUpItsSlotAndIsUnsentIfTheRunEnds() {
        let bench = Bench(retries: 0)
        bench.end(.throttled(reason: "429"), at: .zero)
        #expect(bench.hasFreeSlot && bench.load.throttled == 1 && bench.load.bytesAside == 2)
        bench.errands.giveUpRetries(isCutOff: false).forEach(bench.apply)
        #expect(bench.fates == [.unsent])
    }

    @Test func aRefusalCountsWithTheErrandInFrontOfIt() {
        var streak = FailureStreak(limit: 2)
        for job in [1, 2] {
            streak.noteRecord(of: job)
            streak.noteRejection()
        }
        streak.noteSuccess(of: 1)
        #expect(streak.lengthToHaltAt == nil)
        streak.noteFailure(of: 2, records: 1)
        #expect(streak.lengthToHaltAt == 3)
    }
}
