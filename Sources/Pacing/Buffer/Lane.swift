import Timing
import Units

/// The waiting records of one key, and that key's rules. A stream without keys has one lane.
///
/// Only `Lanes` can change a lane. Everyone else names it by its `LaneID`, and may look at it.
struct Lane: ~Copyable {
    let key: Text
    var schedule: Schedule
    /// No record can go before this, however small.
    var opening = Time.distantPast
    /// While the lane is checked out to a release, the index of its share in that release.
    var indexInDraft: Int32?
    var mayPinBlocks = false
    var load = Load()
    var queue = ParcelQueue()
    /// The records that match --pass. They keep to the lane's limits and holds, but not to its pace.
    var passing = ParcelQueue()
    /// The first record of the queue, if there is one.
    var first = (cost: Cost.nothing, position: 0, arrival: Time.zero)
    /// When the lane's rules let that record go.
    var due = Time.distantPast
    /// How many leading records the gate has allowed. They wait only for a slot, and are no overflow.
    var allowed = 0
    /// For a debounce: the first and the latest arrival that have not had their quiet time.
    var arrivals = (first: Time.zero, latest: Time.zero)
    /// For a debounce: how many leading records have had their quiet time.
    var quieted = 0
    /// The drops that the output has not been told of.
    var untoldDrops = 0

    var isIdle: Bool { queue.isEmpty && passing.isEmpty && load.errands == 0 && indexInDraft == nil }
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
