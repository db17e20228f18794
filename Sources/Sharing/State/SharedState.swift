import Pacing
import Timing

/// All that is remembered in one account of a name, and its part in deciding on a turn.
struct SharedState: Equatable {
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
    var entries: [RuleHistory] = []
    var queue: [Waiter] = []
    var receipts: [Receipt] = []
    /// Until when the other side has asked that nothing starts.
    var hold = 0

    /// When nothing in it matters any more.
    var expiry: Microseconds { (entries.map(\.expiry) + queue.map(\.expiry)).reduce(max(last, hold), max) }

    /// Forgets what has expired, and pulls times that cannot be right back from the future.
    mutating func tidy(at now: Microseconds) {
        let latest = now + Self.longestLead
        if last > latest { (last, queue, receipts) = (now, [], []) }
        if hold <= now { hold = 0 }
        for index in entries.indices { entries[index].tidy(at: now, latest: latest) }
        entries.removeAll { $0.expiry <= now }
        let longestWait = entries.reduce(Self.longestNap) { max($0, $1.rule.lifetime) } + Self.longestTrip
        queue.removeAll { $0.expiry <= now || $0.expiry > latest + longestWait }
    }

    /// Takes a turn out of the limits and, unless a later turn has been counted from it, out of the paces.
    mutating func handBack(_ ticket: Int?, cost: Cost) {
        guard let index = receipts.firstIndex(where: { $0.ticket == ticket }) else { return }
        let time = receipts.remove(at: index).time
        for index in entries.indices where entries[index].rule.isLimit || time == last {
            entries[index].refund(cost, at: time)
        }
    }

    /// What this account alone says to a request.
    func prospect(for request: TurnRequest, giving rules: [SharedRule], at now: Microseconds) -> Prospect {
        let ready = max(now + request.delay, last, hold)
        let ahead = queue.firstIndex { $0.caller == request.caller } ?? queue.count
        let (time, foreignRule) = opening(for: request.cost, behind: 0, from: ready, giving: rules)
        // A caller may pass those in the queue only if their turns fit in as well, which of bytes and units is not known.
        var ownTime = opening(for: request.cost, behind: ahead, from: ready, giving: rules).time
        var nap = min(ahead * Self.napForEachAhead, Self.longestNap)
        if ahead > 0, entries.contains(where: { $0.rule.measure != .records && request.cost[$0.rule.measure] > 0 }) {
            nap = min(max(queue[ahead - 1].expiry - Self.waitersGrace - now, 1), Self.longestNap)
            ownTime = max(ownTime, now + request.lead + nap)
        }
        let comeBack = max(time - now - request.lead, min(ownTime - now - request.lead, nap))
        return Prospect(
            wait: time - now, isOpen: ownTime <= now + request.lead, comeBack: comeBack, hold: max(hold - now, 0),
            foreignRule: foreignRule)
    }

    mutating func grant(
        _ request: TurnRequest, ticket: Int, giving rules: [SharedRule], at time: Microseconds, now: Microseconds
    ) {
        for rule in rules where !entries.contains(where: { $0.rule == rule }) {
            entries.append(RuleHistory(rule: rule, used: now))
        }
        queue.removeAll { $0.caller == request.caller }
        guard !entries.isEmpty else { return }
        last = time
        receipts = receipts.suffix(Self.mostReceipts - 1) + [Receipt(ticket: ticket, time: time)]
        for index in entries.indices { entries[index].charge(request.cost, at: time) }
        renew(rules)
    }

    mutating func enqueue(_ waiter: Waiter) {
        if let place = queue.firstIndex(where: { $0.caller == waiter.caller }) {
            queue[place] = waiter
        } else {
            queue.append(waiter)
        }
    }

    /// The turns that others took under a rule must not be forgotten while somebody still asks under it.
    mutating func renew(_ rules: [SharedRule]) {
        for index in entries.indices where rules.contains(entries[index].rule) {
            entries[index].used = max(entries[index].used, last)
        }
    }

    private func opening(for cost: Cost, behind ahead: Int, from ready: Microseconds, giving rules: [SharedRule]) -> (
        time: Microseconds, foreignRule: SharedRule?
    ) {
        let own = entries.filter { rules.contains($0.rule) }.reduce(ready) {
            max($0, $1.opening(for: cost, behind: ahead, from: ready))
        }
        return entries.reduce((own, nil)) { latest, entry in
            let time = min(entry.opening(for: cost, behind: ahead, from: ready), entry.expiry)
            return time > latest.time ? (time, entry.rule) : latest
        }
    }
}
