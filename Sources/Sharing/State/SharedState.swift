import Pacing

/// All that is remembered under one name, and how it decides on a turn. `TurnScript` does the same inside Redis, and
/// one suite of tests holds both to it.
struct SharedState: Equatable {
    /// So many turns, the last of them at `time`.
    struct Mark: Equatable {
        var time: Microseconds
        var turns: Int
    }

    /// A rule and its history. For a pace that is one mark, at the time when its burst is full again.
    struct Entry: Equatable {
        let rule: SharedRule
        var used: Microseconds
        var marks: [Mark] = []

        var expiry: Microseconds { used + rule.lifetime }
    }

    struct Waiter: Equatable {
        let caller: Int
        var expiry: Microseconds
    }

    /// A recent turn, kept so that it can be handed back.
    struct Receipt: Equatable {
        let ticket: Int
        let time: Microseconds
    }

    /// Callers' numbers lie below this, and tickets from it on.
    static let firstTicket = 1 << 52
    static let mostReceipts = 8
    /// A waiter looks again after so long for each one ahead, who may have left, but at least every `longestNap`.
    static let napForEachAhead = 50_000
    static let longestNap = 5_000_000
    static let longestTrip = 1_000_000
    static let longestLead = Microseconds(StoreTurn.longestLead)
    /// The least time before a caller asks again.
    static let pollingInterval = 5000
    /// How late a waiter may come back. It is less than the lead, so that a dead one delays nobody.
    static let waitersGrace = 80_000

    /// The latest turn. Turns are granted in order.
    var last = 0
    var entries: [Entry] = []
    var queue: [Waiter] = []
    var receipts: [Receipt] = []

    mutating func decide(_ request: TurnRequest, at now: Microseconds) -> Decision {
        tidy(at: now)
        for ticket in [request.handsBack, request.ticket] { handBack(ticket) }
        guard let ticket = request.ticket else { return Decision(isGranted: false, wait: 0, comeBack: 0) }
        let place = queue.firstIndex { $0.caller == request.caller }
        let ready = max(now + request.delay, last)
        let (time, foreignRule) = opening(forTurn: 1, from: ready, giving: request.rules)
        // A caller may pass those in the queue only if their turns fit in as well.
        let turns = (place ?? queue.count) + 1
        let fresh = request.rules.filter { rule in !entries.contains { $0.rule == rule } }.map {
            Entry(rule: $0, used: now)
        }
        let ownTime = opening(forTurn: turns, from: ready, giving: request.rules).time
        if ownTime <= now + request.lead {
            for entry in fresh where !entries.contains(entry) { entries.append(entry) }
            if let place { queue.remove(at: place) }
            last = time
            receipts = receipts.suffix(Self.mostReceipts - 1) + [Receipt(ticket: ticket, time: time)]
            for index in entries.indices { entries[index].charge(at: time) }
            renew(request.rules, at: time)
            return Decision(isGranted: true, wait: time - now, comeBack: 0, foreignRule: foreignRule)
        }
        let nap = min((turns - 1) * Self.napForEachAhead, Self.longestNap)
        let comeBack = max(time - now - request.lead, min(ownTime - now - request.lead, nap), Self.pollingInterval)
        // The turns that others took under a rule must not be forgotten while somebody still asks under it.
        renew(request.rules, at: last)
        if request.joinsQueue {
            let waiter = Waiter(caller: request.caller, expiry: now + comeBack + request.trip + Self.waitersGrace)
            if let place { queue[place] = waiter } else { queue.append(waiter) }
        }
        return Decision(isGranted: false, wait: time - now, comeBack: comeBack, foreignRule: foreignRule)
    }

    /// Takes a turn out of the limits and, unless a later turn has been counted from it, out of the paces.
    private mutating func handBack(_ ticket: Int?) {
        guard let index = receipts.firstIndex(where: { $0.ticket == ticket }) else { return }
        let time = receipts.remove(at: index).time
        for index in entries.indices where entries[index].rule.isLimit || time == last {
            entries[index].refund(at: time)
        }
    }

    /// Forgets what has expired, and pulls times that cannot be right back from the future.
    private mutating func tidy(at now: Microseconds) {
        let latest = now + Self.longestLead
        if last > latest { (last, queue, receipts) = (now, [], []) }
        for index in entries.indices { entries[index].tidy(at: now, latest: latest) }
        entries.removeAll { $0.expiry <= now }
        let longestWait = entries.reduce(Self.longestNap) { max($0, $1.rule.lifetime) } + Self.longestTrip
        queue.removeAll { $0.expiry <= now || $0.expiry > latest + longestWait }
    }

    private func opening(forTurn turn: Int, from ready: Microseconds, giving rules: [SharedRule]) -> (
        time: Microseconds, foreignRule: SharedRule?
    ) {
        let own = entries.filter { rules.contains($0.rule) }.reduce(ready) {
            max($0, $1.opening(forTurn: turn, from: ready))
        }
        return entries.reduce((own, nil)) { latest, entry in
            let time = min(entry.opening(forTurn: turn, from: ready), entry.expiry)
            return time > latest.time ? (time, entry.rule) : latest
        }
    }

    private mutating func renew(_ rules: [SharedRule], at time: Microseconds) {
        for index in entries.indices where rules.contains(entries[index].rule) {
            entries[index].used = max(entries[index].used, time)
        }
    }
}

extension SharedState.Entry {
    /// When the `turn`th turn from now could be taken under this rule alone.
    fileprivate func opening(forTurn turn: Int, from ready: Microseconds) -> Microseconds {
        guard rule.isLimit else {
            return max(marks.first?.time ?? 0, ready) + min(turn - rule.burst, SharedRule.largest / rule.spacing)
                * rule.spacing
        }
        var mustLeave = marks.reduce(turn - rule.count) { $0 + $1.turns }
        guard mustLeave > 0 else { return 0 }
        for mark in marks {
            mustLeave -= mark.turns
            if mustLeave <= 0 { return mark.time + rule.period }
        }
        return ready + rule.period
    }

    fileprivate mutating func charge(at time: Microseconds) {
        guard rule.isLimit else {
            marks = [SharedState.Mark(time: max(marks.first?.time ?? 0, time) + rule.spacing, turns: 1)]
            return
        }
        // Turns within a thousandth of the period share a mark, so that the state stays small.
        let cell = max(rule.period / 1000, 1)
        let earlier = marks.last.map { $0.time / cell == time / cell } == true ? marks.removeLast().turns : 0
        marks.append(SharedState.Mark(time: time, turns: earlier + 1))
    }

    fileprivate mutating func refund(at time: Microseconds) {
        guard let index = marks.firstIndex(where: { $0.time >= time }) else { return }
        if !rule.isLimit {
            marks[index].time = max(marks[index].time - rule.spacing, 0)
        } else if marks[index].time - time <= rule.period / 1000 {
            marks[index].turns = max(marks[index].turns - 1, 0)
        }
    }

    fileprivate mutating func tidy(at now: Microseconds, latest: Microseconds) {
        if used > latest { used = now }
        let refill = rule.isLimit ? 0 : rule.spacing * rule.burst
        for index in marks.indices where marks[index].time > latest + refill { marks[index].time = now + refill }
        if rule.isLimit { marks.removeAll { [period = rule.period] in $0.time + period <= now } }
    }
}
