import Flow
import Records
import Timing

/// Holds a stepper back until the schedule lets the next record go, and tells it how much it may take.
final class Turnstile {
    private struct Waiter {
        var offer: Offer
        var most: Demand
        var admit: (Demand) -> Void
    }

    private var schedule: Schedule
    private let scheduler: any Scheduler
    private let fail: (Failure) -> Void
    private var waiter: Waiter?
    private var grantedClaim = Claim(size: 0, since: .zero)
    /// The end of the last stall. Time before it earns no credit.
    private var unhinderedSince = Duration.zero
    private var turnsLeft: Int
    private lazy var alarm: any Alarm = scheduler.makeAlarm(precision) { [weak self] in self?.reconsider() }

    init(_ schedule: Schedule, count: Int?, on scheduler: any Scheduler, fail: @escaping (Failure) -> Void) {
        self.schedule = schedule
        self.scheduler = scheduler
        self.fail = fail
        turnsLeft = count ?? .max
    }

    var isCountReached: Bool { turnsLeft == 0 }
    /// When another run could start without breaking the pace.
    var settled: Duration { schedule.settled }

    /// Calls `admit` as soon as the offered record may go, which may be now. It replaces an earlier wait.
    func wait(for offer: Offer, takingAtMost most: Demand, admit: @escaping (Demand) -> Void) {
        if let limit = schedule.rules.limit(exceededBy: offer.size) {
            let size = offer.size.counting("byte")
            return fail(Failure("record \(offer.position) has \(size), more than --limit \(limit.spelled) ever allows"))
        }
        waiter = Waiter(offer: offer, most: most, admit: admit)
        reconsider()
    }

    func stopWaiting() {
        waiter = nil
        alarm.set(for: nil)
    }

    /// Charges the rules for records that have just been released.
    func spend(_ runs: [Run], afterStall: Bool) {
        let now = scheduler.now
        if afterStall { (unhinderedSince, grantedClaim.since) = (now, now) }
        let turns = runs.recordCount
        schedule.spend(Release(grantedClaim, turns: turns, bytes: runs.size, ended: now))
        turnsLeft -= turns
    }

    /// A rate makes up for a late timer, unless its window is so short that the lateness matters.
    private var precision: Precision {
        guard case .rate(let quota) = schedule.rules.pace, quota.period >= .milliseconds(100) else { return .exact }
        return .relaxed
    }

    private func reconsider() {
        guard let waiter else { return }
        let now = scheduler.now
        let claim = Claim(size: waiter.offer.size, since: max(waiter.offer.since, unhinderedSince))
        let earliest = schedule.earliest(for: claim)
        guard earliest <= now else { return alarm.set(for: earliest) }
        let allowance = schedule.allowance(for: claim, at: now)
        let demand = Demand(records: min(allowance.turns, turnsLeft), bytes: allowance.bytes).capped(by: waiter.most)
        stopWaiting()
        grantedClaim = claim
        waiter.admit(Demand(records: demand.records, bytes: max(demand.bytes, claim.size)))
    }
}
