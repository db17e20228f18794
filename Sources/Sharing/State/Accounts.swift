/// The places in which a name's past is kept. A turn has to be free in all that it concerns.
enum Account: Int, CaseIterable {
    /// The rules that count turns. It has the first format, so that every release can share it.
    case turns
    /// The rules in bytes and units, and a hold on all records.
    case beside
    /// The rules and the hold of one key.
    case key

    var format: String { self == .turns ? "pace-turns" : "pace-beside" }
}

/// What one account says to a request. Its times count from now.
struct Prospect {
    var wait: Microseconds
    /// Whether the turn is near enough, and it is this caller's.
    var isOpen: Bool
    var comeBack: Microseconds
    var hold: Microseconds
    var foreignRule: SharedRule?
}

/// One state for each account that a request concerns. `TurnScript` decides in the same way inside Redis, and one suite
/// of tests holds both to it.
extension [SharedState] {
    /// - Parameter nows: The present on each account's own clock.
    mutating func decide(_ request: TurnRequest, at nows: [Microseconds]) -> Decision {
        for index in indices {
            self[index].tidy(at: nows[index])
            for ticket in [request.handsBack, request.ticket] { self[index].handBack(ticket, cost: request.cost) }
        }
        if request.hold > 0 { self[count - 1].hold = Swift.max(self[count - 1].hold, nows[count - 1] + request.hold) }
        guard let ticket = request.ticket else { return Decision(isGranted: false, wait: 0, comeBack: 0) }

        let prospects = indices.map { self[$0].prospect(for: request, giving: request.rules[$0], at: nows[$0]) }
        // A key that has to wait is put aside, and takes no place in the queues.
        let key = request.key == nil || prospects[Account.key.rawValue].isOpen ? nil : prospects[Account.key.rawValue]
        let latest = key ?? prospects.reduce(prospects[0]) { $1.wait > $0.wait ? $1 : $0 }
        var decision = Decision(
            isGranted: prospects.allSatisfy(\.isOpen), wait: latest.wait, comeBack: 0, foreignRule: latest.foreignRule)
        guard !decision.isGranted else {
            for index in indices {
                self[index].grant(
                    request, ticket: ticket, giving: request.rules[index], at: nows[index] + decision.wait,
                    now: nows[index])
            }
            return decision
        }
        decision.comeBack = prospects.reduce(SharedState.pollingInterval) { Swift.max($0, $1.comeBack) }
        (decision.isAboutKey, decision.hold) = (key != nil, key?.hold ?? prospects[Account.beside.rawValue].hold)
        for index in indices {
            self[index].renew(request.rules[index])
            guard request.joinsQueue, key == nil, !prospects[index].isOpen, !self[index].entries.isEmpty,
                decision.hold == 0
            else { continue }
            let expiry = nows[index] + decision.comeBack + request.trip + SharedState.waitersGrace
            self[index].enqueue(SharedState.Waiter(caller: request.caller, expiry: expiry))
        }
        return decision
    }
}
