import Flow
import Messages
import Pacing
import Platform
import Units

/// A job as its state describes it at one moment, for `pace ctl --state`. All times count from that moment.
package struct JobInspection {
    package let isRunning: Bool
    package let progress: JobProgress
    package let rules: SavedRules
    /// How long ago a run last wrote the state.
    package let age: Time

    /// Reads the state without changing it, and without keeping a run from starting.
    package init(at path: String) throws(Failure) {
        isRunning = try Self.isRunning(at: path)
        let stored = try StoredJob(peekingAt: path)
        var text = stored.text
        progress = text.progress ?? JobProgress(kind: .stream)
        if let ids = progress.ids { try IDFile(besideState: path).checkSize(for: ids.filed) }
        rules = text.takeSavedRules(at: .zero, present: .now())
        age = max(WallClock.now - .nanoseconds(stored.lastWritten), .zero)
    }

    package static func isRunning(at path: String) throws(Failure) -> Bool {
        try refuseUnlessPresent(path)
        return try naming("--state: \(path)") { try Journal.isLocked(path) }
    }

    /// How many records were read, and are not done, failed or lost.
    package var pendingCount: Int {
        if progress.kind == .stream, let ids = progress.ids { return ids.unsent.count }
        return progress.lastRead - (progress.reached - progress.owed.count) - progress.failed.count
    }

    package var bytes: (size: Int, left: Int)? { progress.extent?.bytes }

    package var setAsideCount: Int { progress.hasIDs ? 0 : progress.setAside.count }

    /// The records that have failed, in the order of the input. A record with an id stands where it last failed.
    package var failures: AnySequence<(position: Int, note: FailureNote?, isSetAside: Bool)> {
        if let ids = progress.ids {
            let failures = ids.failed.map { (position: $1.position, note: ids.notes[$0], isSetAside: false) }
            return AnySequence(failures.sorted { $0.position < $1.position })
        }
        let ranges = (progress.failed.ranges + progress.setAside.ranges).sorted { $0.lowerBound < $1.lowerBound }
        return AnySequence(
            ranges.joined().lazy.map { [progress] in
                ($0, progress.failureNotes[$0] ?? progress.setAsideNotes[$0], progress.setAside.contains($0))
            })
    }

    /// Forgets the holds of a job that is not running, and keeps everything else.
    package static func clearHolds(at path: String) throws(Failure) {
        try refuseUnlessPresent(path)
        let journal = try Journal.locking(path, on: VirtualClock())
        let stored = try StoredJob(in: journal, at: path)
        var text = stored.text
        let present = MachineClocks.now()
        var rules = text.takeSavedRules(at: .zero, present: present)
        guard let progress = text.progress, rules.histories.values.contains(where: { $0.hold != nil }) else { return }
        for key in rules.histories.keys { rules.histories[key]?.hold = nil }
        let summary = StateBlock(
            kind: progress.kind, entries: progress.entries, rules: RulesToSave(rules), now: .zero, present: present)
        try naming("--state: \(path)") {
            // The summary is appended too, in case the directory does not allow the file to be replaced.
            for file in stored.spool.files { try file.synchronize() }
            try journal.begin(with: summary, after: text.soundSize)
            try journal.close(summary: summary, after: [])
        }
        // The time of the file is the time of the last run, which the status of the job shows.
        journal.file.setModified(to: stored.lastWritten)
    }

    private static func refuseUnlessPresent(_ path: String) throws(Failure) {
        _ = try naming("--state: \(path)") { try FileStatus(path: path) }
        try StoredJob.refuseUnlessRegular(path)
    }
}
