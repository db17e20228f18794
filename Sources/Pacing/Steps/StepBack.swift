/// A record of a replay whose time is before that of the one before it.
struct StepBack {
    let position: Int
    let size: Duration
    /// Whether it is the first with a time in a later file.
    let opensFile: Bool
}
