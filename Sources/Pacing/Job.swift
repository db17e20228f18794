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
            /// It has been throttled again and again, and lets another record of its key go first.
            case yielding
            /// It has been throttled while other records get through, so it waits by itself.
            case throttledAlone

            var isThrottled: Bool { self != .inPlace && self != .aside }
        }

        var kind: Kind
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
    /// Whether another record has succeeded while this one yielded, which shows that the refusals are this one's own.
    var isRefusedAlone = false
    /// How many other records were throttled too while this one yielded.
    var othersRefused = 0
    var rest: Rest?

    func settlement(of runs: [Run], as fate: Fate) -> Step {
        .settle(Settlement(runs: runs, fate: fate, release: (number, began, attempts), notes: notes))
    }
}
