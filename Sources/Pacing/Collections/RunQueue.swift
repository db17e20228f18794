import Records
import Timing

/// A queue of runs that keeps track of their total cost.
package struct RunQueue {
    private var runs = Deque<Run>()
    /// How many runs at the end have come since the last `compact`.
    private var uncompactedCount = 0
    package private(set) var total = Cost.nothing

    package init() {}

    package var isEmpty: Bool { count == 0 }
    package var count: Int { total.records }
    var runCount: Int { runs.count }
    /// The queue must not be empty.
    package var first: Run {
        _read { yield runs[0] }
        _modify { yield &runs[0] }
    }

    func leadingRuns(_ count: Int) -> [Run] { (0..<min(count, runs.count)).map { runs[$0] } }

    package mutating func append(_ run: Run) {
        total += run.cost
        if !runs.isEmpty, runs[runs.count - 1].rejoin(run) {
            uncompactedCount = max(uncompactedCount, 1)
        } else {
            runs.append(run)
            uncompactedCount += 1
        }
    }

    mutating func prepend(_ run: Run) {
        total += run.cost
        runs.prepend(run)
    }

    /// Removes as much of the first run as fits.
    mutating func removeRun(within room: Cost) -> Run? {
        guard !isEmpty, let run = runs[0].removeFirst(within: room) else { return nil }
        noteRemoval(of: run)
        return run
    }

    /// Removes the leading records that fit.
    package mutating func remove(within room: Cost) -> [Run] {
        var taken: [Run] = []
        var left = room
        while let run = removeRun(within: left) {
            taken.append(run)
            left -= run.cost
        }
        return taken
    }

    /// The cost of the records that `remove(within:)` would remove.
    func cost(within room: Cost) -> Cost {
        var sum = Cost.nothing
        for index in 0..<runs.count {
            var run = runs[index]
            sum += run.removeFirst(within: room - sum)?.cost ?? .nothing
            guard run.count == 0 else { break }
        }
        return sum
    }

    /// Removes records from one end until the rest fit. One record fits whatever its size.
    mutating func trim(to room: Cost, fromFront: Bool) -> [Run] {
        var excess: [Run] = []
        while count > room.records || total.bytes > room.bytes && count > 1 {
            if fromFront {
                let over =
                    count > room.records
                    ? Cost(records: count - room.records) : Cost(records: count - 1, bytes: total.bytes - room.bytes)
                excess.append(removeRun(within: over) ?? removeRun(within: .oneRecord)!)
            } else if var last = runs.popLast() {
                total -= last.cost
                let least = isEmpty ? Cost(records: min(room.records, 1), bytes: last.firstSize) : .nothing
                if let kept = last.removeFirst(within: (room - total).raised(to: least)) { append(kept) }
                excess.append(last)
            }
        }
        return fromFront ? excess : excess.reversed()
    }

    /// Copies newly added runs, so that waiting records do not keep alive the large blocks that they were read into.
    mutating func compact() {
        for index in max(runs.count - uncompactedCount, 0)..<runs.count { runs[index].compact() }
        uncompactedCount = 0
    }

    private mutating func noteRemoval(of run: borrowing Run) {
        total -= run.cost
        if runs[0].count == 0 { _ = runs.popFirst() }
    }
}

extension Run {
    var cost: Cost { Cost(records: count, bytes: size - Int(hiddenSize), units: units) }
    var firstCost: Cost { Cost(records: 1, bytes: firstSize - Int(hiddenSize), units: units) }

    package mutating func removeFirst(within room: Cost) -> Run? {
        guard count == 1 else { return removeFirst(records: room.records, bytes: room.bytes) }
        return cost.fits(in: room) ? removeFirst(records: 1, ofSize: size) : nil
    }
}

extension [Run] {
    package var recordCount: Int { reduce(0) { $0 + $1.count } }
    package var size: Int { reduce(0) { $0 + $1.size } }
    var cost: Cost { reduce(.nothing) { $0 + $1.cost } }

    /// Appends a run, merging it into the last run if the two belong together.
    package mutating func join(_ run: Run) {
        if isEmpty || !self[count - 1].rejoin(run) { append(run) }
    }
}
