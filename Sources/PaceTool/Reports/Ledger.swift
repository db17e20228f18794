import Flow
import Records

/// Accounts for every record that was read, and tells the user of those that are dropped.
final class Ledger {
    struct Counts: Equatable {
        var read = 0
        var released = 0
        var dropped = 0
        var failed = 0
        var unsent = 0

        var waiting: Int { read - released - dropped - failed - unsent }
    }

    private static let noticeInterval = Duration.seconds(10)

    private let scheduler: any Scheduler
    private let console: Console
    private var overflowed = 0
    private var aged = 0
    private var lastNotice: Duration?
    private var firstRelease: (time: Duration, count: Int)?

    private(set) var counts = Counts()
    private(set) var bytesRead = 0
    /// The bytes of all records that wait no longer.
    private(set) var bytesSettled = 0
    private(set) var waits = WaitHistogram()
    private(set) var lastRelease = Duration.zero
    var onChange: (() -> Void)?
    /// Is given every record that will not be released.
    var keepUndelivered: ((Run) -> Void)?

    init(on scheduler: any Scheduler, console: Console) {
        self.scheduler = scheduler
        self.console = console
    }

    /// Records a second, from the first release to the last or, if all went at once, over the whole run.
    var rate: Double {
        guard let first = firstRelease else { return 0 }
        guard lastRelease > first.time else {
            return first.count > 1 ? Double(first.count) / max(scheduler.now.seconds, 1e-6) : 0
        }
        return Double(counts.released - first.count) / (lastRelease - first.time).seconds
    }

    func read(_ run: Run) {
        counts.read += run.count
        bytesRead += run.size
        onChange?()
    }

    func release(_ runs: [Run], at time: Duration) {
        for run in runs {
            counts.released += run.count
            bytesSettled += run.size
            waits.add(time - run.arrival, times: run.count)
            lastRelease = max(lastRelease, time)
        }
        if firstRelease == nil, !runs.isEmpty { firstRelease = (time, counts.released) }
        onChange?()
    }

    func lose(_ runs: [Run], _ loss: Loss) {
        let count = runs.recordCount
        switch loss {
        case .overflow, .age, .intended: counts.dropped += count
        case .failed: counts.failed += count
        case .unsent: counts.unsent += count
        }
        if loss == .overflow { overflowed += count }
        if loss == .age { aged += count }
        if loss == .overflow || loss == .age { noticeDrops(loss) }
        if let keepUndelivered { runs.forEach(keepUndelivered) }
        bytesSettled += runs.size
        onChange?()
    }

    func noticeTotalOfDrops() {
        if overflowed + aged > 0 { console.notice("dropped \(drops) in all") }
    }

    private var drops: String {
        let causes = overflowed > 0 && aged > 0 ? " (\(overflowed) for a full buffer, \(aged) for their age)" : ""
        return (overflowed + aged).counting("record") + causes
    }

    private func noticeDrops(_ loss: Loss) {
        let now = scheduler.now
        if let lastNotice {
            guard now - lastNotice >= Self.noticeInterval else { return }
            console.notice("dropped \(drops) so far")
        } else {
            console.notice(
                "dropping records \(loss == .age ? "that waited longer than --max-age" : "because the buffer is full")")
        }
        lastNotice = now
    }
}
