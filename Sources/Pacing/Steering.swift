import Records
import Timing
import Units

/// What a running pacer can be told to do.
package enum Order: Equatable, Sendable {
    case set(Pace)
    /// The timetable has reached an entry with this pace.
    case timetable(Pace)
    /// The timetable has reached an entry that is off, and expects the next pace at this time.
    case off(until: Time)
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
        longestPause: Time.milliseconds(50), leastSize: 2048, longestSkip: Time.seconds(2)
    )

    private let burst: Int
    private let hasCosts: Bool
    private let isShared: Bool
    private let copiesBytes: Bool
    /// The pace that was asked for, before any doubling.
    private var askedPace: Pace?
    private(set) var doublings = 0
    private(set) var orders = Orders()
    /// The ramp, until a fixed pace takes its place. Its clock runs from the first turn on, except during a pause.
    private(set) var ramp: Ramp?
    private(set) var followsTimetable: Bool
    /// While the timetable is off, the time of its next pace.
    private(set) var offUntil: Time?
    private var isPausedByUser = false
    private var hasHadTurn = false
    /// While a backlog is skipped: when the skipping began, and when the last read came.
    private var skipping: (began: Time, last: Time)?

    init(
        pace: Pace?, ramp: Ramp? = nil, followsTimetable: Bool = false, burst: Int, hasCosts: Bool, isShared: Bool,
        copiesBytes: Bool = false
    ) {
        askedPace = pace
        self.ramp = ramp
        self.followsTimetable = followsTimetable
        self.burst = burst
        self.hasCosts = hasCosts
        self.isShared = isShared
        self.copiesBytes = copiesBytes
    }

    var pace: Pace? { askedPace?.doubled(times: doublings) }

    /// When the run is to stop by itself, because its pace has slowed to nothing.
    var stopTime: Time? { ramp?.end }

    /// Why an order cannot be obeyed, if it cannot.
    func objection(to order: Order, isInputLive: Bool) -> String? {
        switch order {
        case .set where isShared, .flush where isShared:
            return "set and flush do not work under --share, because other processes use the same pace"
        case .speed where isShared:
            return "the speed cannot be changed under --share, because other processes use the same pace"
        case .speed where ramp != nil:
            return "the speed cannot be changed during --ramp; 'pace ctl PATH set' can replace the ramp with a pace"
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
        case .timetable, .off, .pause, .resume, .step, .flush, .stop, .speed, .catchUp:
            return nil
        }
    }

    /// - Parameter lastRead: The position of the last record that has been read.
    mutating func obey(_ order: Order, lastRead: Int, at now: Time) {
        switch order {
        case .set(let pace):
            askedPace = pace
            ramp = nil
            followsTimetable = false
            offUntil = nil
        case .timetable(let pace):
            askedPace = pace
            offUntil = nil
        case .off(let until): offUntil = until
        case .speed(let doublings): self.doublings = doublings
        case .pause: isPausedByUser = true
        case .resume: isPausedByUser = false
        case .step: orders.steps += 1
        case .flush: orders.flushedPosition = lastRead
        case .catchUp:
            orders.skippedPosition = lastRead
            skipping = (now, now)
        case .stop: break
        }
        orders.isPaused = isPausedByUser || offUntil != nil
        if !orders.isPaused { orders.steps = 0 }
    }

    /// Has the records of a read skipped too, if they continue a backlog that is being skipped.
    mutating func noteRead(_ parcels: [Parcel], at now: Time) {
        guard let (began, last) = skipping.take(), now - last < Self.backlog.longestPause,
            let end = parcels.last?.positions.upperBound
        else { return }
        orders.skippedPosition = end - 1
        if parcels.size >= Self.backlog.leastSize, now - began < Self.backlog.longestSkip { skipping = (began, now) }
    }

    mutating func noteTurn() {
        orders.steps = max(orders.steps - 1, 0)
        hasHadTurn = true
    }

    /// Starts or stops the clock of the ramp if that is due, and returns the ramp if it has changed.
    mutating func updateRamp(at now: Time) -> Ramp? {
        let shouldRun = hasHadTurn && !orders.isPaused
        guard let old = ramp, old.isRunning != shouldRun else { return nil }
        ramp = old.running(shouldRun, from: now)
        return ramp
    }
}
