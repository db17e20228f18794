import Units

/// How many commands have started, and how long they took.
package struct AttemptTally {
    package private(set) var count = 0
    package private(set) var durations = TimeHistogram()
    private var starts: ClosedRange<Time>?

    /// The time from the first start to the last.
    package var span: Time { starts.map { $0.upperBound - $0.lowerBound } ?? .zero }
    /// Starts per second, measured over `span`.
    package var rate: Double { count > 1 ? Double(count - 1) / max(span.seconds, 1e-6) : 0 }

    mutating func noteStart(at time: Time) {
        count += 1
        starts = (starts?.lowerBound ?? time)...max(starts?.upperBound ?? time, time)
    }

    mutating func note(_ outcome: Outcome, after duration: Time) {
        switch outcome {
        case .attempted, .delivered: durations.add(duration, times: 1)
        // A worker has never read the request, so nothing was attempted.
        case .comeBack: count -= 1
        case .cutShort, .impossible: break
        }
    }
}
