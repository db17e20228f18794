import Units

/// How many commands run at once, and what a failure leads to.
package struct CommandRules {
    package static let mostJobs = 1000

    package var count = 1
    package var countPerKey: Int?
    /// How many commands may run at once among all who share the name.
    package var sharedCount: Int?
    package var hasWorkers = false
    /// The number of consecutive failed records after which no more commands start.
    package var haltsAfter: Int?
    /// It is `Int.max` under --retry forever.
    package var retries = 0
    package var retryDelay = Time.seconds(1)
    /// Whether pace backs off when a command reports that it was throttled.
    package var backsOff = false
    /// Whether a throttled command also lowers the rate.
    package var adapts = false
    /// Whether the wait of the pace begins when an attempt has ended, instead of when the attempt has begun.
    package var restsAfterAttempts = false
    /// How long running commands may go on after a signal.
    package var grace = Time.zero

    package init() {}

    /// How often in a row a record may be throttled before it fails. Under --adapt the first ten refusals come quickly.
    var mostThrottles: Int { retriesForever ? .max : adapts ? 20 : 10 }

    var retriesForever: Bool { retries == .max }

    /// Whether a throttled record must go before the records behind it, however often it is refused.
    var keepsStrictOrder: Bool { count == 1 || countPerKey == 1 }
}
