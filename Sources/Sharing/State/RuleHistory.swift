import Timing

/// A shared rule, with the turns that have been charged to it.
struct RuleHistory: Equatable {
    struct Mark: Equatable {
        var time: Microseconds
        var amount: Int
    }

    static let mostDebts = 8
    /// By how much a change of the clocks can make two periods of more than an hour longer.
    static let longestClockChange = 2 * 3_600_000_000

    let rule: SharedRule
    /// When the rule was last used. The rule is forgotten once it has been unused for its lifetime.
    var used: Microseconds
    /// What the marks mean depends on the kind of rule:
    /// - A limit has a mark for the turns in its window, oldest first. The last of a mark's amount went at its time.
    /// - A calendar has the end of its period with the amount that is used, and then the time of the period's first turn.
    /// - A pace has the time at which its burst is full again. A pace in units also has the marks that `Debts` explains.
    var marks: [Mark] = []

    /// When the rule can be forgotten. A calendar is kept to the end of its period. A pace in bytes or units is kept until
    /// its burst is full again, because one large record can delay such a pace by more than its period.
    var expiry: Microseconds { max(used + rule.lifetime, isPaceInBytesOrUnits || rule.kind == .calendar ? end : 0) }
    /// When the burst of a pace is full again, or the period of a calendar ends.
    var end: Microseconds { marks.first?.time ?? 0 }
    private var isPaceInBytesOrUnits: Bool { !rule.isLimit && rule.measure != .records }

    /// How much of a limit's count, or of a pace's burst, is in use.
    func amountUsed(at now: Microseconds) -> Int {
        guard !rule.isLimit else {
            return rule.kind == .calendar && end <= now ? 0 : marks.reduce(0) { $0 + $1.amount }
        }
        let debt = Double(max(end - now, 0)) * Double(rule.count) / Double(rule.period)
        return Int(min(debt.rounded(.up), Double(rule.burst)))
    }

    /// The earliest time at which this rule alone allows a turn, if `ahead` other callers take their turns first. Only
    /// a rule that counts turns allows for those callers, because their bytes and units are not known.
    func opening(for cost: Cost, behind ahead: Int, from ready: Microseconds) -> Microseconds {
        let capacity = rule.isLimit ? rule.count : rule.burst
        let amount = rule.measure == .records ? ahead + 1 : min(cost[rule.measure], capacity)
        guard rule.isLimit else {
            let beyondBurst = max(amount, 1) - rule.burst
            return max(end, ready) + rule.span(of: abs(beyondBurst)) * beyondBurst.signum()
        }
        var mustLeave = marks.reduce(amount - rule.count) { $0 + $1.amount }
        guard mustLeave > 0 else { return 0 }
        for mark in marks {
            mustLeave -= mark.amount
            if mustLeave <= 0 { return mark.time + (rule.kind == .calendar ? 0 : rule.period) }
        }
        return ready + rule.period
    }

    /// - Parameter periodEnd: Gives the end of the calendar's period at `time`.
    mutating func charge(_ cost: Cost, at time: Microseconds, periodEnd: () -> Microseconds) {
        var amount = cost[rule.measure]
        switch rule.kind {
        case .pace:
            let debt = max(end - time, 0)
            marks =
                [Mark(time: time + debt + rule.span(of: amount), amount: 1)]
                + marks.dropFirst().filter { $0.amount < debt }
            if rule.measure == .units { marks.append(Mark(time: time, amount: debt)) }
            guard marks.count > Self.mostDebts + 1 else { return }
            let oldest = marks.remove(at: 1)
            marks[1].amount = min(marks[1].amount, oldest.amount)
        case .limit:
            // Turns within a thousandth of the period share a mark, so that the state stays small.
            let cell = max(rule.period / 1000, 1)
            if let newest = marks.last, newest.time / cell == time / cell { amount += marks.removeLast().amount }
            marks.append(Mark(time: time, amount: amount))
        case .calendar:
            if end <= time { marks = [Mark(time: periodEnd(), amount: 0), Mark(time: time, amount: 0)] }
            marks[0].amount += amount
        }
    }

    /// Changes the amount that was charged for the turn at `time`.
    mutating func correct(by change: Int, at time: Microseconds, now: Microseconds) {
        switch rule.kind {
        case .pace where change > 0:
            marks[0].time = min(end + rule.span(of: change), now + SharedRule.largest)
        case .pace:
            let later = marks.indices.dropFirst().filter { marks[$0].time > time }
            let refund = later.reduce(rule.span(of: -change)) { min($0, marks[$1].amount) }
            for index in later { marks[index].amount -= refund }
            marks[0].time = max(end - refund, 0)
        case .limit:
            guard let index = marks.firstIndex(where: { $0.time >= time }),
                marks[index].time - time <= rule.period / 1000
            else { return }
            marks[index].amount = max(marks[index].amount + change, 0)
        case .calendar:
            if time >= marks[1].time { marks[0].amount = max(marks[0].amount + change, 0) }
        }
    }

    /// Whether a calendar needs the ends of its next periods, because its own end is near or comes from a wrong clock.
    func needsPeriodEnds(at now: Microseconds) -> Bool {
        rule.kind == .calendar && (end <= now + SharedState.longestLead || isEndTooFar(from: now))
    }

    func isEndTooFar(from now: Microseconds) -> Bool {
        end - now > 2 * rule.period + (rule.period > 3_600_000_000 ? Self.longestClockChange : 0)
    }

    /// Forgets the marks that have left a limit's window, and corrects times that lie too far in the future, as they do
    /// after a clock has been set back.
    /// - Parameter latest: The latest time for which a turn can have been granted.
    mutating func tidy(at now: Microseconds, latest: Microseconds) {
        let refill = rule.isLimit ? 0 : rule.span(of: rule.burst)
        let isFromFuture = used > latest
        if isFromFuture { used = now }
        // After a large record, the mark of a pace in bytes or units is rightly far in the future.
        let correctsMarks = rule.kind != .calendar && (isFromFuture || !isPaceInBytesOrUnits)
        for index in marks.indices where correctsMarks && marks[index].time > latest + refill {
            marks[index].time = now + refill
        }
        if rule.kind == .limit { marks.removeAll { [period = rule.period] in $0.time + period <= now } }
    }
}
