import Pacing

/// Sends one caller's requests to a store, one at a time, and tells the store when periods end if the store asks.
final class StoreLine {
    typealias Reply = (Result<TurnReply, StoreError>) -> Void

    /// A name would need more calendars than this, or a trip to the store would have to outlast several periods.
    private static let mostRounds = 32

    let store: any TurnStore
    private var isAsking = false
    private var waitingQuestions = Deque<() -> Void>()
    private var periodEnds: [String: PeriodEnds] = [:]

    init(to store: any TurnStore) { self.store = store }

    /// Requests go one at a time so that they keep their order, and a connection is never made twice at once.
    func send(_ request: TurnRequest, then reply: @escaping Reply) {
        whenIdle { [self] in
            isAsking = true
            ask(request, round: 1) { [self] result in
                isAsking = false
                reply(result)
                proceed()
            }
        }
    }

    /// Calls `action` once all earlier requests have been answered.
    func whenIdle(_ action: @escaping () -> Void) {
        waitingQuestions.append(action)
        proceed()
    }

    private func proceed() {
        while !isAsking, let next = waitingQuestions.popFirst() { next() }
    }

    private func ask(_ request: TurnRequest, round: Int, then reply: @escaping Reply) {
        var request = request
        request.periodEnds = periodEnds
        store.ask(request) { [self, request] result in
            guard let decision = try? result.get().decision, decision.needsPeriodEnds else { return reply(result) }
            guard let rule = decision.rule, round < Self.mostRounds else {
                return reply(.failure(.senseless(store.description)))
            }
            guard let ends = PeriodEnds(of: rule, from: decision.clocks[0].wall) else {
                let limit = "the name is subject to \(rule.spelled), but this machine does not know that time zone"
                return reply(.failure(.lasting("\(store.description): \(limit); install the zone files")))
            }
            periodEnds[rule.text] = ends
            ask(request, round: round + 1, then: reply)
        }
    }
}
