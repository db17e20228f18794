/// How many commands run at once, and what a failure leads to.
package struct JobRules {
    /// How often in a row a record may be throttled before it fails.
    static let mostThrottles = 10
    private static let longestRetryDelay = Duration.seconds(300)

    package var count = 1
    package var countPerKey: Int?
    /// The number of consecutive failed records after which no more commands start.
    package var haltsAfter: Int?
    package var retries = 0
    package var retryDelay = Duration.seconds(1)
    /// Whether pace backs off when a command reports that it was throttled.
    package var backsOff = false
    /// How long running commands may go on after a signal.
    package var grace = Duration.zero

    package init() {}

    /// Whether a throttled record must go before the records behind it, however often it is refused.
    var keepsStrictOrder: Bool { count == 1 || countPerKey == 1 }

    package func delay(afterFailure number: Int) -> Duration {
        min(retryDelay * (1 << min(number - 1, 40)), max(Self.longestRetryDelay, retryDelay))
    }
}
