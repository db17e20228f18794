import Messages
import Timing

/// What a running pacer can be told to do.
package enum Order: Equatable, Sendable {
    case set(Pace)
    case pause
    case resume
    case step
    case flush
    case stop
}

/// The orders that are in force.
struct Steering {
    var isPaused = false
    var isStopped = false
    /// How many records may go despite the pause and the pace.
    var steps = 0
    /// The position up to which records go despite the pause and the pace.
    var flushedPosition = 0

    var isHurrying: Bool { steps > 0 || flushedPosition > 0 }

    func hurries(_ position: Int) -> Bool {
        steps > 0 || position <= flushedPosition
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
        case .set(let pace):
            if plan.rules.burst > 1, let measure = plan.rules.pace?.quota.measure, pace.quota.measure != measure {
                throw .usage("set: --burst was given for a pace in \(measure); keep to that")
            }
            guard pace.quota.measure != .units || plan.labels.cost != nil else {
                throw .usage("set: a pace in units needs a run with --cost-field")
            }
            buffer.lanes.change(to: pace)
            unhinderedSince = now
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
}
