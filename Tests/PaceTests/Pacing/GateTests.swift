import Testing
import Units

@testable import CommandLine
@testable import Pacing
@testable import Timing

@Suite struct GateTests {
    let everySecond = Rules(pace: .interval(s(1)))

    func makeGate(_ settings: Gate.Settings = .init(), overall: Rules = Rules()) -> Gate {
        Gate(settings, overall: Schedule(overall, seed: 0), tempo: Tempo(pace: .interval(s(1))))
    }

    func schedule(_ rules: Rules, turnsAt times: [Time] = []) -> Schedule {
        var schedule = Schedule(rules, seed: 0)
        for time in times { schedule.spend(Charge(Claim(.least, since: time), cost: .least, ended: time)) }
        return schedule
    }

    func contender(bytes: Int = 1, since: Time = .zero, under lane: borrowing Schedule) -> Contender {
        var lanes = Slab<Int>()
        let claim = Claim(Cost(records: 1, bytes: bytes, units: 0), since: since)
        return Contender(.waiting, in: lanes.insert(0), at: 1, claim: claim, under: lane)
    }

    func answer(of gate: borrowing Gate, under lane: borrowing Schedule, bytes: Int = 1) -> String {
        switch gate.answer(to: contender(bytes: bytes, under: lane), under: lane, at: .zero) {
        case .at(let opening): "\(opening.time.seconds) \("\(opening.cause)".prefix { $0 != "(" })"
        case .never(let obstacle): "never \("\(obstacle)".prefix { $0 != "(" })"
        }
    }

    @Test func theLatestRuleDecidesAndIsTheCause() {
        let limited = Rules(pace: .interval(s(1)), limits: [Quota(1, per: s(9))])
        let gate = makeGate(.init(hasLimits: true))
        #expect(answer(of: gate, under: schedule(everySecond, turnsAt: [.zero])) == "1.0 pace")
        #expect(answer(of: gate, under: schedule(limited, turnsAt: [.zero])).hasSuffix(" limit"))
    }

    @Test func aHoldIsACauseOfItsOwn() {
        var lane = schedule(everySecond)
        lane.note(ImposedRules.StoreDenial(nextTurn: s(7), heldUntil: s(7)))
        #expect(answer(of: makeGate(), under: lane) == "7.0 hold")
    }

    @Test func aPauseAndAnOversizedRecordGetNever() throws {
        var gate = makeGate(.init(isWeighed: true), overall: Rules(limits: [Quota(5, .bytes, per: s(1))]))
        #expect(answer(of: gate, under: schedule(everySecond), bytes: 6) == "never limit")
        _ = try gate.obey(.pause, lastRead: 0, at: .zero)
        #expect(answer(of: gate, under: schedule(everySecond)) == "never pause")
    }

    @Test func aBurstIsCutByTheCount() {
        let lane = schedule(Rules(pace: .interval(s(1)), burst: 5))
        let rooms = [nil, 3].map { count in
            var limited = Gate.Settings(count: count)
            limited.portions.output.room = .unlimited
            return makeGate(limited).draft(for: contender(under: lane), under: lane, at: .zero).room(inShare: 0)
                .records
        }
        #expect(rooms == [5, 3])
    }

    @Test func timeUnderAHindranceEarnsNoCredit() {
        let lane = schedule(everySecond)
        var gate = makeGate()
        gate.noteForcedIdleness(true, at: s(1))
        gate.noteForcedIdleness(false, at: s(4))
        #expect(gate.draft(for: contender(under: lane), under: lane, at: s(4)).claim.since == s(4))
    }

    @Test func aRetryGivesWayOnlyToARecordThatMayGoSooner() {
        let lane = schedule(everySecond)
        let chosen = [s(1), s(3)].map { time in
            makeGate().choose(
                contender(since: time, under: lane), over: contender(since: s(2), under: lane), at: .zero)?.due
        }
        #expect(chosen == [s(1), s(2)])
    }
}

@Suite struct TempoTests {
    @Test func aDoublingOutlastsANewPace() {
        var tempo = Tempo(pace: .interval(s(4)))
        #expect(tempo.obey(.speed(doublings: 1)) == .pace(.interval(s(2))))
        #expect(tempo.obey(.set(.interval(s(1)))) == .pace(.interval(ms(500))))
    }

    @Test func aRampRunsFromTheFirstTurnAndNotDuringAPause() throws {
        let plan = try settings("4/s --ramp 8s=off").plan
        var tempo = Tempo(pace: plan.rules.pace, ramp: plan.rules.ramp)
        #expect(tempo.runRamp(isPaused: false, at: s(1)) == nil)
        _ = tempo.noteTurn(isPaused: false, at: s(2))
        let first = tempo.stopTime
        _ = tempo.runRamp(isPaused: true, at: s(3))
        _ = tempo.runRamp(isPaused: false, at: s(8))
        #expect([first, tempo.stopTime] == [s(10), s(15)])
        #expect(tempo.objection(to: .speed(doublings: 1)) != nil)
    }

    @Test func aTimetableChangesThePaceOnceAndIsReadEveryMinute() throws {
        var timetable = try settings("--at 00:00=1s --at 01:00=off").plan.timetable
        timetable?.zone = .utc
        var tempo = Tempo(pace: nil, timetable: timetable)
        let clock = ClockReading(origin: .zero)
        let changes = [0, 55, 3600].map { tempo.follow(clock, at: .seconds($0)) }
        #expect(changes == [.pace(.interval(s(1))), nil, .off(until: s(86400))])
        #expect(tempo.nextReading == s(3655))
    }
}

@Suite struct OrdersTests {
    @Test func aStepLetsOneRecordThroughAPause() {
        var orders = Orders()
        #expect(orders.objection(to: .step, isShared: false) != nil)
        for order in [Order.pause, .step] { orders.obey(order, lastRead: 0, at: .zero) }
        let before = orders.allowsRecord(at: 1)
        orders.noteTurn()
        #expect((before, orders.allowsRecord(at: 2)) == (true, false))
    }

    @Test func aFlushHurriesOnlyWhatHasBeenRead() {
        var orders = Orders()
        orders.obey(.flush, lastRead: 5, at: .zero)
        #expect([5, 6].map(orders.manner) == [.hurried, .paced])
    }

    @Test func skippingEndsWithTheFirstSmallRead() {
        var orders = Orders()
        orders.obey(.catchUp, lastRead: 1, at: .zero)
        for (size, last) in [(9000, 100), (10, 101), (9000, 200)] {
            orders.noteRead(size: size, lastPosition: last, at: ms(1))
        }
        #expect(orders.skippedPosition == 101)
    }
}

@Suite struct RuleLogTests {
    let rules = Rules(pace: .interval(s(1)))

    var earlier: SavedRules {
        var saved = SavedRules()
        saved.pace = "1/s,1"
        saved.histories = [nil: ScheduleHistory(), [1]: ScheduleHistory()]
        return saved
    }

    @Test func nothingIsCollectedUnlessRulesAreSaved() {
        var log = RuleLog(hasKeys: true, sharedName: nil, limits: [])
        log.noteOrder()
        #expect(!log.hasChanges)
        #expect(log.begin(after: earlier, under: rules, at: .zero).isSamePace)
        log.note(Hold(), of: [2])
        #expect(log.takeChanges(under: rules, nextTurn: .zero).histories.map(\.key) == [[2]] && !log.hasChanges)
    }

    @Test func aRunWithoutKeysKeepsOnlyTheHistoryOfAllRecords() {
        var log = RuleLog(hasKeys: false, sharedName: nil, limits: [])
        let (histories, isSamePace) = log.begin(after: earlier, under: rules, at: .zero)
        #expect(Array(histories.keys) == [nil] && !isSamePace)
    }

    @Test func turnsFromAStoreAreLeftToTheStore() {
        var (log, saved) = (RuleLog(hasKeys: true, sharedName: "api", limits: []), earlier)
        var turn = ScheduleHistory.Turn(cost: .least, ended: .zero, burstRefilled: s(1))
        turn.sharedName = "api".storedNumber
        saved.histories[nil]?.turns = [turn]
        #expect(log.begin(after: saved, under: rules, at: .zero).histories.isEmpty)
    }
}
