import Units

/// What the parts of the pacer need to know of each other, as it stands at one instant.
struct Moment {
    private(set) var now: Time
    var orders = Orders()
    /// Whether records may still have a first turn.
    var isOpen = true
    /// Whether the output takes anything now, and whether it also has a free slot for another release.
    var isOutputReady = true
    var hasFreeSlot = true
    var availability = Availability.now
    /// Whether the output or the store is about to answer. Records that are waiting for the answer do not count as
    /// overflow.
    var isAwaitingAnswer = false
    /// The only record that may have its first turn, if the output takes no others.
    var awaitedPosition: Int?

    /// Returns a copy whose time is the start of a release, which may be microseconds away.
    func advanced(to time: Time) -> Moment {
        var moment = self
        moment.now = time
        return moment
    }
}

/// How things stand in the stages behind the pacer.
struct Downstream {
    let condition: OutputCondition
    let availability: Availability
    /// The only record that may have its first turn, if the output takes no others.
    let awaitedPosition: Int?
    /// Whether a stage is so far behind that no more should be read.
    let isCongested: Bool
}
