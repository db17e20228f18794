import Records
import Timing

/// How much an output can take, which the gate has to keep to.
package struct OutputLimits {
    /// The most that one release should carry. One record always goes.
    package var room: Cost
    /// The most that one batch can carry.
    package var batch: Cost
    /// No batch has records on both sides of one of these positions, which are in ascending order.
    package var batchBoundaries: [Int] = []
    /// The most releases that can be under way at once.
    package var slots: Int
    /// Whether a release lasts until its reader has taken it.
    package var waitsForReader = false
    /// Says why a record cannot be delivered at all, if so.
    package var objection: ((Record) -> String?)?

    package init(
        room: Cost = .oneRecord, batch: Cost = .unlimited, slots: Int = 1, objection: ((Record) -> String?)? = nil
    ) {
        self.room = room
        self.batch = batch
        self.slots = slots
        self.objection = objection
    }
}
