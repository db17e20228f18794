import Testing
import Units

@testable import CommandLine
@testable import Messages
@testable import Timing

@Suite struct QuantityTests {
    @Test(arguments: [
        ("250ms", 0.25), ("1.5s", 1.5), (".5", 0.5), ("1h30m", 5400), ("2 hours", 7200), ("1,5s", 1.5),
        ("0,250s", 0.25),
        ("3µs", 3e-6), ("2SEC", 2), ("1Min", 60), ("5MS", 0.005), ("366d", 31_622_400), ("0", 0), ("0.1ns", 1e-9),
    ])
    func durations(text: String, seconds: Double) throws {
        #expect(abs(try Time(parsing: text).seconds - seconds) < 1e-12)
    }

    @Test(arguments: [
        ("100/s", "100/s"), ("30/min", "30/m"), ("5/2s", "5/2s"), ("0.5/s", "1/2s"), ("2.5/s", "5/2s"),
        ("1.5k/s", "1500/s"),
        ("1000/day", "1000/d"), ("960B/s", "960B/s"), ("1MiB/s", "1048576B/s"), ("64kB/10ms", "64000B/10ms"),
    ])
    func rates(text: String, spelled: String) throws {
        #expect(try Quota(parsing: text).spelled == spelled)
    }

    @Test func aFigureThatRoundsUpMovesToTheNextUnit() {
        #expect([999.4, 999.6, 999_940, 999_960].map(\Double.rough) == ["999", "1.0k", "999.9k", "1.0M"])
        #expect([999_940, 999_960].map { Time.microseconds($0).rough } == ["999.9ms", "1.0s"])
        #expect([99.94, 99.96].map(\Double.roughRate) == ["99.9/s", "100/s"])
    }

    @Test func countsAreDecimalAndSizesAsInCoreutils() throws {
        #expect(try ["10k", "10K", "1M"].map { try Int(count: $0) } == [10000, 10000, 1_000_000])
        #expect(
            try ["64K", "64KiB", "64kB", "188", "1G"].map { try Int(size: $0) } == [65536, 65536, 64000, 188, 1 << 30])
    }

    @Test(arguments: [
        ("1,000ms", "'1000ms' for thousands, or '1.000ms'"), ("1m/s", "'1M/s' for millions, or"),
        ("1Mb/s", "'1MB/s' for bytes, or an eighth"), ("1h30", "'1h30m', or '1h30s'"), ("10M", "'10m' for minutes, or"),
        ("1000/M", "'1000/m' for minutes, or"), ("0/s", "nothing through"), ("5/0s", "no period"), ("367d", "366 days"),
        ("5/-1s", "negative"), ("99999999999999999999999/s", "too many digits"), ("9999999999M/s", "too large"),
        ("1e3", "not a pace"), ("", "not a pace"), ("5/", "not a pace"), ("1s1h", "not a pace"), ("inf", "not a pace"),
    ])
    func refusals(text: String, reason: String) {
        #expect(#expect(throws: ValueError.self) { try Pace(parsing: text) }?.reason.contains(reason) == true)
    }
}
