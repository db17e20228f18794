import Units

@testable import Sharing

/// The deciding states alone, on virtual time.
final class MemoryStore: TurnStore {
    let description = "memory"
    let scheduler: VirtualScheduler
    var states: [String: SharedState] = [:]
    var grants = 0
    var wallAtStart = FixedTimeOfDay().wallTime(at: .zero)
    var outage = Time.zero..<Time.zero

    init(on scheduler: VirtualScheduler) { self.scheduler = scheduler }

    func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        let now = scheduler.now
        guard !outage.contains(now) else { return reply(.failure(.passing("down"))) }
        let names = ["", request.key].compactMap { $0 }
        var concerned = names.map { states[$0] ?? SharedState() }
        let clock = StoreTime(now: Microseconds(s(1_000_000) + now), wall: Microseconds(wallAtStart + now))
        let decision = concerned.decide(request, on: names.map { _ in clock })
        states.merge(zip(names, concerned)) { $1 }
        grants += decision.isGranted ? 1 : 0
        scheduler.at(now) { reply(.success(TurnReply(decision: decision, askedAt: now))) }
    }

    func survey(resets: Bool, then reply: @escaping (Result<Survey, StoreError>) -> Void) {
        if resets { states = [:] }
        reply(.success(Survey()))
    }
}

extension TurnRequest {
    /// A plain request for one turn.
    init(caller: Int, rules: [SharedRule], lead: Time = .zero, joinsQueue: Bool = false) {
        self.init(caller: caller, rules: rules, keyRules: [], key: nil, cost: .least)
        (self.lead, self.joinsQueue, ticket) = (
            Microseconds(lead), joinsQueue, .random(in: 1..<1 << 40)
        )
    }
}

extension StoreTime {
    init(_ now: Microseconds) { self.init(now: now, wall: now) }
}
