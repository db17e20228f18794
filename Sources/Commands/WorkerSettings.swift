import Units

package struct WorkerSettings {
    /// How many workers run at once.
    let count: Int
    /// How many requests may be open at one worker.
    let share: Int
    /// The most bytes in one answer.
    let longestAnswer: Int
    /// How long a worker has to exit once its input has been closed.
    let timeToExit: Time
    let isBatched: Bool

    /// - Parameter openRequests: How many requests may be open at all workers together.
    package init(count: Int, openRequests: Int, longestAnswer: Int, grace: Time?, isBatched: Bool) {
        self.count = count
        share = (openRequests + count - 1) / count
        self.longestAnswer = longestAnswer
        timeToExit = max(grace ?? .seconds(10), Teardown.timeToEndUnasked)
        self.isBatched = isBatched
    }
}
