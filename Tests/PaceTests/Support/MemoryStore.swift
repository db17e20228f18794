@testable import Sharing

/// The deciding state alone, on virtual time.
final class MemoryStore: TurnStore {
    let description = "memory"
    let scheduler: VirtualScheduler
    var state = SharedState()
    var grants = 0
    var outage = Duration.zero..<Duration.zero

    init(on scheduler: VirtualScheduler) { self.scheduler = scheduler }

    func ask(_ request: TurnRequest, then reply: @escaping (Result<TurnReply, StoreError>) -> Void) {
        let now = scheduler.now
        guard !outage.contains(now) else { return reply(.failure(.passing("down"))) }
        let decision = state.decide(request, at: Microseconds(s(1_000_000) + now))
        grants += decision.isGranted ? 1 : 0
        scheduler.at(now) { reply(.success(TurnReply(decision: decision, askedAt: now))) }
    }
}
