import Pacing
import Timing

/// Everything that one account of a name remembers, with that account's part in deciding on a turn.
struct SharedState: Equatable {
    /// A caller's place in the queue. The place is lost unless the caller asks again before `expiry`.
    struct Waiter: Equatable {
        let caller: Int
        var expiry: Microseconds
    }

    /// A recent turn, kept so that it can be handed back.
    struct Receipt: Equatable {
        let ticket: Int
        let time: Microseconds
    }

    static let mostReceipts = 8
    /// A waiter sleeps this long for each caller ahead of it, and then asks again, because those callers may have left.
    /// The sleep that this adds up to is capped at `longestNap`.
    static let napForEachAhead = 50_000
    static let longestNap = 5_000_000
    /// The longest round trip to the store for which a caller gets an allowance.
    static let longestTrip = 1_000_000
    /// How far ahead of its time a turn can be granted.
    static let longestLead = Microseconds(StoreTurn.longestLead)
    /// The least time before a caller asks again.
    static let pollingInterval = 5000
    /// How late a waiter may ask again without losing its place. The grace is shorter than the longest lead, so that a
    /// waiter that has died delays nobody.
    static let waitersGrace = 80_000

    /// The time of the latest turn. Turns are granted in order, so no new turn comes before this time.
    var last = 0
    var entries: [RuleHistory] = []
    var queue: [Waiter] = []
    var receipts: [Receipt] = []
    /// The end of the hold, or 0 if there is none. During a hold no turn starts, because the service that the callers
    /// use has asked for a pause.
    var hold = 0
    /// The general account is kept at least until this time, for the sake of the name's keys.
    var keptUntil = 0

    /// The time from which the account affects no decision, and so can be removed.
    var expiry: Microseconds { (entries.map(\.expiry) + queue.map(\.expiry)).reduce(max(last, hold, keptUntil), max) }

    /// Keeps the general account for as long as a key's account lasts, because its version is that of the whole name.
    mutating func outlast(_ length: Microseconds, from now: Microseconds) {
        if length > 0, expiry < now + length { keptUntil = now + 2 * length }
    }

    /// Takes in the account in which version 1 kept holds and the rules in bytes or units.
    /// - Parameter shift: How far this account's clock is ahead of the other's.
    mutating func takeOver(_ other: SharedState, shiftedBy shift: Microseconds) {
        func moved(_ time: Microseconds) -> Microseconds { time > 0 ? max(time + shift, 0) : 0 }
        (last, hold) = (max(last, moved(other.last)), moved(other.hold))
        entries += other.entries.map { entry in
            let marks = entry.marks.map { RuleHistory.Mark(time: moved($0.time), amount: $0.amount) }
            return RuleHistory(rule: entry.rule, used: moved(entry.used), marks: marks)
        }
    }

    /// Forgets what has expired, and corrects times that lie too far in the future, as they do after a clock has been
    /// set back.
    mutating func tidy(at now: Microseconds) {
        let latest = now + Self.longestLead
        if last > latest {
            last = now
            queue = []
            receipts = []
        }
        if hold <= now { hold = 0 }
        if keptUntil <= now { keptUntil = 0 }
        for index in entries.indices { entries[index].tidy(at: now, latest: latest) }
        entries.removeAll { $0.expiry <= now }
        let longestWait = entries.reduce(Self.longestNap) { max($0, $1.rule.lifetime) } + Self.longestTrip
        queue.removeAll { $0.expiry <= now || $0.expiry > latest + longestWait }
    }

    /// Refunds an unused turn to the limits. The paces get the refund only if this was the latest turn, because a later
    /// turn has been spaced from it.
    mutating func handBack(_ ticket: Int?, cost: Cost, at now: Microseconds) {
        guard let index = receipts.firstIndex(where: { $0.ticket == ticket }) else { return }
        let time = receipts.remove(at: index).time
        for index in entries.indices where entries[index].rule.isLimit || time == last {
            entries[index].correct(by: -cost[entries[index].rule.measure], at: time, now: now)
        }
    }

    /// Changes what was charged for the turn at `time`.
    mutating func apply(
        _ correction: TurnRequest.Correction, toTurnCosting cost: Cost, at time: Microseconds, now: Microseconds
    ) {
        for (index, rule) in entries.map(\.rule).enumerated() {
            if rule.measure == .units {
                entries[index].correct(by: correction.units, at: time, now: now)
            } else if correction.isWholeRefund, rule.isLimit {
                entries[index].correct(by: -cost[rule.measure], at: time, now: now)
            }
        }
    }

