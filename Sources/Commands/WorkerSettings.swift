import Units

package struct WorkerSettings {
    /// How many workers run at once.
    let count: Int
    /// How many requests may be open at all workers together.
    var openRequests: Int
    /// The most bytes in one answer.
    let longestAnswer: Int
    /// How long a worker has to exit once its input has been closed.
    let timeToExit: Time
    let isBatched: Bool

    package init(count: Int, openRequests: Int, longestAnswer: Int, grace: Time?, isBatched: Bool) {
        self.count = count
        self.openRequests = openRequests
        self.longestAnswer = longestAnswer
        timeToExit = max(grace ?? .seconds(10), Teardown.timeToEndUnasked)
        self.isBatched = isBatched
    }

    /// How many requests may be open at one worker.
    var share: Int { (openRequests + count - 1) / count }
}
