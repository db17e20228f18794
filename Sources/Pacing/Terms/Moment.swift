import Units

/// What the parts of the pacer need to know of each other, as it stands at one instant.
struct Moment {
    private(set) var now: Time
    var orders = Orders()
    /// Whether the output takes anything now, and whether it also has a place for another job.
    var isOutputReady = true
    var hasFreeJob = true
    /// Whether the output or the store is about to answer. Records that are waiting for the answer do not count as
    /// overflow.
    var isAwaitingAnswer = false
    /// Whether the store is known to have no turn free now.
    var isStoreClosed = false
    /// When something other than the rules last stopped keeping records back. Time before this earns no credit.
    var unhinderedSince = Time.zero
    /// The only record that may have its first turn, if the output takes no others.
    var awaitedPosition: Int?

    /// Returns a copy whose time is the start of a release, which may be microseconds away.
    func advanced(to time: Time) -> Moment {
        var moment = self
        moment.now = time
        return moment
    }
}

/// The orders from `pace ctl` or the keyboard that bear on which records may go.
struct Orders {
    var isPaused = false
    /// How many records may go despite the pause and the pace.
    var steps = 0
    /// The position up to which records go despite the pause and the pace.
    var flushedPosition = 0
    /// The position up to which records are dropped.
    var skippedPosition = 0

    var isStepping: Bool { steps > 0 }
    var isHurrying: Bool { isStepping || flushedPosition > 0 }
    /// Whether a record that is not flushed may go.
    var allowsTurns: Bool { !isPaused || isStepping }

    func hurries(_ position: Int) -> Bool { isStepping || position <= flushedPosition }
    func allowsRecord(at position: Int) -> Bool { !isPaused || hurries(position) }
}
