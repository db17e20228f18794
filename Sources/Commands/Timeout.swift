import Platform

/// The time that a command has left. It stands still while pace's own reader holds the command's output back.
struct Timeout {
    let length: Duration
    private let sharesOutput: Bool
    private var left: Duration
    private var lastLook: Duration

    /// - Parameter sharesOutput: Whether the command writes straight to standard output.
    init(_ length: Duration, sharesOutput: Bool, at now: Duration) {
        (self.length, self.sharesOutput, left, lastLook) = (length, sharesOutput, length, now)
    }

    /// Nothing tells when a command blocks in a write, so that is looked at now and then.
    var nextLook: Duration { lastLook + min(left, max(length / 16, .milliseconds(10))) }

    /// Counts the time since the last look, and says whether it is up.
    mutating func isUp(at now: Duration, outputs: [CommandOutput]) -> Bool {
        let isHeldBack =
            outputs.contains(where: \.isHeldBack)
            || sharesOutput && !Descriptor.standardOutput.wait(until: .writable, for: .zero)
        if !isHeldBack { left -= now - lastLook }
        lastLook = now
        return left <= .zero
    }
}
