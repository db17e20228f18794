import Records

/// How much may wait, and what happens to the rest.
package struct Capacity: Equatable, Sendable {
    package var records: Int
    /// One record fits whatever its size.
    package var bytes: Int
    package var overflow: Overflow

    package init(records: Int, bytes: Int, overflow: Overflow) {
        self.records = records
        self.bytes = bytes
        self.overflow = overflow
    }
}

package enum Overflow: String, CaseIterable, Sendable {
    case block
    case dropOldest = "drop-oldest"
    case dropNewest = "drop-newest"
    case fail
}

/// Where a buffer's records wait. A backlog decides which of them goes next, and which are too many.
///
/// It takes whatever it is given, because a record that can leave at once needs no room. The buffer asks for the
/// excess only when its subscriber has had the chance.
package protocol Backlog: AnyObject {
    var capacity: Capacity { get }
    /// The number of records.
    var count: Int { get }
    /// The record that has waited longest.
    var oldest: Offer? { get }
    /// What to ask for while the subscriber asks for nothing.
    var room: Demand { get }
    /// What to ask for before `demand` is answered.
    func shortfall(of demand: Demand) -> Demand

    /// Returns the records that the new ones take the place of.
    func append(_ run: Run) -> [Run]
    /// No more records will come. It throws if those that came were not acceptable.
    func close() throws

    func next(at now: Duration) throws -> Readiness
    /// Removes ready records, beginning with the one that `next` offered.
    func remove(_ demand: Demand, at now: Duration) -> [Run]
    /// Removes the oldest record, and perhaps others that arrived with it.
    func removeOldest() -> [Run]
    /// Removes what the overflow policy does not let stay, and settles the rest in for a wait.
    func removeExcess() -> [Run]
}

package enum Readiness {
    case ready(Offer)
    /// Nothing may go before this time, unless more records come. A time that has passed means: ask again.
    case notBefore(Duration)
    case empty
}
