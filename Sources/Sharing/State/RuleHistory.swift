import Timing

/// A shared rule and what has gone under it.
struct RuleHistory: Equatable {
    /// So many turns, bytes or units, the last of them at `time`.
    struct Mark: Equatable {
        var time: Microseconds
        var amount: Int
    }

    let rule: SharedRule
    var used: Microseconds
    /// For a pace there is one, at the time when its burst is full again.
    var marks: [Mark] = []

    /// One large record can put a pace off by more than its period.
    var expiry: Microseconds { max(used + rule.lifetime, isWeighedPace ? marks.first?.time ?? 0 : 0) }
    private var isWeighedPace: Bool { !rule.isLimit && rule.measure != .records }

    /// How much of a limit's count, or of a pace's burst, is in use.
    func amountUsed(at now: Microseconds) -> Int {
        guard !rule.isLimit else { return marks.reduce(0) { $0 + $1.amount } }
        let debt = Double(max((marks.first?.time ?? 0) - now, 0)) * Double(rule.count) / Double(rule.period)
        return Int(min(debt.rounded(.up), Double(rule.burst)))
    }

    /// When a turn could be taken under this rule alone, after so many others that are ahead.
    func opening(for cost: Cost, behind ahead: Int, from ready: Microseconds) -> Microseconds {
        let amount =
            rule.measure == .records ? ahead + 1 : min(cost[rule.measure], rule.isLimit ? rule.count : rule.burst)
        guard rule.isLimit else {
            let beyondBurst = max(amount, 1) - rule.burst
            return max(marks.first?.time ?? 0, ready) + rule.span(of: abs(beyondBurst)) * beyondBurst.signum()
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
            marks = [Mark(time: max(marks.first?.time ?? 0, time) + rule.span(of: cost[rule.measure]), amount: 1)]
            return
        }
        // Turns within a thousandth of the period share a mark, so that the state stays small.
        let cell = max(rule.period / 1000, 1)
        let earlier = marks.last.map { $0.time / cell == time / cell } == true ? marks.removeLast().amount : 0
        marks.append(Mark(time: time, amount: earlier + cost[rule.measure]))
    }

    mutating func refund(_ cost: Cost, at time: Microseconds) {
        guard let index = marks.firstIndex(where: { $0.time >= time }) else { return }
        if !rule.isLimit {
            marks[index].time = max(marks[index].time - rule.span(of: cost[rule.measure]), 0)
        } else if marks[index].time - time <= rule.period / 1000 {
            marks[index].amount = max(marks[index].amount - cost[rule.measure], 0)
        }
    }

    /// Forgets what has left the window, and pulls times that cannot be right back from the future.
    mutating func tidy(at now: Microseconds, latest: Microseconds) {
        let (refill, isFromFuture) = (rule.isLimit ? 0 : rule.span(of: rule.burst), used > latest)
        if isFromFuture { used = now }
        for index in marks.indices where marks[index].time > latest + refill && (isFromFuture || !isWeighedPace) {
            marks[index].time = now + refill
        }
        if rule.isLimit { marks.removeAll { [period = rule.period] in $0.time + period <= now } }
    }
}
