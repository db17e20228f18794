import Units

/// Describes a replayed record whose time is earlier than the time of a record before it.
struct StepBack {
    let position: Int
    let size: Time
    /// Whether the record is the first one with a time in an input file other than the first.
    let opensFile: Bool
}