    /// A calendar, stored or given, for which the request has to say when its periods end, and does not.
    func calendarInNeed(for request: TurnRequest, giving rules: [SharedRule], on clock: StoreTime) -> SharedRule? {
        let new = rules.filter { rule in rule.kind == .calendar && !entries.contains { $0.rule == rule } }
        return (entries.filter { $0.needsPeriodEnds(at: clock.now) }.map(\.rule) + new).first {
            request.periodEnds[$0.text]?.serve(at: clock.wall) != true
        }
    }

    /// Cuts the periods short whose ends come from a clock that was far ahead.
    mutating func cutPeriods(by request: TurnRequest, on clock: StoreTime) {
        for (index, entry) in entries.enumerated()
        where entry.rule.kind == .calendar && entry.isEndTooFar(from: clock.now) {
            entries[index].marks[0].time =
                request.periodEnds[entry.rule.text]?.end(after: clock.now, on: clock) ?? entry.end
            entries[index].marks[1].time = 0
        }
    }

    /// This account's answer to a request, regardless of the other accounts.
    /// - Parameter rules: The rules that the caller gave for this account.
    func prospect(for request: TurnRequest, giving rules: [SharedRule], at now: Microseconds) -> Prospect {
        let ready = max(now + request.delay, last, hold)
        let ahead = queue.firstIndex { $0.caller == request.caller } ?? queue.count
        let (time, rule) = opening(for: request.cost, behind: 0, from: ready, giving: rules)
        // A caller may pass the callers ahead in the queue only if their turns fit in as well. Their costs in bytes and
        // units are not known, so under such a rule the caller waits until the one just ahead has asked again.
        var timeBehindQueue = opening(for: request.cost, behind: ahead, from: ready, giving: rules).time
        var nap = min(ahead * Self.napForEachAhead, Self.longestNap)
        let paysBytesOrUnits = entries.contains { $0.rule.measure != .records && request.cost[$0.rule.measure] > 0 }
        if ahead > 0, paysBytesOrUnits {
            nap = min(max(queue[ahead - 1].expiry - Self.waitersGrace - now, 1), Self.longestNap)
            timeBehindQueue = max(timeBehindQueue, now + request.lead + nap)
        }
        let comeBack = max(time - now - request.lead, min(timeBehindQueue - now - request.lead, nap))
        let limit = entries.first { $0.rule == rule && $0.rule.isLimit }
        return Prospect(
            wait: time - now, isOpen: timeBehindQueue <= now + request.lead, comeBack: comeBack,
            hold: max(hold - now, 0), rule: rule,
            room: limit.map { max($0.rule.count - $0.amountUsed(at: now), 0) } ?? 0)
    }

    /// Records a turn at `time`. The turn is charged to every rule in the account, whichever caller gave the rule.
    mutating func grant(
        _ request: TurnRequest, ticket: Int, giving rules: [SharedRule], at time: Microseconds, on clock: StoreTime
    ) {
        for rule in rules where !entries.contains(where: { $0.rule == rule }) {
            entries.append(RuleHistory(rule: rule, used: clock.now))
        }
        queue.removeAll { $0.caller == request.caller }
        guard !entries.isEmpty else { return }
        last = time
        receipts = receipts.suffix(Self.mostReceipts - 1) + [Receipt(ticket: ticket, time: time)]
        for (index, rule) in entries.map(\.rule).enumerated() {
            entries[index].charge(request.cost, at: time) {
                request.periodEnds[rule.text]?.end(after: time, on: clock) ?? time
            }
        }
        renew(rules)
    }

    /// Adds a waiter to the end of the queue. A caller that is already in the queue keeps its place.
    mutating func enqueue(_ waiter: Waiter) {
        if let place = queue.firstIndex(where: { $0.caller == waiter.caller }) {
            queue[place] = waiter
        } else {
            queue.append(waiter)
        }
    }

    /// Marks `rules` as used at the latest turn. The turns that other callers took under a rule must not be forgotten
    /// while any caller still asks under that rule.
    mutating func renew(_ rules: [SharedRule]) {
        for index in entries.indices where rules.contains(entries[index].rule) {
            entries[index].used = max(entries[index].used, last)
        }
    }

    /// The earliest time that all rules allow, and the rule that sets that time. A rule that only other callers gave binds
    /// only until it expires, and is named only if the caller's own rules would allow an earlier time.
    private func opening(for cost: Cost, behind ahead: Int, from ready: Microseconds, giving rules: [SharedRule]) -> (
        time: Microseconds, rule: SharedRule?
    ) {
        let ownFirst = entries.filter { rules.contains($0.rule) } + entries.filter { !rules.contains($0.rule) }
        return ownFirst.reduce((ready, nil)) { latest, entry in
            let time = min(
                entry.opening(for: cost, behind: ahead, from: ready), rules.contains(entry.rule) ? .max : entry.expiry)
            return time > latest.time ? (time, entry.rule) : latest
        }
    }
}
