import Units

/// What a schedule remembers, in a form that can be saved and then resumed, even under different rules.
package struct ScheduleHistory: Equatable, Sendable {
    package struct Turn: Equatable, Sendable {
        package var cost: Cost
        package var ended: Time
        /// When the pace has its whole burst available again after this turn.
        package var burstRefilled: Time
        /// The number of the name under which the turn was shared, if it was.
        package var sharedName: Int?

        package init(cost: Cost, ended: Time, burstRefilled: Time) {
            self.cost = cost
            self.ended = ended
            self.burstRefilled = burstRefilled
        }

        package func shifted(by shift: Time) -> Turn {
            var turn = self
            turn.ended += shift
            turn.burstRefilled += shift
            return turn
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
        /// For a limit that follows a calendar. All of its period's amount then stands under the time of the latest turn.
        package var calendar: CalendarPeriod?

        package init(measure: Cost.Measure, period: Time, times: [Time], amounts: [Int], turnsCounted: Int) {
            self.measure = measure
            self.period = period
            self.times = times
            self.amounts = amounts
            self.turnsCounted = turnsCounted
        }

        package var counter: Counter { Counter(measure: measure, period: period, zone: calendar?.zone) }
    }

    package struct CalendarPeriod: Equatable, Sendable {
        /// A number that tells one time zone from another.
        package let zone: Int
        /// What the limit allows in one period.
        package let count: Int
        /// This is a time since 1970, and so is the same on the clock of every run.
        package let end: Time

        package init(zone: Int, count: Int, end: Time) {
            self.zone = zone
            self.count = count
            self.end = end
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
    /// The corrections that have yet to be applied to turns which have been saved earlier, or are in `turns`.
    package var corrections: [Correction] = []
    /// When the pace has its whole burst available again, if a correction has come after the latest turn.
    package var correctedPace: Time?

    package init() {}

    /// Returns this history on another clock, with `shift` added to every time.
    package func shifted(by shift: Time) -> ScheduleHistory {
        var history = self
        history.hold?.until += shift
        history.turns = turns.map { $0.shifted(by: shift) }
        for index in usages.indices { history.usages[index].times = usages[index].times.map { $0 + shift } }
        for index in corrections.indices { history.corrections[index].turn += shift }
        history.correctedPace? += shift
        return history
    }

    /// Adds a usage that includes all turns so far. It takes the place of an earlier count of the same calendar.
    package mutating func add(_ usage: Usage) {
        if usage.calendar != nil { usages.removeAll { $0.counter == usage.counter } }
        usages.append(usage)
        usages[usages.count - 1].turnsCounted = turns.count
    }

    /// Changes a saved turn, and the windows that include it. The counts of calendars are saved anew instead.
    package mutating func apply(_ correction: Correction, burstRefilled: Time) {
        // Each entry of a state has its own reading of the clocks, so the times of one turn differ slightly.
        let earliest = correction.turn - .milliseconds(1)
        let candidates = turns.indices.reversed().prefix { turns[$0].ended >= earliest }
        let turn = candidates.filter { turns[$0].ended <= correction.turn + .milliseconds(1) }.min {
            abs((turns[$0].ended - correction.turn).nanoseconds) < abs((turns[$1].ended - correction.turn).nanoseconds)
        }
        if let turn { turns[turn].cost = correction.applied(to: turns[turn].cost) }
        if !turns.isEmpty { turns[turns.count - 1].burstRefilled = burstRefilled }
        for (index, usage) in usages.enumerated() where usage.calendar == nil {
            guard turn ?? -1 < usage.turnsCounted, let place = usage.times.firstIndex(where: { $0 >= earliest }),
                usage.times[place] <= correction.turn + usage.period / Window.medium + .milliseconds(1)
            else { continue }
            usages[index].amounts[place] = max(usage.amounts[place] + correction.change[usage.measure], 0)
        }
    }

    /// Keeps only some turns, and keeps each usage in its place among them.
    package mutating func replaceTurns(with newTurns: [(turn: Turn, formerIndex: Int)]) {
        turns = newTurns.map(\.turn)
        for index in usages.indices {
            usages[index].turnsCounted = newTurns.count { $0.formerIndex < usages[index].turnsCounted }
        }
    }

    /// The known releases that count toward `quota`, oldest first.
    func spending(toward quota: Quota) -> [(time: Time, amount: Int)] {
        let alike = usages.filter { $0.measure == quota.measure }.sorted { $0.period < $1.period }
        // A calendar has forgotten what went before its period, and when in the period the rest went.
        let windows = alike.filter { $0.calendar == nil }
        let usage = (windows + alike).first { $0.period >= quota.period } ?? alike.last
        let fromUsage =
            (usage.map { Array(zip($0.times, $0.amounts)) } ?? []) + spending(in: quota.measure, after: usage)
        // The turns alone may reach further back than the usage of a shorter limit.
        let fromTurns = spending(in: quota.measure, after: nil)
        let start = (turns.last?.ended ?? .zero) - quota.period
        let totals = [fromUsage, fromTurns].map { $0.reduce(0.0) { $0 + ($1.0 > start ? Double($1.1) : 0) } }
        return totals[1] > totals[0] && usage?.counter != quota.counter ? fromTurns : fromUsage
    }

    /// The turns that a usage does not include.
    func spending(in measure: Cost.Measure, after usage: Usage?) -> [(time: Time, amount: Int)] {
        turns.dropFirst(usage?.turnsCounted ?? 0).map { ($0.ended, $0.cost[measure]) }
    }
}
