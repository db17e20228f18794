import Messages
import Units

/// Rides out a time in which a store cannot be reached, and tells the user when that time begins and ends.
struct Outage {
    static let retryInterval = Time.milliseconds(250)

    /// How long an outage may last.
    private let patience: Time
    private let console: any Messenger
    private var start: Time?

    init(patience: Time, console: any Messenger) {
        self.patience = patience
        self.console = console
    }

    /// - Throws: Why the store is not to be asked again.
    mutating func endure(_ error: StoreError, at now: Time) throws(Failure) {
        guard error.isPassing, now - (start ?? now) < patience else {
            throw Failure(error.reason + (start == nil ? "" : "; giving up"))
        }
        guard start == nil else { return }
        start = now
        console.notice(
            "\(error.reason); nothing is released without the store; trying again for up to \(patience.spelled)")
    }

    mutating func noteAnswer(from store: String) {
        if start.take() != nil { console.notice("\(store) answers again") }
    }
}
