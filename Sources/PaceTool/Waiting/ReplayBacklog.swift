import Flow
import Records
import Timing

/// Records in order, each ready when its own time says so.
final class ReplayBacklog: TimedBacklog {
    /// A delay shorter than this is made up. A longer one is a stall, and shifts the schedule.
    private static let longestCatchUp = Duration.milliseconds(100)
    /// How long records without a time are held at the start, in case the rest of the sample is just behind them.
    private static let sampleWait = Duration.milliseconds(100)

    var isHurried: (Int) -> Bool = { _ in false }
    let settled = Duration.distantPast

    private let records: OrderedBacklog
    private let times: LogTimes
    private let cutsTime: Bool
    /// The moment at which the first record with a time was due.
    private var origin: Duration?
    private var head: (position: Int, timing: LogTimes.Timing)?
    private var lastDue = Duration.zero
    private var lastRelease = Duration.zero

    init(capacity: Capacity, times: LogTimes, cutsTime: Bool) {
        records = OrderedBacklog(capacity: capacity)
        self.times = times
        self.cutsTime = cutsTime
    }

    var capacity: Capacity { records.capacity }
    var count: Int { records.count }
    var oldest: Offer? { records.oldest }
    var room: Demand { records.room }

    func shortfall(of demand: Demand) -> Demand {
        times.sampleRoom > 0 ? Demand(records: times.sampleRoom) : records.shortfall(of: demand)
    }

    func append(_ run: Run) -> [Run] {
        times.sample(run)
        return records.append(run)
    }

    func close() throws { try times.settle(isAtEnd: true) }
    func removeOldest() -> [Run] { records.removeOldest() }
    func removeExcess() -> [Run] { records.removeExcess() }
    func earliestRepeat(of runs: [Run], claim: Claim) -> Duration { claim.since }

    func next(at now: Duration) throws -> Readiness {
        guard let first = records.first else { return .empty }
        // While more of the sample may be at hand, the buffer must be let fetch it.
        guard !times.isSampleGrowing() else { return .notBefore(now) }
        try times.settle(isAtEnd: false)
        if !times.isSettled, now < first.arrival + Self.sampleWait {
            return .notBefore(first.arrival + Self.sampleWait)
        }
        if head?.position != first.position { head = (first.position, try first.withFirstRecord(times.timing)) }
        guard let offset = head?.timing.offset, !isHurried(first.position) || origin == nil else {
            return .ready(first.offer)
        }
        let due = (origin ?? now) + offset
        origin = origin ?? now
        return due <= now
            ? .ready(Offer(position: first.position, size: first.firstSize, since: max(due, first.arrival)))
            : .notBefore(due)
    }

    func remove(_ demand: Demand, at now: Duration) -> [Run] {
        var (runs, left) = ([Run](), demand)
        // An error ends the delivery here, and comes up again when the next is asked for.
        while left.records > 0, case .ready = try? next(at: now),
            var run = records.remove(left.capped(by: .one), at: now).first
        {
            if let origin, let offset = head?.timing.offset { lastDue = origin + offset }
            if cutsTime, let size = head?.timing.leadingSize { run.dropFirstBytes(ofText: size) }
            runs.append(run)
            left = left.less(run)
        }
        return runs
    }

    func note(_ turn: Turn, of runs: [Run]) {
        let (ended, due) = (turn.release.ended, max(lastDue, turn.allowedSince))
        defer { lastRelease = ended }
        guard !turn.isRepeat, let origin else { return }
        if turn.isUnpaced {
            self.origin = origin + ended - lastDue
        } else if ended - max(due, lastRelease) > Self.longestCatchUp {
            self.origin = origin + ended - due
        }
    }
}
