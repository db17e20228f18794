import Foundation
import Testing

@testable import Records
@testable import Resuming

/// When the records from a pipe go to the disk, on the virtual clock.
@Suite struct PipeKeeperTests {
    @Test(arguments: [(9, false), (11, true)])
    func recordsReachTheDiskOnlyIfTheyWaitLongerThanAMoment(milliseconds: Int, areKept: Bool) throws {
        let files = FileManager.default
        let folder = files.temporaryDirectory.appending(path: "pace-\(UUID())").path
        try files.createDirectory(atPath: folder, withIntermediateDirectories: false)
        defer { try? files.removeItem(atPath: folder) }
        let scheduler = VirtualScheduler()
        let keeper = try PipeKeeper(besideState: folder + "/s", kind: .followed, on: scheduler)
        var progress = JobProgress(kind: .followed)
        var records = parcels(lines(1...2000))
        records[0].position = 1
        progress.apply(.reached(2000, digest: 0))
        progress.apply(.owed(1..<2001, digests: []))
        var isSafe = false
        keeper.take(records, urgency: .afterShortWait) { isSafe = true }
        // The run waits for its reader now and again, and the records are done at the end.
        for time in 0...milliseconds { scheduler.at(ms(time)) { _ = keeper.keep(on: .wait, by: progress) } }
        scheduler.run()
        #expect(isSafe == areKept)
        progress.apply(.done(1..<2001))
        _ = keeper.keep(on: .wait, by: progress)
        #expect(isSafe)
        #expect(try files.contentsOfDirectory(atPath: folder).contains { $0.contains("records") } == areKept)
    }
}
