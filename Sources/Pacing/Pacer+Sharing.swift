/// Turns that a store has to grant as well.
extension Pacer {
    /// What a lane's next turn would cost, for the store to judge.
    mutating func bid(for contender: Contender, at time: Duration, now: Duration) -> StoreBid {
        let least = plan.isWeighed ? contender.claim.cost : .least
        guard case .waiting = contender.kind, let batch = plan.batch, plan.isWeighed else {
            return StoreBid(key: key(of: contender.lane), cost: contender.claim.cost, least: least)
        }
        if time <= now + StoreTurn.longestLead, plan.debounce == nil { gather(batch, in: contender.lane, at: now) }
        let room = roomInOneTurn(for: contender.claim, in: contender.lane, at: max(time, now)).raised(
            to: contender.claim.cost)
        return StoreBid(
            key: key(of: contender.lane), cost: turnCost(contender.lane.queue.cost(within: room)), least: least)
    }

    mutating func take(_ answer: StoreAnswer) {
        let key = store?.bid?.key ?? []
        store?.take(answer)
        if case .failed(let failure) = answer { return end(.failed(failure)) }
        guard let lane = key.withUnsafeBytes({ buffer.lanes.lane(for: $0) }) else { return }
        switch answer {
        case .granted, .failed:
            return
        case .keyRefused(let nextTurn, let heldUntil):
            if let heldUntil { hold(lane, until: heldUntil) }
            lane.bar(until: nextTurn)
            buffer.lanes.file(lane)
        case .refused, .unreachable:
            break
        }
        // What this process's own pace allowed, the others' turns may not.
        if isOpen { shed(buffer.disallow(lane), from: lane) }
    }
}
