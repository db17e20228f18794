import Messages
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
    /// Go so many doublings faster than was asked, in the pace and in a replay.
    case speed(doublings: Int)
    /// Drop what waits, and the backlog of a live input.
    case catchUp
}

/// The orders that are in force.
struct Steering {
    /// A backlog comes at once and in large reads, and is not skipped for longer than this.
    private static let backlog = (
        longestPause: Duration.milliseconds(50), leastSize: 2048, longestSkip: Duration.seconds(2)
    )

    /// The pace that was asked for, before any doubling.
    var pace: Pace?
    var doublings = 0
    var isPaused = false
    var isStopped = false
    /// How many records may go despite the pause and the pace.
    var steps = 0
    /// The position up to which records go despite the pause and the pace.
    var flushedPosition = 0

    /// The position up to which records are dropped.
    var skippedPosition = 0
    /// While a backlog is skipped: when that began, and when the last of it came.
    var skipping: (began: Duration, last: Duration)?

    var isHurrying: Bool { steps > 0 || flushedPosition > 0 }

    func hurries(_ position: Int) -> Bool {
        steps > 0 || position <= flushedPosition
    }

    mutating func skipIfBacklog(_ runs: [Run], at now: Duration) {
        guard let (began, last) = skipping.take(), now - last < Self.backlog.longestPause,
            let end = runs.last?.positions.upperBound
        else { return }
        skippedPosition = end - 1
        if runs.size >= Self.backlog.leastSize, now - began < Self.backlog.longestSkip { skipping = (began, now) }
    }

    mutating func noteTurn() {
        steps = max(steps - 1, 0)
    }
}

extension Pacer {
    /// - Parameter lastRead: The position of the last record that has been read.
    mutating func steer(_ order: Order, lastRead: Int, at now: Duration) throws(Failure) {
        switch order {
        case .set where store != nil, .flush where store != nil:
            throw .usage("set and flush do not work under --share, whose pace is not this process's alone")
        case .speed where store != nil:
            throw .usage("the speed cannot be changed under --share, whose pace is not this process's alone")
        case .speed(let doublings):
            steering.doublings = doublings
            timeline.changeSpeed(doublings: doublings, at: now)
            changePace(at: now)
        case .catchUp where isInputFinite || phase != .reading:
            throw .usage("l skips the backlog of a live input, and this input is not live; nothing was dropped")
        case .catchUp:
            while let (run, lane) = buffer.removeOldest() { steps.drop(run, from: lane, for: .intended) }
            (steering.skippedPosition, steering.skipping) = (lastRead, (now, now))
            timeline.restart()
        case .set(let pace):
            if plan.rules.burst > 1, let measure = plan.rules.pace?.quota.measure, pace.quota.measure != measure {
                throw .usage("set: --burst was given for a pace in \(measure); keep to that")
            }
            guard pace.quota.measure != .units || plan.labels.cost != nil else {
                throw .usage("set: a pace in units needs a run with --cost-field")
            }
            steering.pace = pace
            changePace(at: now)
        case .pause:
            steering.isPaused = true
        case .resume:
            (steering.isPaused, steering.steps) = (false, 0)
        case .step:
            guard steering.isPaused else { throw .usage("step works only during a pause; say pause first") }
            steering.steps += 1
        case .flush:
            steering.flushedPosition = lastRead
        case .stop:
            steering.isStopped = true
            end(.stopped)
        }
    }

    private mutating func changePace(at now: Duration) {
        if let pace = steering.pace { buffer.lanes.change(to: pace.doubled(times: steering.doublings)) }
        unhinderedSince = now
    }
}
