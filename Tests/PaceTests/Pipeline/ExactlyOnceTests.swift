import Foundation
import Testing
import Units

@testable import Pacing

/// A job in every mode ends early and is run again, with the real state, keeper and file on the virtual clock.
@Suite struct ExactlyOnceTests {
    enum End: CaseIterable { case signal, kill }

    let files = FileManager.default

    func makeRig(_ mode: ModeTests.Mode, in folder: String) throws -> Rig {
        let rig = try Rig("-pq \(mode.options) --state \(folder)/s --output \(folder)/out --grace 0 -j 3 -k -x 0")
        rig.launcher.duration = { $0.contains("#0") ? s(30) : ms(700) }
        rig.put(ModeTests.records.map { $0 + "\n" }.joined())
        rig.close()
        return rig
    }

    /// Runs the job until it ends at `time`.
    func run(_ mode: ModeTests.Mode, in folder: String, until time: Time, _ end: End) throws {
        let rig = try makeRig(mode, in: folder)
        if end == .signal { rig.scheduler.at(time, rig.interrupt) }
        rig.scheduler.run(until: end == .kill ? time : s(3600))
        // The rig keeps its lock, so the next run gets a copy of the state.
        try files.copyItem(atPath: folder + "/s", toPath: folder + "/copy")
        try files.removeItem(atPath: folder + "/s")
        try files.moveItem(atPath: folder + "/copy", toPath: folder + "/s")
    }

    @Test(arguments: ModeTests.modes.filter { !$0.drops }, End.allCases)
    func eachResultIsInTheFileOnceAndInOrder(mode: ModeTests.Mode, end: End) throws {
        let folder = files.temporaryDirectory.appending(path: "pace-\(UUID())").path
        try files.createDirectory(atPath: folder, withIntermediateDirectories: false)
        defer { try? files.removeItem(atPath: folder) }
        for time in [ms(2750), ms(6500)] { try run(mode, in: folder, until: time, end) }
        let last = try makeRig(mode, in: folder)
        last.scheduler.run(until: s(3600))
        #expect(last.reason == .finished && (1..<ModeTests.records.count).contains(last.ledger.counts.released))
        let results = try String(contentsOfFile: folder + "/out", encoding: .utf8).split(separator: "\n").map(
            String.init)
        // The result of a batch stands at the place of its first record, and under --id kept results go first.
        #expect((mode.options.contains(/--batch|--id/) ? results.sorted() : results) == ModeTests.records)
    }
}
