import Foundation
import Testing
import Units

@testable import CommandLine
@testable import Messages
@testable import Timing

@Suite struct PeriodsTests {
    /// The next boundaries after a time, as days and times in UTC.
    func ends(of limit: String, after start: String, count: Int) throws -> String {
        let periods = try #require(Quota(parsingLimit: "1/" + limit).periods)
        let first = Time.seconds(try Date(start + ":00Z", strategy: .iso8601).timeIntervalSince1970)
        return sequence(first: first, next: periods.end).dropFirst().prefix(count).map {
            String(Date(timeIntervalSince1970: $0.seconds).ISO8601Format().dropFirst(5).prefix(11))
        }.joined(separator: " ")
    }

    @Test(arguments: [
        ("d@America/Los_Angeles", "2026-03-07T12:00", "03-08T08:00 03-09T07:00 03-10T07:00"),
        ("d@America/Los_Angeles", "2026-10-31T12:00", "11-01T07:00 11-02T08:00"),
        ("h@America/Los_Angeles", "2026-11-01T07:30", "11-01T08:00 11-01T09:00 11-01T10:00"),
        ("30m@America/Los_Angeles", "2026-11-01T08:20", "11-01T08:30 11-01T09:00 11-01T09:30 11-01T10:00"),
        ("h@America/Los_Angeles", "2026-03-08T09:30", "03-08T10:00 03-08T11:00"),
        ("90m@America/Los_Angeles", "2026-11-01T07:00", "11-01T08:30 11-01T11:00"),
        ("2h@America/Los_Angeles", "2026-03-08T08:00", "03-08T10:00 03-08T11:00 03-08T13:00"),
        ("h@Australia/Lord_Howe", "2026-10-03T14:40", "10-03T15:30 10-03T16:00"),
        ("h@Asia/Kathmandu", "2026-01-01T00:00", "01-01T00:15 01-01T01:15"),
        ("d@America/Santiago", "2026-09-05T12:00", "09-06T04:00 09-07T03:00"),
        ("week@Europe/Berlin", "2026-12-25T10:00", "12-27T23:00 01-03T23:00"),
        ("month@UTC", "2027-12-31T23:59", "01-01T00:00 02-01T00:00 03-01T00:00"),
    ])
    func boundaries(limit: String, start: String, expected: String) throws {
        #expect(try ends(of: limit, after: start, count: expected.split(separator: " ").count) == expected)
    }

    @Test(arguments: [
        ("--limit 5/month", "5/month@UTC"), ("5/week", "5/7d"), ("--limit 5/7d@UTC", "divides a day"),
        ("--limit 5/7m@UTC", "divides a day"), ("--limit 5/31d@UTC", "divides a day"), ("--limit 2.5/s@UTC", "whole"),
        ("--limit 5/d@Mars/Olympus", "no time zone"), ("--limit 5/d@", "no time zone"), ("5/d@UTC", "--limit 5/d@UTC"),
        ("--limit 5/500ms@UTC --share x", "under a second"), ("9units/s --cost 1 --cost-field 1", "together"),
        ("--limit 9units/s --cost 10", "ever allows"),
    ])
    func refusals(options: String, words: String) {
        let failure = #expect(throws: Failure.self) { try invocation(options) }
        #expect(failure?.status == .usage && failure?.message.contains(words) == true, "\(failure?.message ?? "")")
    }

    @Test(arguments: ["1000/d@America/Los_Angeles", "5000000units/month@UTC", "9B/week@local", "3/5m@UTC"])
    func aLimitIsSpelledAsItWasTyped(limit: String) throws {
        #expect(try Quota(parsingLimit: limit).spelled == limit)
    }
}
