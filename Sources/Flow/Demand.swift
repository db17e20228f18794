/// What a subscriber asks of its publisher. Nothing else holds the input back: a publisher that has no demand to serve
/// does not read.
package enum Demand: Equatable, Sendable {
    /// Whatever the next read of the input brings.
    case more
    /// The records of a turn that has come, from a publisher that makes its records only then. One record may always
    /// be sent, even if it is larger than `bytes`.
    case turn(records: Int, bytes: Int)
}
