import Testing
import Units

@testable import CommandLine
@testable import Input
@testable import PaceTool
@testable import Pacing
@testable import Records
@testable import Reports
@testable import Timing

@Suite struct ByteCopyTests {
    /// Makes a copy of bytes that arrive at these times, in milliseconds.
    func copy(_ options: String, _ arrivals: KeyValuePairs<Int, Int>, prepare: (Rig) -> Void = { _ in }) throws -> Rig {
        let rig = try Rig(options)
        for (time, size) in arrivals {
            var framer = try settings(options).input.makeFramer()
            framer.append([UInt8](repeating: 0x61, count: size))
            let runs = [framer.frame()].compactMap { $0 }
            rig.scheduler.at(ms(time)) { rig.feed.put(runs, arrivedAt: ms(time)) }
        }
        rig.close(at: ms(arrivals[arrivals.count - 1].key))
        prepare(rig)
        rig.scheduler.run()
        return rig
    }

    func pieces(of rig: Rig) -> [String] {
        rig.output.writes.map { "\($0.text.count)@\(Int(($0.time / ms(1)).rounded()))" }
    }

    @Test(arguments: [
        ("100k", 102_400), ("1m", 1 << 20), ("1M", 1 << 20), ("1g", 1 << 30), ("300", 300), ("1MB/s", 1_000_000),
        ("1MiB/s", 1 << 20), ("1.5k", 1536),
    ])
    func spellings(text: String, bytes: Int) throws {
        #expect(try settings("-L " + text).plan.rules.pace == .rate(Quota(bytes, .bytes, per: s(1))))
    }

    @Test func piecesStandForTwentyMilliseconds() throws {
        #expect(try pieces(of: copy("-L 5000", [0: 350])) == ["100@0", "100@20", "100@40", "50@60"])
        #expect(try pieces(of: copy("-L 1", [0: 3])) == ["1@0", "1@1000", "1@2000"])
    }

    @Test func aShortReadGoesAtOnceAndSilenceSavesUpNothing() throws {
        #expect(try pieces(of: copy("-L 5000", [0: 3, 900: 200])) == ["3@0", "100@900", "100@920"])
    }

    @Test func aLimitInBytesCutsAPiece() throws {
        #expect(
            try pieces(of: copy("-L 5000 --limit 150B/s", [0: 250])) == ["100@0", "50@20", "100@1000"])
    }

    @Test func aSharedCopyKeepsItsPieces() throws {
        #expect(try pieces(of: copy("-L 5000 --share x --store s", [0: 250])) == ["100@0", "100@20", "50@40"])
    }

    @Test func thePiecesFollowANewPace() throws {
        let rig = try copy("-L 5000", [0: 2100]) { rig in
            rig.scheduler.at(ms(10)) {
                #expect(throws: (any Error).self) { try rig.subscriber.steer(.set(.interval(s(1)))) {} }
                rig.steer(.set(.rate(Quota(50000, .bytes, per: s(1)))))
            }
        }
        #expect(pieces(of: rig) == ["100@0", "1000@10", "1000@30"])
    }

    @Test func theReportsShowBytes() throws {
        var line = ""
        let rig = try copy("-L 1k", [0: 10240]) { rig in
            rig.scheduler.at(ms(5010)) {
                var meter = ProgressMeter(try! settings("-L 1k").plan, inputSize: 10240, ledger: rig.ledger)
                line = meter.line(for: rig.subscriber, at: ms(5010)).plain
            }
        }
        #expect(line.hasPrefix("50%, ETA 5.0s, 5.0KiB released, 1.0KiB/s, [.....] 5.0KiB waiting"))
        #expect(rig.pipeline.statistics.summary.hasPrefix("pace: bytes read 10240, released 10240,"))
        #expect(rig.pipeline.statistics.summary.contains("rate 1.0KiB/s"))
    }

    @Test func aRateInBytesShowsBytesBesideTheRecords() throws {
        let rig = try Rig("-p 4B/s").play("abc\nabc\nabc\n")
        var meter = ProgressMeter(try settings("4B/s").plan, inputSize: nil, ledger: rig.ledger)
        #expect(meter.line(for: rig.subscriber, at: s(2)).plain.hasPrefix("3 released, 12B, 4B/s"))
    }
}
