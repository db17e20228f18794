/// Holds the latest record back until arrivals have stopped.
package struct Debounce: Equatable, Sendable {
    package var quiet: Duration
    /// The longest that a steady stream of arrivals can postpone the release.
    package var longestWait: Duration?

    package init(quiet: Duration, longestWait: Duration? = nil) {
        self.quiet = quiet
        self.longestWait = longestWait
    }

    /// - Parameter first: The first arrival since the last release.
    package func due(first: Duration, latest: Duration) -> Duration {
        min(latest + quiet, longestWait.map { first + $0 } ?? latest + quiet)
    }
}
