import Foundation
import Messages
import Testing

@testable import Input

/// Looking at the rotations of a log while the directory changes.
@Suite final class RotationSearchTests {
    let files = FileManager.default
    let directory = NSTemporaryDirectory() + "/pace-" + UUID().uuidString

    init() throws {
        try files.createDirectory(atPath: directory, withIntermediateDirectories: false)
    }

    deinit {
        try? files.removeItem(atPath: directory)
    }

    func create(_ name: String) {
        #expect(files.createFile(atPath: directory + "/" + name, contents: nil))
    }

    @Test func aSecondChangeWithinOneTickOfTheFileClockIsSeen() throws {
        // A busy machine may take longer than a tick to list the directory, and the attempt is then repeated.
        var cache: DirectoryCache
        var tick: Date
        repeat {
            cache = DirectoryCache()
            tick = Date()
            try files.setAttributes([.modificationDate: tick], ofItemAtPath: directory)
            _ = try cache.listing(of: directory)
        } while Date().timeIntervalSince(tick) > 0.005
        create("log.1")
        try files.setAttributes([.modificationDate: tick], ofItemAtPath: directory)

        #expect(try cache.listing(of: directory).rotations(of: "log").map(\.path) == [directory + "/log.1"])
    }

    @Test func aLogThatIsRotatedDuringEverySearchIsGivenUp() {
        var searches = 0
        let failure = #expect(throws: Failure.self) {
            try Rotations.examine(directory + "/log", in: DirectoryCache()) { _ in
                searches += 1
                create("log.\(searches)")
            }
        }
        #expect(searches == 20)
        #expect(failure?.message == "the log is rotated faster than its files can be opened")
    }
}
