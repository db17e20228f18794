import Units

/// Follows whether something other than the rules keeps records back: a pause, a slow reader, or busy slots.
/// The rules must give no credit for such time.
struct ForcedIdleTime {
    private(set) var isActive = false
    /// When the last such time ended.
    private(set) var end = Time.zero

    mutating func update(isActive: Bool, at now: Time) {
        if self.isActive, !isActive { end = now }
        self.isActive = isActive
    }

    /// Has the time until now earn no credit, as after a change of the pace.
    mutating func forfeitCredit(at now: Time) {
        end = now
    }
}
