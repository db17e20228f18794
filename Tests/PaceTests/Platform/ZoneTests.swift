import Testing

@testable import Platform
@testable import Units

@Suite struct ZoneTests {
    /// Every hour around the changes of one year, and a moment of each week far beyond the last change in any file.
    static let times =
        Array(stride(from: 1_772_000_000 / 1800 * 1800, to: 1_776_000_000, by: 1800))
        + Array(stride(from: 1_790_000_000 / 1800 * 1800, to: 1_794_000_000, by: 1800))
        + Array(stride(from: 4_000_000_000, to: 4_070_000_000, by: 600_000))

    @Test(arguments: [
        "America/Los_Angeles", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca",
        "America/Nuuk", "America/Santiago", "CET-1CEST,M3.5.0,M10.5.0/3", "<+0330>-3:30<+0430>,J79/24,J263/24",
        "AAA3BBB,70,290/-1", "EST5",
    ])
    func offsetsAreThoseOfLibc(name: String) async throws {
        let zone = try #require(Zone.stored(as: name))
        let times = Self.times.map(String.init).joined(separator: " ")
        let run = try await sh(
            "echo \(times) | TZ='\(name)' perl -MTime::Local=timegm_posix -lane 'print timegm_posix(localtime $_) - $_ for @F'"
        )
        #expect(run.lines.map { Int($0) } == Self.times.map(zone.offset))
    }

    @Test(arguments: [
        "", "America", "Mars/Olympus", "../zoneinfo/UTC", "/etc/localtime", "zone.tab", "right/UTC", "EST5,M3",
    ])
    func onlyAZoneIsAZone(name: String) {
        #expect(Zone.stored(as: name) == nil)
    }

    @Test func aFileThatIsCutShortIsRefused() throws {
        let file = try Descriptor(path: "/usr/share/zoneinfo/Europe/Berlin", .read).read(upTo: 1 << 16) ?? []
        #expect(Zone(name: "x", file: file) != nil)
        #expect((0..<file.count - 40).allSatisfy { Zone(name: "x", file: Array(file[..<$0])) == nil })
    }
}
