import Foundation
import Testing
import Timing
import Units

@testable import Pacing

/// What one state remembers of a limit over runs with other options.
@Suite final class KeptCountTests {
    let state = NSTemporaryDirectory() + "/pace-" + UUID().uuidString
    deinit { try? FileManager.default.removeItem(atPath: state) }

    /// How many records each run releases. Every run has a fresh store, as after a reset.
    func released(by runs: [String]) throws -> [Int] {
        try runs.map { try Rig("-p \($0) --wait-at-most 1s --state \(state)").play(lines(1...40)).releases.count }
    }

    @Test(
        arguments: ["--limit 5/d@UTC", "--limit 5/d", "--key ^ --key-limit 5/d@UTC", "--key ^ --key-limit 5/d"],
        [
            "0", "--limit 99/m", "--limit 1MB/d", "--key ^ --key-limit 99/d@Asia/Tokyo", "--key ^ 0",
        ])
    func otherRunsAddTheirTurnsAndAreNotBound(limit: String, other: String) throws {
        let counts = try released(by: [
            "\(limit) -n 2", "\(other) -n 1", "\(other) -n 1", limit, "\(other) -n 3", limit,
        ])
        let canMeasure = !limit.contains("--key") || other.contains("--key")
        #expect(counts == [2, 1, 1, canMeasure ? 1 : 3, 3, 0])
    }

    @Test func aKeyThatIsNewInAnotherRunIsCounted() throws {
        let limit = "--key ^. --key-limit 2/d@UTC"
        #expect(try released(by: ["\(limit) -n 1", "--key ^. 0 -n 8", limit]) == [1, 8, 4])
    }

    @Test(
        arguments: [
            (["", "--share a", "--share a"], [5, 0, 0]), (["--share a", "", "--share b"], [5, 0, 5]),
            (["--share a", "--share a"], [5, 5]), (["-n 2", "--share a -n 2", "--share a", ""], [2, 2, 1, 0]),
            (["--share a -n 1", "--share b -n 2", "-n 1", ""], [1, 2, 1, 1]),
        ], ["--limit 5/d@UTC", "--limit 5/d", "--key ^ --key-limit 5/d@UTC"])
    func aCountOutlivesAddingAndDroppingShare(runs: ([String], [Int]), limit: String) throws {
        #expect(try released(by: runs.0.map { "\(limit) \($0)" }) == runs.1)
    }

    @Test func keptTurnsStayFewAndLoseNothingUntilTheLimitExpires() {
        var earlier = SavedRules()
        let counter = Counter(measure: .records, period: s(1000), zone: nil)
        earlier.limits = [KeptLimit(counter: counter, isPerKey: false, expiry: s(1000))]
        var kept = KeptCounts(after: earlier, naming: [], isShared: false, at: .zero)
        for time in (1...90_000).map({ ms(10 * $0) }) {
            kept.add(.init(cost: .least, ended: time, burstRefilled: time), for: nil)
        }
        let turns = kept.histories[nil]?.turns ?? []
        #expect(turns.count < 7000 && turns.reduce(0) { $0 + $1.cost.records } == 90_000)
        kept.tidy(at: s(1000))
        #expect(kept.histories.isEmpty && kept.limits.isEmpty)
    }
}
