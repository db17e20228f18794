import Foundation
import Testing

@testable import Input

@Suite struct DirectoryCacheTests {
    @Test func aSecondChangeWithinOneTickOfTheFileClockIsSeen() throws {
        let files = FileManager.default
        let directory = NSTemporaryDirectory() + "/pace-" + UUID().uuidString
        try files.createDirectory(atPath: directory, withIntermediateDirectories: false)
        defer { try? files.removeItem(atPath: directory) }

        // A busy machine may take longer than a tick to list the directory, and the attempt is then repeated.
        var cache: DirectoryCache
        var tick: Date
        repeat {
            cache = DirectoryCache()
            tick = Date()
            try files.setAttributes([.modificationDate: tick], ofItemAtPath: directory)
            _ = try cache.listing(of: directory)
        } while Date().timeIntervalSince(tick) > 0.005
        try Data().write(to: URL(filePath: directory + "/log.1"))
        try files.setAttributes([.modificationDate: tick], ofItemAtPath: directory)

        #expect(try cache.listing(of: directory).rotations(of: "log").map(\.path) == [directory + "/log.1"])
    }
}
