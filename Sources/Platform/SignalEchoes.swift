import Units

/// Tells a second request to end from an echo of the first. timeout(1), for one, signals its child and then the whole
/// process group.
struct SignalEchoes {
    private static let longestEcho = Time.milliseconds(250)

    private var latest: [Int32: Time] = [:]

    mutating func isNew(_ signal: Signal, at now: Time) -> Bool {
        guard Signal.endings.contains(Signal(signal.number)) else { return true }
        if let time = latest[signal.number], now - time < Self.longestEcho { return false }
        latest[signal.number] = now
        return true
    }
}
