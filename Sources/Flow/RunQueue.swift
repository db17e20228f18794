import Records

/// Runs in order, with their totals.
package struct RunQueue {
    private var runs = Deque<Run>()
    /// How many runs at the end have come since the last `compact`.
    private var newcomers = 0
    package private(set) var count = 0
    package private(set) var size = 0

    package init() {}

    package var isEmpty: Bool { count == 0 }
    package var first: Run? { runs.isEmpty ? nil : runs[0] }

    package mutating func append(_ run: Run) {
        count += run.count
        size += run.size
        if !runs.isEmpty, runs[runs.count - 1].rejoin(run) {
            newcomers = max(newcomers, 1)
        } else {
            runs.append(run)
            newcomers += 1
        }
    }

    /// Removes the leading records that fit `demand`.
    package mutating func remove(_ demand: Demand) -> [Run] {
        var taken: [Run] = []
        var left = demand
        while !runs.isEmpty, let run = runs[0].removeFirst(left) {
            taken.append(run)
            left = left.less(run)
            count -= run.count
            size -= run.size
            guard runs[0].count == 0 else { break }
            _ = runs.popFirst()
        }
        return taken
    }

    package mutating func removeLastRun() -> Run? {
        guard let run = runs.popLast() else { return nil }
        count -= run.count
        size -= run.size
        newcomers = max(newcomers - 1, 0)
        return run
    }

    /// Keeps records that have to wait from pinning the large blocks they were read in.
    package mutating func compact() {
        for index in max(runs.count - newcomers, 0)..<runs.count { runs[index].compact() }
        newcomers = 0
    }
}
