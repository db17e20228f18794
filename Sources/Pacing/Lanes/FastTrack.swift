import Records
import Timing

/// The records that pass, while they wait for a job, a limit, a pause or a hold. Each keeps the lane of its key.
struct FastTrack {
    /// About what the bookkeeping of a record takes.
    private static let overhead = 160

    private var queues: [ObjectIdentifier: (lane: Lane, runs: RunQueue)] = [:]
    private(set) var size = 0

    var isEmpty: Bool { queues.isEmpty }

    /// The first record of each lane.
    var fronts: some Sequence<(lane: Lane, run: Run)> { queues.values.lazy.map { ($0.lane, $0.runs.first) } }

    mutating func append(_ record: Run, to lane: Lane) {
        var record = record
        record.compact()
        queues[ObjectIdentifier(lane), default: (lane, RunQueue())].runs.append(record)
        lane.passing += 1
        size += record.size + Self.overhead
    }

    mutating func remove(within room: Cost, from lane: Lane) -> [Run] {
        let runs = queues[ObjectIdentifier(lane)]?.runs.remove(within: room) ?? []
        lane.passing -= Int32(runs.count)
        size -= runs.size + runs.count * Self.overhead
        if lane.passing == 0 { queues[ObjectIdentifier(lane)] = nil }
        return runs
    }

    /// Removes the records that came before a position.
    mutating func removeAll(before position: Int) -> [Run] {
        var runs: [Run] = []
        for lane in queues.values.map(\.lane) {
            while queues[ObjectIdentifier(lane)]?.runs.first.position ?? .max < position {
                runs += remove(within: .oneRecord, from: lane)
            }
        }
        return runs
    }
}
