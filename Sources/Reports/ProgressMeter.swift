import Pacing
import Timing
import Units

/// Works out how far a run has come.
package struct ProgressMeter {
    private let plan: Plan
    private let ledger: Ledger
    /// Whether the user steers by key, and so wants to see the pace and the lag.
    private let isSteered: Bool
    /// The size of the whole input, if that is known.
    private let total: Int?
    /// Recent counts, so that the rate shown falls when the reader stalls.
    private var samples: [(time: Time, released: Int)] = []
    private var achieved: AchievedRate

    package init(_ plan: Plan, inputSize: Int?, isSteered: Bool = false, ledger: Ledger) {
        self.isSteered = isSteered
        self.plan = plan
        self.ledger = ledger
        total = inputSize
        achieved = AchievedRate(of: ledger)
    }

    /// Notes an order after which the speed so far says nothing of what is to come.
    package mutating func noteChangeOfSpeed(at now: Time) { achieved.restart(at: now) }

    package func achievedRate(at now: Time) -> Double {
        achieved.perSecond(at: now) ?? (achieved.hasRestarted ? 0 : achieved.sinceStart(at: now))
    }

    /// - Parameter census: How many records this run has to deal with in all, and which share of them takes a turn, if
    ///   the records have been counted. Otherwise their number is guessed from the size of those read so far.
    package mutating func line(
        for subscriber: SteppingSubscriber, census: (records: Double, shareWithTurn: Double)? = nil, at now: Time
    ) -> ProgressLine {
        let status = subscriber.pacer.status
        let counts = ledger.counts
        let waitingBytes = Double(ledger.bytesRead - ledger.bytesSettled)
        var line = ProgressLine(
            counts: counts, rate: recentRate(at: now),
            fill: max(
                Double(counts.waiting) / Double(max(plan.capacity.records, 1)),
                waitingBytes / Double(max(plan.capacity.bytes, 1))),
            isPaused: status.isPaused, hold: status.hold(at: now),
            next: status.isPaused ? nil : subscriber.wait.nextRelease.map { max($0 - now, .zero) })
        line.bytesReleased = countsBytes ? ledger.bytesReleased : nil
        line.copiesBytes = plan.copiesBytes
        if subscriber.pacer.hasLoweredJobs { line.jobs = subscriber.pacer.jobs }
        line.presentRate = PresentRate(ofMoving: subscriber.pacer, plan: plan, at: now)
        if isSteered { line.steered = (tempo(in: status), subscriber.pacer.oldestArrival.map { now - $0 }) }
        guard let total = total.map({ $0 - ledger.bytesSkipped }), total > 0, ledger.bytesRead > 0 else { return line }
        let settled = Double(counts.released + counts.dropped + counts.failed)
        var recordSize = Double(ledger.bytesRead) / Double(counts.read)
        var left = total > ledger.bytesRead ? Double(total - ledger.bytesSettled) / recordSize : Double(counts.waiting)
        if let census, total > ledger.bytesRead {
            let records = max(census.records - settled, Double(counts.waiting), 1)
            left = records * census.shareWithTurn
            recordSize = Double(total - ledger.bytesSettled) / records
        }
        line.recordsLeft = Int(left.rounded())
        let perTurn = plan.batch.map { max(min(Double($0.records), Double($0.bytes) / recordSize), 1) } ?? 1
        left = min(left, Double(status.turnsLeft) * perTurn)
        line.done = settled / max(settled + left, 1)
        let work = Cost(
            records: Int(left.rounded()), bytes: Int(left * recordSize),
            units: Int(min(left * ledger.unitsPerRecord, 1e18)))
        guard !line.isPaused, let byRules = Estimator(plan).time(for: work, under: subscriber.pacer, from: now) else {
            return line
        }
        // Something other than the rules may set the pace, such as slow commands or a slow reader.
        let rate = achieved.perSecond(at: now) ?? achieved.sinceStart(at: now)
        guard rate > 0 || plan.commands == nil else { return line }
        line.remaining = max(byRules, line.hold ?? .zero, rate > 0 ? .seconds(min(left / rate, 1e9)) : .zero)
        return line
    }

    private var countsBytes: Bool { plan.copiesBytes || plan.rules.pace?.quota.measure == .bytes }

    /// The pace and the speed of a replay as they now are.
    private func tempo(in status: PacerStatus) -> String {
        var parts = [status.isOnRamp ? "ramp" : status.pace?.spelled].compactMap { $0 }
        if let replay = plan.replay?.replay {
            let speed = Double(sign: .plus, exponent: status.doublings, significand: replay.speed)
            parts.append("replay \(speed == speed.rounded() ? speed.fixed(0) : "\(speed)")x")
        }
        return parts.isEmpty ? "no pace" : parts.joined(separator: ", ")
    }

    /// The rate over the last few seconds, or the last two releases if those are further apart.
    private mutating func recentRate(at now: Time) -> Double {
        let released = countsBytes ? ledger.bytesReleased : ledger.counts.released
        if samples.last?.released != released { samples.append((ledger.lastRelease, released)) }
        while samples.count > 2, now - samples[1].time > .seconds(5) { samples.removeFirst() }
        guard let first = samples.first(where: { $0.released > 0 }), let last = samples.last, last.time > first.time
        else {
            return ledger.rate * Double(released) / Double(max(ledger.counts.released, 1))
        }
        let count = Double(last.released - first.released)
        let span = (last.time - first.time).seconds
        return min(count / span, (count + 1) / (now - first.time).seconds)
    }
}
