import Timing
import Units

/// Which of a lane's `heapIndices` belongs to which order.
enum LaneSlot {
    /// These two orders take two slots each.
    static let paced = 0
    static let passing = 2
    static let age = 4
    static let idle = 5
    static let spent = 6
    static let mark = 7
}

/// What commands there are for a lane's records. A write counts as a command that is running.
struct Load {
    /// The commands that are running, or resting until another attempt.
    var jobs: Int32 = 0
    var running: Int32 = 0
    /// The resting commands that have been throttled, and so go before the lane's other records.
    var throttled: Int32 = 0
    /// The size of the records that rest without a place among the jobs.
    var bytesAside = 0

    mutating func replace(_ old: Load, with new: Load) {
        jobs += new.jobs - old.jobs
        running += new.running - old.running
        throttled += new.throttled - old.throttled
        bytesAside += new.bytesAside - old.bytesAside
    }
}

/// The drops of one key that the output has not been told of.
struct UntoldDrops {
    var untold = 0
    /// Whether the agenda's tally lists the lane.
    var isInTally = false
}

/// The drops that were still untold when their key was forgotten.
struct ForgottenDrops {
    let lane: Lane
    let count: Int
}
