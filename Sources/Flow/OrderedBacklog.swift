import Records

/// The ordinary backlog: first come, first served.
package final class OrderedBacklog: Backlog {
    package let capacity: Capacity
    private var queue = RunQueue()

    package init(capacity: Capacity) {
        self.capacity = capacity
    }

    package var count: Int { queue.count }
    package var first: Run? { queue.first }
    package var oldest: Offer? { queue.first?.offer }
    package var room: Demand { capacity.overflow == .block ? space : .unlimited }

    package func shortfall(of demand: Demand) -> Demand {
        queue.isEmpty ? .one : Demand(records: demand.records - queue.count, bytes: demand.bytes - queue.size)
    }

    package func append(_ run: Run) -> [Run] {
        queue.append(run)
        return []
    }

    package func close() {}

    package func next(at now: Duration) -> Readiness { oldest.map(Readiness.ready) ?? .empty }
    package func remove(_ demand: Demand, at now: Duration) -> [Run] { queue.remove(demand) }
    package func removeOldest() -> [Run] { queue.remove(Demand(records: queue.first?.count ?? 0)) }

    package func removeExcess() -> [Run] {
        defer { queue.compact() }
        guard isOverfull else { return [] }
        switch capacity.overflow {
        case .block: return []
        case .dropOldest: return removeExcessFromFront()
        case .dropNewest: return removeExcessFromBack(admittingLaterRecords: true)
        case .fail: return removeExcessFromBack(admittingLaterRecords: false)
        }
    }

    private var isOverfull: Bool {
        queue.count > capacity.records || (queue.size > capacity.bytes && queue.count > 1)
    }

    private var space: Demand {
        if queue.isEmpty { return Demand(records: min(capacity.records, 1)) }
        return Demand(records: capacity.records - queue.count, bytes: capacity.bytes - queue.size)
    }

    private func removeExcessFromFront() -> [Run] {
        var excess = queue.remove(Demand(records: queue.count - capacity.records))
        excess += queue.remove(Demand(records: queue.count - 1, bytes: queue.size - capacity.bytes))
        if isOverfull { excess += queue.remove(.one) }
        return excess
    }

    /// Takes the latest runs out again, and lets their records meet the limits one by one.
    private func removeExcessFromBack(admittingLaterRecords: Bool) -> [Run] {
        var latest: [Run] = []
        while isOverfull, let run = queue.removeLastRun() { latest.append(run) }
        var excess: [Run] = []
        while var run = latest.popLast() {
            if let fitting = run.removeFirst(space) {
                queue.append(fitting)
            } else if admittingLaterRecords, space.records > 0, let tooLarge = run.removeFirst(.one) {
                excess.append(tooLarge)
            } else {
                return excess + [run] + latest.reversed()
            }
            if run.count > 0 { latest.append(run) }
        }
        return excess
    }
}
