import Units

/// What a schedule remembers, in a form that can be saved and then resumed, even under different rules.
package struct ScheduleHistory: Equatable, Sendable {
    package struct Turn: Equatable, Sendable {
        package var cost: Cost
        package var ended: Time
        /// When the pace has its whole burst available again after this turn.
        package var paceSettled: Time

        package init(cost: Cost, ended: Time, paceSettled: Time) {
            self.cost = cost
            self.ended = ended
            self.paceSettled = paceSettled
        }
    }

    /// What was released within the window of one limit.
    package struct Usage: Equatable, Sendable {
        package var measure: Cost.Measure
        package var period: Time
        package var times: [Time]
        package var amounts: [Int]
        /// How many of the history's turns are already included in `amounts`.
        package var turnsCounted: Int

        package init(measure: Cost.Measure, period: Time, times: [Time], amounts: [Int], turnsCounted: Int) {
            self.measure = measure
            self.period = period
            self.times = times
            self.amounts = amounts
            self.turnsCounted = turnsCounted
        }
    }

    /// A period during which the service that the commands call has asked not to be called.
    package struct Hold: Equatable, Sendable {
        package var until: Time
        /// How many holds have followed each other without an attempt that got through.
        package var streak: Int
        /// Why the hold began, in words for the user. The first version of the state does not have this.
        package var cause: String?

        package init(until: Time, streak: Int, cause: String? = nil) {
            self.cause = cause
            self.until = until
            self.streak = streak
        }
    }

    package var hold: Hold?
    /// The attempts a second that --adapt has arrived at.
    package var adaptedRate: Double?
    /// The latest turns, in order.
    package var turns: [Turn] = []
    package var usages: [Usage] = []

    package init() {}

    /// Returns this history on another clock, with `shift` added to every time.
    package func shifted(by shift: Time) -> ScheduleHistory {
        var history = self
        history.hold?.until += shift
        history.turns = turns.map { Turn(cost: $0.cost, ended: $0.ended + shift, paceSettled: $0.paceSettled + shift) }
        for index in usages.indices { history.usages[index].times = usages[index].times.map { $0 + shift } }
        return history
    }

    /// The known releases that count toward `quota`, oldest first.
    func spending(toward quota: Quota) -> [(time: Time, amount: Int)] {
        let alike = usages.filter { $0.measure == quota.measure }.sorted { $0.period < $1.period }
        let usage = alike.first { $0.period >= quota.period } ?? alike.last
        return (usage.map { Array(zip($0.times, $0.amounts)) } ?? [])
            + turns.dropFirst(usage?.turnsCounted ?? 0).map { ($0.ended, $0.cost[quota.measure]) }
    }
}
