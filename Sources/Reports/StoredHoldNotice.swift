import Messages
import Pacing
import Units

/// Tells the user once that the run waits for a hold which an earlier run has left, and how to lift it.
package final class StoredHoldNotice: WaitObserver {
    /// The cause of each stored hold, by the time at which the hold ends.
    private var causes: [Time: String?]
    private let path: String
    private let console: any Messenger

    /// Returns `nil` if the state at `path` has no hold.
    package init?(_ saved: SavedRules, in path: String, console: any Messenger) {
        causes = Dictionary(saved.histories.values.compactMap(\.hold).map { ($0.until, $0.cause) }) { first, _ in first
        }
        self.path = path
        self.console = console
        if causes.isEmpty { return nil }
    }

    package func observe(_ wait: WakeUpPlan, of pacer: borrowing Pacer, at now: Time) -> Time? {
        guard case .hold(let until) = wait.cause, let cause = causes[until] else { return nil }
        causes = [:]
        console.notice(
            "waiting \((until - now).rough) for a hold from an earlier run\(cause.map { " (\($0))" } ?? ""); "
                + "if the hold is a mistake, run 'pace ctl --state \(path) clear-holds'")
        return nil
    }
}
