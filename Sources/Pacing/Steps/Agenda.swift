import Records

/// The steps that have been decided and not taken yet, and the wait that follows them.
struct Agenda {
    var wait = WakeUpPlan()
    private var steps = Deque<Step>()
    /// Records that are dropped in a row, for one cause, make one step.
    private var dropped: [Parcel] = []
    private var cause = DropCause.overflow

    var hasSteps: Bool { !steps.isEmpty || !dropped.isEmpty }

    mutating func add(_ step: consuming Step) {
        if !dropped.isEmpty { closeDrops() }
        steps.append(step)
    }

    mutating func settle(_ parcels: [Parcel], as fate: Fate) {
        if !parcels.isEmpty { add(.settle(Settlement(parcels: parcels, fate: fate))) }
    }

    mutating func drop(_ parcels: [Parcel], for cause: DropCause) {
        for parcel in parcels { drop(for: cause) { $0.join(parcel) } }
    }

    /// Lets `append` put records behind those that have just been dropped.
    @inline(__always)
    mutating func drop<Answer>(for cause: DropCause, by append: (inout [Parcel]) -> Answer) -> Answer {
        if cause != self.cause, !dropped.isEmpty { closeDrops() }
        self.cause = cause
        return append(&dropped)
    }

    /// The agenda must have steps.
    mutating func takeStep() -> Step {
        if !dropped.isEmpty { closeDrops() }
        return steps.popFirst()!
    }

    private mutating func closeDrops() {
        steps.append(.settle(Settlement(parcels: exchange(&dropped, with: []), fate: .dropped(cause))))
    }
}
