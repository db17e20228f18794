import Platform
import Units

/// The time that a command has left. The time does not count down while the command's output is blocked because the
/// reader of pace's output is slow.
struct Timeout {
    let length: Time
    private let sharesOutput: Bool
    private var left: Time
    private var lastCheck: Time

    /// - Parameter sharesOutput: Whether the command writes straight to standard output.
    init(_ length: Time, sharesOutput: Bool, at now: Time) {
        self.length = length
        self.sharesOutput = sharesOutput
        left = length
        lastCheck = now
    }

    /// When to call `isUp` next. No event tells that a command is blocked in a write, so pace checks at intervals.
    var nextLook: Time { lastCheck + min(left, max(length / 16, .milliseconds(10))) }

    /// Deducts the time since the last check unless the output is blocked, and returns whether no time is left.
    mutating func isUp(at now: Time, outputs: [CommandOutput]) -> Bool {
        let isHeldBack =
            outputs.contains(where: \.isHeldBack)
            || sharesOutput && !Descriptor.standardOutput.wait(until: .writable, for: .zero)
        if !isHeldBack { left -= now - lastCheck }
        lastCheck = now
        return left <= .zero
    }
}
