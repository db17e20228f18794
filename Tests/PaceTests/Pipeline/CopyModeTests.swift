import Testing
import Units

@testable import CommandLine
@testable import Input
@testable import Pacing
@testable import Records

/// The guarantees for -L. A copy has no records and runs no commands, so it cannot be a row of `ModeTests`.
@Suite struct CopyModeTests {
    struct Mode: CustomTestStringConvertible {
        let options: String
        /// The most bytes that the pace allows in one second.
        var perSecond = 500
        /// The most bytes in any five seconds.
        var quota = Int.max
        /// When the last piece goes if nothing gets in the way, rounded up to a second.
        let end: Int
        var testDescription: String { options }
    }

    static let modes = [
        Mode(options: "-L 500", end: 14),
        Mode(options: "-L 500 --burst 200", perSecond: 700, end: 14),
        Mode(options: "-L 500 --limit 1500B/5s", quota: 1500, end: 18),
        Mode(options: "-L 500 --share x --store s", end: 14),
        Mode(options: "-L 250 --ramp 4s=500B/s", end: 14),
        Mode(options: "-L 500 --at 00:00=0 --at 12:00=100B/s", end: 14),
    ]

    /// A piece has 10 bytes at the highest rate of any mode.
    static let piece = 10
    /// Two reads of 3,000 bytes, of which the second comes after 8 s.
    static let reads = [1000...1599, 2000...2599].map { $0.map { "\($0)," }.joined() }

    func play(_ mode: Mode, _ trouble: Trouble) throws -> Rig {
        let rig = try Rig("-q " + mode.options)
        var framer = try settings(mode.options).input.makeFramer()
        for (text, time) in zip(Self.reads, [.zero, s(8)]) {
            framer.append(Array(text.utf8))
            let runs = [framer.frame()].compactMap { $0 }
            rig.scheduler.at(time) { rig.feed.put(runs, arrivedAt: time) }
        }
        rig.close(at: s(8))
        trouble.schedule(on: rig)
        rig.scheduler.run()
        return rig
    }

    func mostBytes(of rig: Rig, within span: Time) -> Int {
        let writes = rig.output.writes
        return writes.indices.map { first in
            writes[first...].prefix { $0.time < writes[first].time + span }.reduce(0) { $0 + $1.text.utf8.count }
        }.max() ?? 0
    }

    @Test(arguments: modes, Trouble.allCases) func neverEarlyAndNoCredit(mode: Mode, trouble: Trouble) throws {
        let rig = try play(mode, trouble)
        #expect(mostBytes(of: rig, within: s(1)) <= mode.perSecond + Self.piece)
        #expect(mostBytes(of: rig, within: s(5)) <= mode.quota)
    }

    @Test(arguments: modes, Trouble.allCases) func neverIdle(mode: Mode, trouble: Trouble) throws {
        let rig = try play(mode, trouble)
        #expect(rig.output.writes.first?.time == .zero)
        #expect(try #require(rig.ending).time <= s(mode.end + (trouble == .none ? 0 : 4)))
    }

    @Test(arguments: modes, Trouble.allCases) func unchangedAndNothingVanishes(mode: Mode, trouble: Trouble) throws {
        let rig = try play(mode, trouble)
        #expect(rig.output.text + rig.undelivered == Self.reads.joined())
        #expect(rig.undelivered.isEmpty == (trouble != .signal))
        #expect(rig.ledger.counts.released == rig.output.text.utf8.count)
    }
}
