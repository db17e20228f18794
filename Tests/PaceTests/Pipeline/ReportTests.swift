import Foundation
import Testing
import Timing
import Units

@testable import PaceTool
@testable import Pacing
@testable import Reports

@Suite struct ReportTests {
    @Test func theSummary() throws {
        let rig = try Rig("-p 2s -b 99 -o drop-newest").play(lines(1...120))
        #expect(
            rig.pipeline.statistics.summary == """
                pace: read 120, released 100, dropped 20, failed 0, unsent 0, waiting 0
                pace: rate 30.0/m over 3m18s, buffer peak 99
                pace: wait median 1m38s, 99th percentile 3m15s, longest 3m18s

                """)
    }

    @Test(arguments: [1, 63, 64, 999, 123_456, 86_400_000_000]) func quantilesAreWithinTwoPercent(microseconds: Int) {
        var waits = TimeHistogram()
        waits.add(.microseconds(microseconds), times: 99)
        waits.add(s(1 << 20), times: 1)
        #expect(abs(waits.quantile(0.99) / .microseconds(microseconds) - 1) < 0.02)
    }

    @Test func jsonShowsDropsAsHolesAndKeepsTextAsText() throws {
        let rig = try Rig("1s --json -b 1 -o drop-oldest").play("\u{FEFF}a\r\nb\n\"\\\t\u{1B}\0é")
        let objects = rig.releases.map(\.text)
        let times = #""arrived":"2026-12-25T11:18:50.123456+01:00","released":"2026-12-25T11:18:51.123456+01:00""#
        #expect(objects[0].hasSuffix(#""waited":0.000000,"record":"a"}"#))
        #expect(objects[1] == #"{"seq":3,\#(times),"waited":1.000000,"record":"\"\\\t\u001b\u0000é"}"#)
    }

    @Test(arguments: [("1s", 9), ("--limit 4/m", 120), ("1s --limit 3/m", 180), ("1s --burst 5", 5), ("2B/s", 9)])
    func theEstimateAllowsForEveryRule(rules: String, seconds: Int) throws {
        let rig = try Rig(rules)
        #expect(
            Estimator(try settings(rules).plan).time(
                for: Cost(records: 10, bytes: 20), under: rig.subscriber.pacer, from: .zero) == s(seconds))
    }

    @Test func theProgressLineFitsEveryWidth() {
        let counts = Ledger.Counts(read: 13000, released: 12000, dropped: 5)
        let line = ProgressLine(counts: counts, rate: 0.5, fill: 0.9, next: ms(1500), done: 0.25, remaining: s(4000))
        #expect((0...200).allSatisfy { line.fitted(to: $0).count <= $0 })
        #expect(line.fitted(to: 79).hasPrefix("[#####"))
        #expect(line.fitted(to: 39) == "25% ETA 1h06m 12.0k out 5 drop")
        #expect(
            line.fitted(to: 199).hasSuffix(
                "..] 25%  ETA 1h06m  12000 released  30.0/m  [#####] 995 waiting  5 dropped  next 1.5s"))
    }
}
