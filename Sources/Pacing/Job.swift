import Records

/// A release from its first attempt to its last.
struct Job {
    /// The wait for a further attempt.
    struct Rest {
        enum Kind {
            /// It keeps its place among the jobs.
            case inPlace
            /// It keeps only its key's place.
            case aside
            /// The same, and it goes before the other records of its key.
            case throttled
        }

        let kind: Kind
        let until: Duration
        /// What went wrong with the last attempt.
        let reason: String
    }

    let number: Int
    var runs: [Run]
    /// The lane whose rules a further attempt keeps to.
    let lane: Lane
    let began: Duration
    let passes: Bool
    let notes: Notes
    var attempts = 0
    var failures = 0
    /// How many attempts in a row have been throttled.
    var throttles = 0
    /// How many holds its lane had had when the latest attempt began.
    var holdsSeen = 0
    var rest: Rest?

    func settlement(of runs: [Run], as fate: Fate) -> Step {
        .settle(Settlement(runs: runs, fate: fate, release: (number, began, attempts), notes: notes))
    }
}
