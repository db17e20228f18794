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

    private(set) var counts = Counts()
    /// The number of input bytes up to the end of the last record released.
    private(set) var releasedOffset = 0
    /// Is given every record that will not be released.
    var keepUndelivered: ((Run) -> Void)?

    init(on scheduler: any Scheduler, console: Console) {
        self.scheduler = scheduler
        self.console = console
    }

    func read(_ run: Run) {
        counts.read += run.count
    }

    func release(_ runs: [Run], at time: Duration) {
        for run in runs {
            counts.released += run.count
            releasedOffset = max(releasedOffset, run.offset + run.size)
        }
    }

    func lose(_ runs: [Run], _ loss: Loss) {
        let count = runs.recordCount
        if loss == .unsent { counts.unsent += count } else { counts.dropped += count }
        if loss == .overflow { overflowed += count }
        if loss == .age { aged += count }
        if loss == .overflow || loss == .age { noticeDrops(loss) }
        if let keepUndelivered { runs.forEach(keepUndelivered) }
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
