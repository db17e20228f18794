import Testing
import Units

@testable import Pacing
@testable import Records
@testable import Timing

private func draft(_ position: Int, in lane: Lane) -> Draft {
    let claim = Claim(.least, since: .zero)
    return Draft(
        start: .zero, claim: claim, allowedSince: .zero, manner: .paced, isOneTurn: true,
        isBatch: false, room: .nothing, shares: [Draft.Share(lane: lane, claim: claim, room: .nothing, cost: .least)],
        parcels: [record("x", at: position)])
}

private func makeLane() -> Lane { Lane(key: Text(borrowing: .none), schedule: Schedule(Rules(), seed: 0)) }

@Suite struct ErrandsTests {
    final class Bench {
        let lanes = Lanes(rules: Rules(), hasKeys: false, gathering: Gathering(), errandsPerKey: nil, seed: 0)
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
            let next = errands.nextRetry(among: lanes, isOpen: true, in: Moment(now: .zero))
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
            streak.noteRefusal()
        }
        streak.noteSuccess(of: 1)
        #expect(streak.lengthToHaltAt == nil)
        streak.noteFailure(of: 2, records: 1)
        #expect(streak.lengthToHaltAt == 3)
    }
}

@Suite struct DropMarksTests {
    @Test func aMarkWaitsForTheOpeningAndTellsEachDropOnce() {
        var marks = DropMarks(style: .lines, hasKeys: false)
        var agenda = Agenda(talliesDrops: true)
        let lane = makeLane()
        for position in [1, 2] { agenda.drop(record("x", at: position), from: lane, for: .intended) }
        marks.collect(agenda.takeDropTally(), forgotten: [], at: .zero)
        #expect(marks.takeIdleMark(opening: s(3), at: .zero, wait: &agenda.wait) == nil && agenda.wait.wakeTime == s(3))
        #expect(marks.takeIdleMark(opening: s(3), at: s(3), wait: &agenda.wait)?.parcels[0].string == "[2 dropped]\n")
        #expect(marks.takeFinalMark(at: s(4)) == nil)
    }

    @Test func aForgottenLaneIsNotKeptForAMarkThatIsFarOff() {
        var marks = DropMarks(style: .lines, hasKeys: true)
        weak var weakLane: Lane?
        do {
            var agenda = Agenda(talliesDrops: true)
            let lane = makeLane()
            weakLane = lane
            agenda.drop(record("x", at: 1), from: lane, for: .intended)
            marks.collect(agenda.takeDropTally(), forgotten: [], at: .zero)
            #expect(marks.takeIdleMark(opening: s(3600), at: .zero, wait: &agenda.wait) == nil)
            marks.collect(Agenda.DropTally(), forgotten: [ForgottenDrops(lane: lane, count: 1)], at: s(1))
        }
        #expect(weakLane == nil)
        #expect(marks.takeFinalMark(at: s(1))?.parcels[0].string == "[1 dropped]\n")
    }

    @Test func theDropsOfAForgottenKeyAreStillTold() {
        var marks = DropMarks(style: .lines, hasKeys: true)
        let lane = Lane(key: Array("k".utf8).withUnsafeBytes(Text.init(copying:)), schedule: Schedule(Rules(), seed: 0))
        marks.collect(Agenda.DropTally(withoutLane: 4), forgotten: [ForgottenDrops(lane: lane, count: 3)], at: .zero)
        #expect(
            (0..<3).map { _ in marks.takeFinalMark(at: .zero)?.parcels[0].string } == [
                "[3 dropped: k]\n", "[4 dropped]\n", nil,
            ])
        #expect(marks.mostDroppedKeys(counting: [])?.map(\.drops) == [3])
    }
}
