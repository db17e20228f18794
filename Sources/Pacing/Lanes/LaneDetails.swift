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

/// The errands that there are for a lane's records.
struct Load: Equatable {
    /// All errands, whether they are running or resting.
    var errands: Int32 = 0
    var running: Int32 = 0
    /// The resting errands that have been throttled, and so go before the lane's other records.
    var throttled: Int32 = 0
    /// The size of the records that rest without a slot.
    var bytesAside = 0

    static func += (one: inout Load, other: Load) {
        one.errands += other.errands
        one.running += other.running
        one.throttled += other.throttled
        one.bytesAside += other.bytesAside
    }

    static func - (one: Load, other: Load) -> Load {
        Load(
            errands: one.errands - other.errands, running: one.running - other.running,
            throttled: one.throttled - other.throttled, bytesAside: one.bytesAside - other.bytesAside)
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
