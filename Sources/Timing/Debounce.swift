import Units

/// Holds the latest record back until arrivals have stopped.
package struct Debounce: Equatable, Sendable {
    package var quiet: Time
    /// The longest that a steady stream of arrivals can postpone the release.
    package var longestWait: Time?

    package init(quiet: Time, longestWait: Time? = nil) {
        self.quiet = quiet
        self.longestWait = longestWait
    }

    /// - Parameter first: The first arrival since the last release.
    package func due(first: Time, latest: Time) -> Time {
        min(latest + quiet, longestWait.map { first + $0 } ?? latest + quiet)
    }
}
