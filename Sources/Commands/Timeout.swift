import Platform

/// The time that a command has left. The time does not count down while the command's output is blocked because the
/// reader of pace's output is slow.
struct Timeout {
    let length: Duration
    private let sharesOutput: Bool
    private var left: Duration
    private var lastCheck: Duration

    /// - Parameter sharesOutput: Whether the command writes straight to standard output.
    init(_ length: Duration, sharesOutput: Bool, at now: Duration) {
        self.length = length
        self.sharesOutput = sharesOutput
        left = length
        lastCheck = now
    }

    /// When to call `isUp` next. No event tells that a command is blocked in a write, so pace checks at intervals.
    var nextLook: Duration { lastCheck + min(left, max(length / 16, .milliseconds(10))) }

    /// Deducts the time since the last check unless the output is blocked, and returns whether no time is left.
    mutating func isUp(at now: Duration, outputs: [CommandOutput]) -> Bool {
        let isHeldBack =
            outputs.contains(where: \.isHeldBack)
            || sharesOutput && !Descriptor.standardOutput.wait(until: .writable, for: .zero)
        if !isHeldBack { left -= now - lastCheck }
        lastCheck = now
        return left <= .zero
    }
}
