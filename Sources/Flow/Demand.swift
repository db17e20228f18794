/// The most that a subscriber wants in one answer. One record is always welcome, whatever its size.
package struct Demand: Equatable, Sendable {
    /// Whatever one read brings.
    package static let unlimited = Demand(records: .max, bytes: .max)

    package var records: Int
    package var bytes: Int

    package init(records: Int, bytes: Int) {
        self.records = records
        self.bytes = bytes
    }
}
