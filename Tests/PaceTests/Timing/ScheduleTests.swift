import Testing
import Timing
import Units

@Suite struct ScheduleTests {
    struct Entry {
        var time: Time
        var turns: Int
        var bytes: Int
    }

    /// Takes turns as greedily as the rules allow, through silences, late timers and stalls.
    func drive(_ commandLine: String, seed: UInt64, releases: Int = 600) throws -> [Entry] {
        var random = SeededGenerator(seed: seed)
        var schedule = Schedule(try settings(commandLine).plan.rules, seed: seed)
        var (now, since, log) = (Time.zero, Time.zero, [Entry]())
        func sometimes(oneIn odds: Int, upTo longest: Time) -> Time {
            Int.random(in: 0..<odds, using: &random) == 0 ? longest * Double.random(in: 0...1, using: &random) : .zero
        }
        for _ in 0..<releases {
            let silence = sometimes(oneIn: 60, upTo: ms(300))
            if silence > .zero { (now, since) = (now + silence, now + silence) }
            var claim = Claim(Cost(records: 1, bytes: Int.random(in: 1...20, using: &random)), since: since)
            now = max(now, schedule.earliest(for: claim)) + sometimes(oneIn: 3, upTo: ms(12))
            let allowance = schedule.allowance(for: claim, at: now)
            let turns = min(allowance.records, allowance.bytes / claim.cost.bytes, 500)
            #expect(turns >= 1)
            let stall = sometimes(oneIn: 60, upTo: ms(200))
            if stall > .zero { (now, since, claim.since) = (now + stall, now + stall, now + stall) }
            schedule.spend(Charge(claim, cost: Cost(records: turns, bytes: turns * claim.cost.bytes), ended: now))
            log.append(Entry(time: now, turns: turns, bytes: turns * claim.cost.bytes))
        }
        return log
    }

    func fullest(_ log: [Entry], in period: Time, _ amount: (Entry) -> Int) -> Int {
        var (most, held, oldest) = (0, 0, 0)
        for entry in log {
            held += amount(entry)
            while log[oldest].time <= entry.time - period { (held, oldest) = (held - amount(log[oldest]), oldest + 1) }
            most = max(most, held)
        }
        return most
    }

    @Test(arguments: 0..<5 as Range<UInt64>) func noGapIsShort(seed: UInt64) throws {
        let log = try drive("7ms", seed: seed)
        #expect(zip(log, log.dropFirst()).allSatisfy { $1.time - $0.time >= ms(7) && $1.turns == 1 })
    }

    @Test(arguments: [3, 17, 1000, 4321], ["", "--limit ", "1us --burst 999 --limit "])
    func noWindowIsOver(count: Int, rule: String) throws {
        for seed in 0..<3 as Range<UInt64> {
            let most = fullest(try drive("\(rule)\(count)/100ms", seed: seed), in: ms(100), \.turns)
            #expect((count * 8 / 10...count).contains(most))
        }
    }

    @Test(arguments: 0..<5 as Range<UInt64>) func noByteWindowIsOver(seed: UInt64) throws {
        #expect((400..<520).contains(fullest(try drive("500B/100ms", seed: seed), in: ms(100), \.bytes)))
        #expect((400...500).contains(fullest(try drive("--limit 500B/100ms", seed: seed), in: ms(100), \.bytes)))
    }

    @Test(arguments: [("5ms", 0), ("200/s", 10)], [1, 20, 100, 1000])
    func aBurstKeepsItsBound(pace: (String, Int), span: Int) throws {
        let log = try drive("\(pace.0) --burst 7", seed: 3)
        #expect((7...7 + (span + pace.1) / 5).contains(fullest(log, in: ms(span), \.turns)))
    }

    @Test(arguments: [("1h", 24), ("7/d", 7), ("1100/30d", 0), ("--limit 3/8h", 9)])
    func aYearOnAPunctualClockDoesNotDrift(rule: String, perDay: Int) throws {
        var schedule = Schedule(try settings(rule).plan.rules, seed: 0)
        let claim = Claim(Cost(records: 1, bytes: 1), since: .zero)
        let days = perDay == 0 ? 360 : 365
        for _ in 0..<(perDay == 0 ? 1100 * 12 : perDay * days) {
            schedule.spend(Charge(claim, cost: Cost(records: 1, bytes: 1), ended: schedule.earliest(for: claim)))
        }
        #expect(abs((schedule.earliest(for: claim) - s(days * 86400)).seconds) < 1e-6)
    }

    @Test func theAverageHoldsOnLateTimers() throws {
        var random = SeededGenerator(seed: 9)
        var schedule = Schedule(try settings("10k/s").plan.rules, seed: 0)
        let claim = Claim(Cost(records: 1, bytes: 1), since: .zero)
        var (now, total) = (Time.zero, 0)
        while now < s(8) {
            now = max(now, schedule.earliest(for: claim)) + .microseconds(Int.random(in: 50...400, using: &random))
            let turns = schedule.allowance(for: claim, at: now).records
            schedule.spend(Charge(claim, cost: Cost(records: turns, bytes: turns), ended: now))
            total += turns
        }
        #expect(total > 79800)
    }

    @Test(arguments: [
        "1000000000M/ns", "1/366d --burst 1000000M", "1B/366d", "900TiB/ns --burst 1T", "--limit 1000000000M/366d",
    ])
    func extremesDoNotOverflowAfterAYear(rule: String) throws {
        var schedule = Schedule(try settings(rule).plan.rules, seed: 0)
        let claim = Claim(Cost(records: 1, bytes: 1 << 30), since: s(366 * 86400))
        for _ in 0..<3 {
            let now = schedule.earliest(for: claim)
            let allowance = schedule.allowance(for: claim, at: now)
            #expect(allowance.records >= 1 && allowance.bytes >= claim.cost.bytes)
            schedule.spend(Charge(claim, cost: Cost(records: 1, bytes: claim.cost.bytes), ended: now))
        }
    }

    @Test func aRateAboveOneANanosecondKeepsItsRemainder() throws {
        var schedule = Schedule(try settings("7/ns --burst 2").plan.rules, seed: 0)
        let claim = Claim(.least, since: .zero)
        var now = Time.zero
        for _ in 0..<7002 {
            now = schedule.earliest(for: claim)
            schedule.spend(Charge(claim, cost: .least, ended: now))
        }
        #expect(now == .nanoseconds(1000))
    }

    @Test(arguments: ["366d", "1/366d"]) func aBurstThatTakesCenturiesToRefillStillEnds(pace: String) throws {
        var schedule = Schedule(try settings("\(pace) --burst 1000").plan.rules, seed: 0)
        let claim = Claim(.least, since: .zero)
        for _ in 0..<1000 { schedule.spend(Charge(claim, cost: .least, ended: schedule.earliest(for: claim))) }
        #expect(schedule.earliest(for: claim) == s(366 * 86400))
    }

    @Test func sumsAndProductsOfTimesSaturate() {
        let long = s(200 * 365 * 86400)
        #expect([long + long, long * 2, long * 1e30, long - .distantPast].allSatisfy { $0 == .never })
        #expect([.zero - long - long, long * -2, long * -1e30].allSatisfy { $0 == .distantPast })
    }
}
