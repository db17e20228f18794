import Units

@testable import Sharing

/// The slots of one name, with leases of 14 s, on virtual time. Waiters are served strictly in order.
final class MemorySlots {
    private final class Connection: SlotStore {
        let description = "memory"
        let lease: Time? = s(14)
        let slots: MemorySlots
        let caller: Int

        init(_ caller: Int, to slots: MemorySlots) { (self.caller, self.slots) = (caller, slots) }

        func ask(_ request: SlotRequest, then reply: @escaping (Result<SlotReply, StoreError>) -> Void) {
            let now = slots.scheduler.now
            let result: Result<SlotReply, StoreError> =
                slots.outage.contains(now) ? .failure(.passing("down")) : .success(slots.decide(request, of: caller))
            slots.scheduler.at(now) { reply(result) }
        }

        func takeCensus(then reply: @escaping (Result<SlotCensus, StoreError>) -> Void) {}
    }

    let scheduler: VirtualScheduler
    var outage = Time.zero..<Time.zero
    private(set) var holders: [Int: Int] = [:]
    private(set) var requestCount = 0
    private var queue: [Int] = []
    private var callerCount = 0

    init(on scheduler: VirtualScheduler) { self.scheduler = scheduler }

    func connect() -> any SlotStore {
        callerCount += 1
        return Connection(callerCount, to: self)
    }

    private func decide(_ request: SlotRequest, of caller: Int) -> SlotReply {
        requestCount += 1
        holders = holders.filter { $0.value != caller || request.kept.contains($0.key) }
        if !queue.contains(caller) { queue.append(caller) }
        let place = queue.firstIndex(of: caller)!
        let slot = request.highestWanted.flatMap { (1...$0).filter { holders[$0] == nil }.dropFirst(place).first }
        if let slot { holders[slot] = caller }
        if slot != nil || !request.joinsQueue { queue.remove(at: place) }
        return SlotReply(granted: slot.map { SharedSlot(number: $0) }, waitersAhead: place)
    }
}
