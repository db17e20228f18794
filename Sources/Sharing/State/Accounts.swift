/// One account's answer to a request. All of its times are lengths of time from now.
struct Prospect {
    /// The time until the next free turn, if the queue is ignored.
    var wait: Microseconds
    /// Whether the caller can have a turn within its lead, without taking one from the callers ahead in the queue.
    var isOpen: Bool
    /// How long the caller should wait before it asks again.
    var comeBack: Microseconds
    /// How long the account's hold still lasts.
    var hold: Microseconds
    /// The rule that causes the wait.
    var rule: SharedRule?
    /// How much is left of that rule, if it is a limit.
    var room: Int
}

/// A name has a general account, and one for each active key. The array has the general account and then that of the
/// request's key, if there is one. A turn is granted only if it is free in both. `TurnScript` makes the
/// same decision inside Redis, and `ScriptAgreementTests` compares the two.
extension [SharedState] {
    /// Grants or refuses a turn, and records the outcome in the accounts.
    mutating func decide(_ request: TurnRequest, on clocks: [StoreTime]) -> Decision {
        let nows = clocks.map(\.now)
        defer { if count > 1 { self[0].outlast(self[1].expiry - nows[1], from: nows[0]) } }
        for index in indices {
            self[index].tidy(at: nows[index])
            for ticket in [request.handsBack, request.ticket] {
                self[index].handBack(ticket, cost: request.cost, at: nows[index])
            }
            if let correction = request.correction, let time = correction.times[index] {
                self[index].apply(correction, toTurnCosting: request.cost, at: time, now: nows[index])
            }
        }
        if request.hold > 0 {
            let last = count - 1
            self[last].hold = Swift.max(self[last].hold, nows[last] + request.hold)
        }
        guard let ticket = request.ticket else { return Decision(clocks: clocks) }
        for index in indices {
            if let rule = self[index].calendarInNeed(for: request, giving: request.rules[index], on: clocks[index]) {
                return Decision(clocks: clocks, rule: rule, needsPeriodEnds: true)
            }
            self[index].cutPeriods(by: request, on: clocks[index])
        }

        let prospects = indices.map { self[$0].prospect(for: request, giving: request.rules[$0], at: nows[$0]) }
        // If the key has to wait, the caller puts the key aside, and so takes no place in any queue.
        let keyProspect = request.key == nil ? nil : prospects[1]
        let waitingKey = keyProspect?.isOpen == false ? keyProspect : nil
        let latest = waitingKey ?? prospects.reduce(prospects[0]) { $1.wait > $0.wait ? $1 : $0 }
        var decision = Decision(
            clocks: clocks, isGranted: prospects.allSatisfy(\.isOpen), wait: latest.wait, rule: latest.rule)
        guard !decision.isGranted else {
            for index in indices {
                self[index].grant(
                    request, ticket: ticket, giving: request.rules[index], at: nows[index] + decision.wait,
                    on: clocks[index])
            }
            return decision
        }
        decision.comeBack = prospects.reduce(SharedState.pollingInterval) { Swift.max($0, $1.comeBack) }
        decision.isAboutKey = waitingKey != nil
        decision.room = latest.room
        decision.hold = waitingKey?.hold ?? prospects[0].hold
        let mayQueue = request.joinsQueue && !decision.isAboutKey && decision.hold == 0
        for index in indices {
            self[index].renew(request.rules[index])
            guard mayQueue, !prospects[index].isOpen, !self[index].entries.isEmpty else { continue }
            let expiry = nows[index] + decision.comeBack + request.trip + SharedState.waitersGrace
            self[index].enqueue(SharedState.Waiter(caller: request.caller, expiry: expiry))
        }
        return decision
    }
}
