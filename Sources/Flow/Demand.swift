/// The most records and bytes that a subscriber wants in answer to one request. A publisher may always send one record,
/// even if that record is larger than `bytes`.
package struct Demand: Equatable, Sendable {
    /// Accepts everything that one read of the input brings.
    package static let unlimited = Demand(records: .max, bytes: .max)

    package var records: Int
    package var bytes: Int

    package init(records: Int, bytes: Int) {
        self.records = records
        self.bytes = bytes
    }
}
