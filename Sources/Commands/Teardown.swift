import Platform
import Units

/// The steps by which a process is ended. The process is first asked to end, and is killed if it is still there a while
/// later.
struct Teardown {
    /// How long a process has between being asked to end and being killed.
    static let timeToEnd = Time.seconds(2)
    /// How long an interrupted process has to end by itself before it is sent SIGTERM.
    static let timeToEndUnasked = Time.milliseconds(100)
    /// How often pace checks whether processes are left in the group of a process that has ended.
    private static let survivorInterval = Time.milliseconds(20)

    let child: Children.Child
    private var terminateAt: Time?
    private var killAt: Time?
    private var wasSignalled = false
    private var hasEnded = false

    init(of child: Children.Child) {
        self.child = child
    }

    /// Whether the process has been asked to end.
    var hasAsked: Bool { killAt != nil }

    /// Plans to send SIGTERM no later than `time`.
    mutating func terminate(by time: Time) {
        if !hasAsked { terminateAt = min(terminateAt ?? time, time) }
    }

    /// Sends `signal`, or plans SIGTERM in a moment if `signal` is `nil`. After a second signal the process is killed.
    mutating func interrupt(by signal: Signal?, at now: Time) {
        guard let signal else {
            if !hasEnded { terminate(by: now + Self.timeToEndUnasked) }
            return
        }
        // A signal from the terminal has already reached a process that is in pace's own process group.
        if !signal.isFromTerminal || child.hasOwnGroup { send(signal) }
        terminateAt = nil
        killAt = exchange(&wasSignalled, with: true) ? now : killAt ?? now + Self.timeToEnd
    }

    func kill() { send(.kill) }

    mutating func noteEnd() {
        hasEnded = true
        terminateAt = nil
    }

    /// Sends the signal that is due, if any.
    /// - Returns: When to call again. For a process that has ended, `nil` means that nothing of its group is left to end.
    mutating func advance(at now: Time) -> Time? {
        if let time = terminateAt, time <= now {
            terminateAt = nil
            killAt = now + Self.timeToEnd
            send(.terminate)
        }
        if let time = killAt, time <= now {
            killAt = nil
            send(.kill)
        }
        guard hasEnded else { return terminateAt ?? killAt }
        guard let killAt, child.hasSurvivors else { return nil }
        return min(killAt, now + Self.survivorInterval)
    }

    private func send(_ signal: Signal) {
        guard !hasEnded || child.hasOwnGroup else { return }
        child.send(signal)
        // A stopped process does not act on the signal until it is continued.
        child.send(.continued)
    }
}
