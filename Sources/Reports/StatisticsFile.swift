import Flow
import Messages
import Platform
import Units

/// Keeps the statistics in a file, which is replaced at most once a second while they change.
package final class StatisticsFile {
    private let path: String
    private let scheduler: any Scheduler
    private let console: Console
    private let statistics: () -> Statistics
    private var lastWrite = Time.zero
    private var isWriteDue = false
    private var hasFailed = false
    private lazy var alarm: any Alarm = scheduler.makeAlarm(.relaxed, for: self) { $0.update() }

    package init(path: String, on scheduler: any Scheduler, console: Console, statistics: @escaping () -> Statistics)
        throws(Failure)
    {
        self.path = path
        self.scheduler = scheduler
        self.console = console
        self.statistics = statistics
        if let status = try? FileStatus(path: path), status.kind != .regular {
            throw Failure("--stats-file: \(path) is not a regular file, so it cannot be replaced; name one that is")
        }
        try write()
    }

    package func noteChange() {
        if !isWriteDue { alarm.set(for: lastWrite + .seconds(1)) }
        isWriteDue = true
    }

    /// A failure is reported once, and does not stop the records.
    package func update() {
        do {
            try write()
        } catch {
            if !hasFailed { console.report(error) }
            hasFailed = true
        }
    }

    private func write() throws(Failure) {
        lastWrite = scheduler.now
        isWriteDue = false
        try naming("--stats-file: \(path)") { try FileSystem.replace(path, with: statistics().json) }
    }
}
