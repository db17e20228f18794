import Timing

/// What the pacer can tell an observer.
extension Pacer {
    package var isPaused: Bool { steering.isPaused }
    /// Whether it has reached its count, or has been told to stop.
    package var hasHadEnough: Bool { turnsLeft == 0 || steering.isStopped }

    package var doublings: Int { steering.doublings }

    /// The pace and the speed of a replay as they now are.
    package var tempo: String {
        let speed = plan.replay.map {
            $0.replay.speed * (doublings < 0 ? 1 / Double(1 << -doublings) : Double(1 << doublings))
        }
        let parts = [
            buffer.lanes.rules.pace?.spelled, speed.map { "replay \($0 == $0.rounded() ? $0.fixed(0) : "\($0)")x" },
        ].compactMap { $0 }
        return parts.isEmpty ? "no pace" : parts.joined(separator: ", ")
    }

    /// How many attempts have been throttled, if the other side is listened to.
    package var throttledCount: Int? { plan.jobs?.backsOff == true ? throttled : nil }

    /// How long the longest hold still lasts, if there is one.
    package func hold(at now: Duration) -> Duration? {
        let until = max(latestHold, store?.heldUntil ?? now)
        return until > now ? until - now : nil
    }

    /// What --replay takes for the records' times.
    package var timeFormat: String? { intake.times?.description }

    /// When another run could start without breaking the pace.
    var settled: Duration {
        buffer.lanes.all.reduce(overall.settled) { max($0, $1.schedule.settled) }
    }

    /// About how long so many records will take under the rules, unless that depends on what has not been read.
    package func estimate(_ work: Cost, from now: Duration) -> Duration? {
        guard plan.debounce == nil, plan.replay == nil else { return nil }
        if let lane = buffer.lanes.sole { return lane.schedule.estimate(turns(for: work), from: now) }
        let byLimits = overall.estimate(turns(for: work), from: now)
        guard buffer.lanes.rules.quotas.contains(where: { $0.period > .zero }) else { return byLimits }
        guard phase != .reading, intake.isEmpty, turnsLeft >= turns(for: buffer.total).records else { return nil }
        return buffer.lanes.all.reduce(byLimits) {
            max($0, $1.schedule.estimate(turns(for: $1.queue.total), from: now))
        }
    }

    /// So many records, counted as the turns that they take.
    private func turns(for work: Cost) -> Cost {
        guard let batch = plan.batch, work.records > 0 else { return work }
        let batches = max((work.records - 1) / batch.records, (work.bytes - 1) / batch.bytes) + 1
        return work.capped(by: Cost(records: batches))
    }
}
