import Records
import Timing

/// What a running pacer can be told to do.
package enum Order: Equatable, Sendable {
    case set(Pace)
    case pause
    case resume
    case step
    case flush
    case stop
    /// Double the speed that was asked for this many times, in the pace and in a replay.
    case speed(doublings: Int)
    /// Drop what waits, and the backlog of a live input.
    case catchUp
}

/// The orders that are in force.
struct Steering {
    /// A backlog is known by coming at once and in large reads. It is skipped for no longer than `longestSkip`.
    private static let backlog = (
        longestPause: Duration.milliseconds(50), leastSize: 2048, longestSkip: Duration.seconds(2)
    )

    private let burst: Int
    private let hasCosts: Bool
    private let isShared: Bool
    private let copiesBytes: Bool
    /// The pace that was asked for, before any doubling.
    private var askedPace: Pace?
    private(set) var doublings = 0
    private(set) var orders = Orders()
    /// While a backlog is skipped: when the skipping began, and when the last read came.
    private var skipping: (began: Duration, last: Duration)?

    init(pace: Pace?, burst: Int, hasCosts: Bool, isShared: Bool, copiesBytes: Bool = false) {
        askedPace = pace
        self.burst = burst
        self.hasCosts = hasCosts
        self.isShared = isShared
        self.copiesBytes = copiesBytes
    }

    var pace: Pace? { askedPace?.doubled(times: doublings) }

    /// Why an order cannot be obeyed, if it cannot.
    func objection(to order: Order, isInputLive: Bool) -> String? {
        switch order {
        case .set where isShared, .flush where isShared:
            return "set and flush do not work under --share, because other processes use the same pace"
        case .speed where isShared:
            return "the speed cannot be changed under --share, because other processes use the same pace"
        case .set(let pace) where copiesBytes && pace.quota.measure != .bytes && pace != .interval(.zero):
            return "set: this run copies bytes, so its pace is a rate in bytes, as in: set 1MB/s"
        case .set(let pace):
            if burst > 1, let measure = askedPace?.quota.measure, pace.quota.measure != measure {
                return "set: --burst was given for a pace in \(measure), so the new pace must be in \(measure) too"
            }
            return pace.quota.measure == .units && !hasCosts
                ? "set: a pace in units works only if pace was started with --cost-field" : nil
        case .step where !orders.isPaused:
            return "step works only during a pause; send 'pause' first"
        case .catchUp where !isInputLive:
            return "the l key works only on live input, such as an open pipe or a followed file; nothing was dropped"
        case .pause, .resume, .step, .flush, .stop, .speed, .catchUp:
            return nil
        }
    }

    /// - Parameter lastRead: The position of the last record that has been read.
    mutating func obey(_ order: Order, lastRead: Int, at now: Duration) {
        switch order {
        case .set(let pace): askedPace = pace
        case .speed(let doublings): self.doublings = doublings
        case .pause: orders.isPaused = true
        case .resume:
            orders.isPaused = false
            orders.steps = 0
        case .step: orders.steps += 1
        case .flush: orders.flushedPosition = lastRead
        case .catchUp:
            orders.skippedPosition = lastRead
            skipping = (now, now)
        case .stop: break
        }
    }

    /// Has the records of a read skipped too, if they continue a backlog that is being skipped.
    mutating func noteRead(_ runs: [Run], at now: Duration) {
        guard let (began, last) = skipping.take(), now - last < Self.backlog.longestPause,
            let end = runs.last?.positions.upperBound
        else { return }
        orders.skippedPosition = end - 1
        if runs.size >= Self.backlog.leastSize, now - began < Self.backlog.longestSkip { skipping = (began, now) }
    }

    mutating func noteTurn() {
        orders.steps = max(orders.steps - 1, 0)
    }
}
