import Testing
import Units

@testable import Commands
@testable import PaceTool
@testable import Pacing
@testable import Reports
@testable import Timing

@Suite struct TrueCostTests {
    static let sharing = ["", "--share x --store s"]

    /// Each record is its own true cost, and then how many seconds its command takes.
    func play(_ options: String, _ records: String...) throws -> Rig {
        let rig = try Rig("-p --backoff \(options) -x 0")
        rig.launcher.respond = { text, _ in "Pace-Cost: " + text.prefix { $0 != " " } }
        rig.launcher.duration = { s(Int($0.dropLast().split(separator: " ")[1])!) }
        return rig.play(records.map { $0 + "\n" }.joined())
    }

    @Test func everyRecordHasTheCost() throws {
        #expect(try Rig("-p 2units/s --cost 1 --batch 4").play(lines(1...6)).milliseconds == [0, 0, 0, 0, 2000, 2000])
        let rig = try Rig("-p --tick --limit 5units/s --cost 2 -n 5")
        rig.scheduler.run()
        #expect(rig.milliseconds == [0, 0, 1000, 1000, 2000] && rig.ledger.counts.read == 5)
    }

    @Test(arguments: ["--limit 100units/m", "--key ^ --key-limit 100units/m", "--key ^ --limit 100units/m"], sharing)
    func unusedUnitsAreFreeAtOnceAndLeaveWithTheirTurn(limit: String, sharing: String) throws {
        let rig = try play("\(limit) --cost 60 -j 9 \(sharing)", "30 2", "30 1", "60 1")
        #expect(rig.milliseconds == [0, 2000, 60000])
    }

    @Test(arguments: sharing) func aHigherCostCountsInFull(sharing: String) throws {
        #expect(try play("--limit 100units/m --cost 10 \(sharing)", "500 1", "10 1").milliseconds == [0, 60000])
        #expect(try play("10units/s --cost 10 \(sharing)", "50 0", "10 0").milliseconds == [0, 5000])
    }

    @Test(arguments: ["10units/s", "10units/s --ramp 1h=10units/s", "10units/s --share x --store s"])
    func aPaceWaitsOnlyForWhatWasUsed(pace: String) throws {
        #expect(try play("\(pace) --cost 100", "20 1", "0 1", "0 1").milliseconds == [0, 2000, 3000])
    }

    /// The first turn's units had long been earned again when the second took the whole burst.
    @Test(arguments: ["", "--ramp 1h=10units/s", "--share x --store s"]) func aRefundNeverAddsToTheBurst(
        options: String
    ) throws {
        let rig = try play("10units/s --burst 100 --cost 100 -j 9 \(options)", "0 11", "100 50", "100 1")
        #expect(rig.milliseconds == [0, 10000, 20000])
    }

    @Test(arguments: sharing) func aRefundWithinTheBurstIsFreeAtOnce(sharing: String) throws {
        let rig = try play("1units/s --burst 100 --cost 50 -j 9 \(sharing)", "0 2", "50 99", "50 1")
        #expect(rig.milliseconds == [0, 0, 2000])
    }

    @Test(arguments: sharing) func aRefundNeverReachesALaterPeriod(sharing: String) throws {
        let rig = try play("--limit 100units/m@UTC --cost 100 -j 9 \(sharing)", "0 20", "100 1", "100 1")
        #expect(rig.milliseconds == [0, 9877, 69877])
    }

    @Test func aFailedAttemptAndABatchAreCorrectedToo() throws {
        let rig = try Rig("-pq --limit 100units/m --cost 30 --batch 3 --retry 1 --retry-delay 1s --backoff -x 0")
        rig.launcher.fails = { $1 == 1 }
        rig.launcher.respond = { "Pace-Cost: \($1 * 5)" }
        #expect(rig.play("a\nb\nc\n").milliseconds == [0, 0, 0, 1000, 1000, 1000])
        #expect(rig.pipeline.statistics.units == 15 && rig.pipeline.statistics.summary.contains("; units 15"))
    }

    @Test(arguments: [
        ("Pace-Cost: 7", "7"), ("pace-cost:7\r\n", "7"), ("Pace-Cost: 1\nPace-Cost: 7", "7"),
        ("HTTP/1.1 200 OK\r\nPace-Cost: 7\r\n\r\n", nil), ("HTTP/1.1 200 OK\r\n\r\nPace-Cost: 7\r\n", nil),
        ("HTTP/1.1 200 OK\r\nPace-Cost: 1\r\n\r\nPace-Cost: 7\n", "7"), ("Pace-Cost: 7\nHTTP/1.1 200 OK\r\n", "7"),
    ])
    func onlyTheCommandCanNameTheCost(text: String, cost: String?) {
        #expect(ResponseLog(text).cost == cost.map { Array($0.utf8) })
    }

    @Test func whatIsNoCostIsIgnoredWithOneNotice() throws {
        let rig = try play("--limit 100units/m --cost 60", "null 0", "-1 0")
        #expect(rig.milliseconds == [0, 60000] && rig.messages.text.count { $0 == "\n" } == 1)
        #expect(rig.messages.text.contains("'null' is not a number"))
    }

    @Test(arguments: UInt64(1)...20, sharing) func theTrueCostsKeepTheLimitAndTheBurst(seed: UInt64, sharing: String)
        throws
    {
        var random = SeededGenerator(seed: seed)
        let rig = try Rig("-p 50units/s --burst 200 --limit 400units/10s --cost 100 --backoff -j 8 \(sharing) -x 0")
        rig.launcher.respond = { text, _ in "Pace-Cost: " + text.prefix { $0 != " " } }
        rig.launcher.duration = { ms(Int($0.dropLast().split(separator: " ")[1])!) }
        rig.play(
            (0..<60).map { _ in
                "\([0, 10, 100].randomElement(using: &random)!) \(Int.random(in: 0...9000, using: &random))\n"
            }.joined())
        let turns = rig.releases.map { (time: $0.time, cost: Int($0.text.prefix { $0 != " " })!) }
        #expect(turns.count == 60)
        for first in turns.indices {
            var sum = 0
            for (time, cost) in turns[first...] {
                sum += cost
                let span = (time - turns[first].time).seconds
                #expect(Double(sum) <= 200 + 50 * (span + 0.03) && (span >= 10 || sum <= 400))
            }
        }
    }
}
