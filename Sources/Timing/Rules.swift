import Units

/// The timing that the user asked for.
package struct Rules: Equatable, Sendable {
    package var pace: Pace?
    /// If there is a ramp, `pace` is only where it starts.
    package var ramp: Ramp?
    package var burst: Int
    package var limits: [Quota]
    package var jitter: Jitter?
    /// Whether a server may refuse attempts for coming too soon.
    package var backsOff = false
    /// Whether the rate is also lowered to what the server seems to allow.
    package var adapts = false
    /// Whether a store enforces these rules too, among several processes.
    package var isShared = false
    /// Whether a fast rate lets records wait a moment, so that several go in one write. Commands start one at a time, and
    /// would only lose that moment.
    package var gathers = true
    /// For the limits that follow a calendar: the time since 1970 at which the run's own clock read zero.
    package var clockOrigin = Time.zero

    package init(pace: Pace? = nil, burst: Int = 1, limits: [Quota] = [], jitter: Jitter? = nil) {
        self.pace = pace
        self.burst = burst
        self.limits = limits
        self.jitter = jitter
    }

    /// The pace's quota, and then the limits.
    package var quotas: [Quota] { [pace?.quota].compactMap { $0 } + limits }

    /// What the pace allows for each second at `now`, or `nil` if it has no bound.
    package func rate(at now: Time) -> Double? {
        ramp?.rate(at: now) ?? pace.flatMap { $0 == .interval(.zero) ? nil : $0.quota.perSecond }
    }

    /// Whether the pace is kept by counting the area under its rate. Only such a rule can move, or scale a wait.
    var countsAreas: Bool { ramp != nil || jitter?.scalesWaits == true && pace != .interval(.zero) }

    /// The limit that a record of this cost can never meet.
    package func limit(exceededBy cost: Cost) -> Quota? {
        limits.first { $0.count < cost[$0.measure] }
    }

    /// The most memory that a lean schedule takes, apart from the history of its limits.
    package var footprint: Int {
        let besidePace = limits.count * (MemoryLayout<Limit>.stride + 96) + (adapts ? 512 : 0)
        if countsAreas { return besidePace + 256 }
        guard case .rate(let quota) = pace else { return besidePace }
        return besidePace + MemoryLayout<Rate>.stride
            + (burst == 1 ? Window.footprint(of: quota, cells: Window.coarse) : 0)
    }
}
