import Timing

/// A shared rule, with the turns that have been charged to it.
struct RuleHistory: Equatable {
    /// Under a limit, a mark is an `amount` of turns, bytes or units, of which the last was taken at `time`.
    struct Mark: Equatable {
        var time: Microseconds
        var amount: Int
    }

    let rule: SharedRule
    /// When the rule was last used. The rule is forgotten once it has been unused for its lifetime.
    var used: Microseconds
    /// A limit has marks for the turns in its window, oldest first. A pace has a single mark, whose time says when the
    /// burst is full again.
    var marks: [Mark] = []

    /// When the rule can be forgotten. A pace in bytes or units is kept at least until its burst is full again, because
    /// one large record can delay such a pace by more than its period.
    var expiry: Microseconds { max(used + rule.lifetime, isPaceInBytesOrUnits ? burstFullAt : 0) }
    private var burstFullAt: Microseconds { marks.first?.time ?? 0 }
    private var isPaceInBytesOrUnits: Bool { !rule.isLimit && rule.measure != .records }

    /// How much of a limit's count, or of a pace's burst, is in use.
    func amountUsed(at now: Microseconds) -> Int {
        guard !rule.isLimit else { return marks.reduce(0) { $0 + $1.amount } }
        let debt = Double(max(burstFullAt - now, 0)) * Double(rule.count) / Double(rule.period)
        return Int(min(debt.rounded(.up), Double(rule.burst)))
    }

    /// The earliest time at which this rule alone allows a turn, if `ahead` other callers take their turns first. Only
    /// a rule that counts turns allows for those callers, because their bytes and units are not known.
    func opening(for cost: Cost, behind ahead: Int, from ready: Microseconds) -> Microseconds {
        let capacity = rule.isLimit ? rule.count : rule.burst
        let amount = rule.measure == .records ? ahead + 1 : min(cost[rule.measure], capacity)
        guard rule.isLimit else {
            let beyondBurst = max(amount, 1) - rule.burst
            return max(burstFullAt, ready) + rule.span(of: abs(beyondBurst)) * beyondBurst.signum()
        }
        var mustLeave = marks.reduce(amount - rule.count) { $0 + $1.amount }
        guard mustLeave > 0 else { return 0 }
        for mark in marks {
            mustLeave -= mark.amount
            if mustLeave <= 0 { return mark.time + rule.period }
        }
        return ready + rule.period
    }

    mutating func charge(_ cost: Cost, at time: Microseconds) {
        guard rule.isLimit else {
            marks = [Mark(time: max(burstFullAt, time) + rule.span(of: cost[rule.measure]), amount: 1)]
            return
        }
        // Turns within a thousandth of the period share a mark, so that the state stays small.
        let cell = max(rule.period / 1000, 1)
        var amount = cost[rule.measure]
        if let newest = marks.last, newest.time / cell == time / cell { amount += marks.removeLast().amount }
        marks.append(Mark(time: time, amount: amount))
    }

    /// Undoes the charge for a turn that was granted for `time` and has not been used.
    mutating func refund(_ cost: Cost, at time: Microseconds) {
        guard let index = marks.firstIndex(where: { $0.time >= time }) else { return }
        if !rule.isLimit {
            marks[index].time = max(marks[index].time - rule.span(of: cost[rule.measure]), 0)
        } else if marks[index].time - time <= rule.period / 1000 {
            marks[index].amount = max(marks[index].amount - cost[rule.measure], 0)
        }
    }

    /// Forgets the marks that have left a limit's window, and corrects times that lie too far in the future, as they do
    /// after a clock has been set back.
    /// - Parameter latest: The latest time for which a turn can have been granted.
    mutating func tidy(at now: Microseconds, latest: Microseconds) {
        let refill = rule.isLimit ? 0 : rule.span(of: rule.burst)
        let isFromFuture = used > latest
        if isFromFuture { used = now }
        // After a large record, the mark of a pace in bytes or units is rightly far in the future.
        let correctsMarks = isFromFuture || !isPaceInBytesOrUnits
        for index in marks.indices where correctsMarks && marks[index].time > latest + refill {
            marks[index].time = now + refill
        }
        if rule.isLimit { marks.removeAll { [period = rule.period] in $0.time + period <= now } }
    }
}
